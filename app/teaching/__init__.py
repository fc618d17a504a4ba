"""Examples of right answers, and what can be made of them with no training."""
