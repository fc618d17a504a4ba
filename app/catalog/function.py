from functools import cached_property
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from ..schema.schema import Schema
from .spellings import compile_schema


class Function(BaseModel):
    """One function. In a `Catalog`, `parameters` is standard JSON Schema, however the definition spelled it."""

    model_config = ConfigDict(frozen=True)

    name: str
    description: str = ""
    parameters: dict[str, Any] = Field(default_factory=lambda: {"type": "object", "properties": {}})
    # Requests that this function answers; retrieval learns from them.
    examples: tuple[str, ...] = ()
    # Those of them that came with their parameters, each as {"prompt", "parameters"}.
    answers: tuple[dict[str, Any], ...] = ()
    # The Python function or pydantic model that it was defined by.
    origin: Any = Field(default=None, exclude=True, repr=False)

    @cached_property
    def compiled(self) -> Schema:
        """The parameters, ready to be decoded and checked."""
        return compile_schema(self.parameters)

    def as_openai_tool(self) -> dict[str, Any]:
        """The definition as OpenAI's chat API takes it."""
        definition = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": definition}
