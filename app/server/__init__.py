"""OpenAI's chat completions API over the same engine."""
