"""Granite 4, which writes calls as Qwen3 does, between role tags of its own."""

from .qwen3 import Qwen3


class Granite(Qwen3):
    name = "granite"
