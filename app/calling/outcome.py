"""From what was chosen and written to a result: a call, or the reason why there is none."""

from dataclasses import dataclass, field, replace

from .choosing import Candidate
from .keeping import Filled
from .result import Result
from .writing import Writer

MOST_CALLS = 12


@dataclass
class Outcome:
    # Best first.
    candidates: list[Candidate]
    # The probability that any function fits.
    fit: float
    calls: list[Filled] = field(default_factory=list)

    def result(self, writer: Writer) -> Result:
        writer.trace.shortlist = [(c.function.name, c.score, c.probability) for c in self.candidates]
        whole = [filled for filled in self.calls if not filled.missing]
        first = next(iter(whole or self.calls), None)
        chosen = next(
            (c for c in self.candidates if first and c.function.name == first.function.name), self.candidates[0]
        )
        # A doubt about which function, or about a value, is weaker evidence than a doubt that any fits.
        confidence = self.fit * (1.0 if len(whole) > 1 else 0.5 + chosen.probability / 2)
        for filled in whole:
            confidence *= (0.4 + 0.6 * filled.certainty) ** (1 / len(whole))
        others = tuple((c.function.name, c.probability) for c in self.candidates if c is not chosen)[:4]
        common = Result(prompt=writer.request.text, status="no_match", confidence=confidence, runners_up=others)
        name = chosen.function.name
        if first and not whole:
            reason = first.reason or f"the request gives no {', '.join(first.missing)} for {name}"
            missing = tuple(first.missing)
            return replace(
                common, status="incomplete", function=name, found=first.arguments, missing=missing, reason=reason
            )
        if not first or confidence < writer.line:
            return replace(common, function=name, reason=f"no function fits; the closest is {name}")
        notes = [f"left out {f.function.name}: no {', '.join(f.missing)}" for f in self.calls if f.missing]
        remarks = "; ".join(filter(None, [*(filled.reason for filled in whole), *notes * writer.options.multi])) or None
        return replace(common, status="ok", calls=tuple(filled.call for filled in whole), function=name, reason=remarks)
