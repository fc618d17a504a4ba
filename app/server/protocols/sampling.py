"""The sampling settings, under the names that the protocols share."""

from typing import Annotated

from pydantic import AliasChoices, BaseModel, Field

from ...engine.jobs import Sampling

_Share = Annotated[float, Field(ge=0, le=1)] | None
_Penalty = Annotated[float, Field(ge=-2, le=2)] | None
# llama.cpp divides by the repeat penalty.
_LEAST_REPEAT_PENALTY = 0.01


class SamplingFields(BaseModel):
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    top_p: _Share = None
    # Clients turn it off with 0 or with -1.
    top_k: Annotated[int, Field(ge=-1)] | None = None
    min_p: _Share = None
    typical_p: _Share = None
    seed: int | None = None
    presence_penalty: _Penalty = None
    frequency_penalty: _Penalty = None
    repeat_penalty: Annotated[float, Field(ge=0, le=10)] | None = Field(
        default=None, validation_alias=AliasChoices("repeat_penalty", "repetition_penalty")
    )
    # -1 is all of the reply.
    repeat_last_n: Annotated[int, Field(ge=-1)] | None = None

    @property
    def sampling(self) -> Sampling:
        return Sampling(
            temperature=self.temperature or 0.0,
            top_p=1.0 if self.top_p is None else self.top_p,
            seed=None if self.seed is None else self.seed % 2**64,
            top_k=max(self.top_k or 0, 0),
            min_p=self.min_p or 0.0,
            typical_p=self.typical_p or 1.0,
            presence_penalty=self.presence_penalty or 0.0,
            frequency_penalty=self.frequency_penalty or 0.0,
            repeat_penalty=max(self.repeat_penalty or 1.0, _LEAST_REPEAT_PENALTY),
            penalty_window=None if self.repeat_last_n == -1 else self.repeat_last_n,
        )
