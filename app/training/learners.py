"""What is trained: the new tokens' rows alone, or those and the base model, by LoRA or whole."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ..weights.adapters import DOWN, UP
from .packing import packed
from .samples import Sample

# Directions with less than this share of the mean variance are not amplified further: 8-bit weights blur them.
_WHITENING_FLOOR = 0.05


def _fast_precision(device: torch.device) -> torch.autocast:
    if device.type == "cpu":
        native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
    else:
        native = device.type == "cuda" and torch.cuda.is_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=bool(native))


def answer_states(base: Any, samples: Sequence[Sample]) -> Tensor:
    """The last hidden state before each answer token. A new token ends its sample, so none is ever an input."""
    device = base.lm_head.weight.device
    tree = packed([sample.inputs for sample in samples], device)
    with _fast_precision(device):
        states = base.model(tree.tokens, position_ids=tree.positions, tree=tree, use_cache=False).last_hidden_state[0]
    places = [place for s, own in zip(samples, tree.places, strict=True) for place in own[len(s.prompt) - 1 :]]
    answers: Tensor = states[places].float()
    # Granite divides its logits, which is the same as dividing these.
    return answers / float(getattr(base.config, "logits_scaling", 1))


class Learner(nn.Module):
    """Calling it gives the loss of a batch.

    The new rows are `start + change @ whitening`. Hidden states share a few huge directions, in which plain gradient
    steps would spend all their effort; whitened, the rows converge in seconds. The product is one matrix on export.
    """

    start: Tensor
    whitening: Tensor

    def __init__(self, base: Any, names: list[list[int]], tune: str) -> None:
        super().__init__()
        embeddings = base.get_input_embeddings().weight.detach()
        rows = [embeddings[tokens].mean(0) for tokens in names]
        self.register_buffer("start", torch.stack(rows) if rows else embeddings[:0].clone(), persistent=False)
        self.register_buffer("whitening", torch.eye(embeddings.shape[1]))
        self.change = nn.Parameter(torch.zeros_like(self.start), requires_grad=bool(rows))
        self.base, self.tune = base.requires_grad_(tune == "all"), tune
        # With a frozen base, each prompt's hidden state and the ordinary tokens' total are worked out once.
        self.features: dict[tuple[int, ...], Tensor] = {}
        self._adapter: list[Any] = []
        if tune == "lora":
            import peft

            self._adapter.append(
                peft.get_peft_model(base, peft.LoraConfig(r=16, lora_alpha=32, target_modules="all-linear"))
            )

    @property
    def rows(self) -> Tensor:
        return self.start + self.change @ self.whitening

    @torch.no_grad()
    def featurise(self, samples: Sequence[Sample]) -> Tensor:
        states = answer_states(self.base, [Sample(sample.prompt, (0,)) for sample in samples])
        return torch.cat([states, self.base.lm_head(states).logsumexp(-1, keepdim=True)], 1).cpu()

    def whiten(self, features: Tensor) -> None:
        states = features[:, :-1].double()
        variances, axes = torch.linalg.eigh(states.T @ states / len(states))
        floor = _WHITENING_FLOOR * variances[:-1].mean() + 1e-6
        self.whitening.copy_((axes * (variances.clamp(min=0) + floor).rsqrt()) @ axes.T)

    def tool_logits(self, states: Tensor) -> Tensor:
        return states @ self.start.T + (states @ self.whitening) @ self.change.T

    def forward(self, samples: Sequence[Sample]) -> Tensor:
        device, ordinary = self.start.device, self.base.lm_head.weight.shape[0]
        targets = torch.tensor([token for sample in samples for token in sample.answer], device=device)
        if self.tune == "rows":
            features = torch.stack([self.features[sample.prompt] for sample in samples]).to(device)
            logits = torch.cat([features[:, -1:], self.tool_logits(features[:, :-1])], 1)
            return nn.functional.cross_entropy(logits, targets - ordinary + 1)
        states = answer_states(self.base, samples)
        # At inference new tokens are masked while words are written, so here too they do not compete with words.
        new = self.tool_logits(states).masked_fill((targets < ordinary)[:, None], -1e4)
        return nn.functional.cross_entropy(torch.cat([self.base.lm_head(states), new], 1), targets)

    def adapter(self) -> dict[str, Tensor]:
        """LoRA's matrices, as `weights.adapters` reads them."""
        pairs = {}
        for name, module in self.base.named_modules():
            if hasattr(module, "lora_A"):
                pairs[f"{name}.weight{DOWN}"] = module.lora_A.default.weight
                pairs[f"{name}.weight{UP}"] = module.lora_B.default.weight * module.scaling["default"]
        return {name: matrix.detach().half().cpu() for name, matrix in pairs.items()}

    def merged_base(self) -> Any:
        return self._adapter[0].merge_and_unload() if self._adapter else self.base
