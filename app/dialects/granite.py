"""Granite 4, which writes calls as Qwen3 does, between role tags of its own."""

from ..engine.model import Model
from .qwen3 import Qwen3


class Granite(Qwen3):
    name = "granite"

    @staticmethod
    def recognises(template: str, model: Model) -> bool:
        return "<|start_of_role|>" in template and Qwen3.recognises(template, model)
