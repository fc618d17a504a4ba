"""Ways to get calls out of a model. Each proposes; what becomes of a proposal is not its concern."""

from ..dialects import Dialect
from ..dialects.smollm2 import SmolLM2
from ..retrieval.generative import ToolGen
from ..teaching.tuning import Tuning
from .native import Native
from .staged import Staged
from .strategy import Strategy
from .tuned import Tuned

__all__ = ["Strategy", "strategy_for"]


def strategy_for(
    dialect: Dialect, toolgen: ToolGen | None = None, tuning: Tuning | None = None, *, native: bool = False
) -> Strategy:
    untuned = (Staged if isinstance(dialect, SmolLM2) and not native else Native)(dialect, toolgen)
    return Tuned(untuned, tuning) if tuning else untuned
