"""What a request offers as values: its runs of words, numbers, dates and names, each with its place. Pure."""

from .candidates import Candidates, Word
from .parameters import Parameter, parameters_of
from .values import Candidate

__all__ = ["Candidate", "Candidates", "Parameter", "Word", "parameters_of"]
