"""Every way of writing functions down becomes one `Function`."""

from .catalog import Catalog, Definitions
from .function import Function
from .spellings import compile_schema

__all__ = ["Catalog", "Definitions", "Function", "compile_schema"]
