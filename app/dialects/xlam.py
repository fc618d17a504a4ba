"""xLAM, which writes a JSON list of calls."""

from ..engine.model import Model
from .trained import Trained


class Xlam(Trained):
    name = "xlam"
    opening, closing, between = "[", "]", ", "

    @staticmethod
    def recognises(template: str, model: Model) -> bool:
        return "xLAM" in template or '[{"name": "tool_call_name"' in template
