"""The models that have a short name, each at a pinned revision."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import ModelError

SHIPPED = Path(__file__).with_name("shipped")


@dataclass(frozen=True)
class Source:
    name: str
    repository: str
    revision: str | None = None
    # Set where the repository holds a GGUF; otherwise its safetensors are converted.
    file: str | None = None
    sha256: str | None = None
    # Where the weights for training are, if not in `repository`.
    trainable: str | None = None
    trainable_revision: str | None = None
    embedder: bool = False
    quantisation: str | None = None
    # The name of ours, which is added to its weights.
    adapter: str | None = None

    @property
    def model_name(self) -> str:
        """As its GGUF has it, whatever the type of its weights."""
        return self.adapter or self.repository.rpartition("/")[2]

    @property
    def adapter_path(self) -> Path | None:
        return SHIPPED / f"{self.adapter}.safetensors" if self.adapter else None

    @property
    def checkpoint(self) -> "Source":
        """Where its safetensors are."""
        return Source(self.name, self.trainable, self.trainable_revision) if self.trainable else self


# After a name, it leaves our adapter out.
PLAIN = "-plain"
DEFAULT_MODEL = "qwen3-0.6b"
FALLBACK_MODEL = "granite-4.0-350m"
DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER = "minilm", "minilm-multilingual"
# Beside the default, in a large catalogue.
SECOND_EMBEDDER = "granite-embedding"

_GRANITE = Source("granite-4.0-350m-plain", "ibm-granite/granite-4.0-350m", "bd8a1497065c0d6ba1ef19af6b0d2b14bacf71c2")
_SMOL = "HuggingFaceTB/SmolLM2-{}-Instruct"
_SENTENCE = "sentence-transformers/{}"
KNOWN = {
    source.name: source
    for source in (
        Source(
            "qwen3-0.6b",
            "Qwen/Qwen3-0.6B-GGUF",
            "23749fefcc72300e3a2ad315e1317431b06b590a",
            file="Qwen3-0.6B-Q8_0.gguf",
            sha256="9465e63a22add5354d9bb4b99e90117043c7124007664907259bd16d043bb031",
            trainable="Qwen/Qwen3-0.6B",
            trainable_revision="c1899de289a04d12100db370d81485cdf75e47ca",
        ),
        replace(_GRANITE, name="granite-4.0-350m", adapter="granite-4.0-350m-adapted-955db13f"),
        _GRANITE,
        Source("smollm2-1.7b", _SMOL.format("1.7B"), "31b70e2e869a7173562077fd711b654946d38674"),
        Source("smollm2-360m", _SMOL.format("360M"), "a10cc1512eabd3dde888204e902eca88bddb4951"),
        Source("smollm2-135m", _SMOL.format("135M"), "12fd25f77366fa6b3b4b768ec3050bf629380bac"),
        Source(
            "minilm", _SENTENCE.format("all-MiniLM-L6-v2"), "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", embedder=True
        ),
        Source(
            "granite-embedding",
            "ibm-granite/granite-embedding-30m-english",
            "9b5b096411652ec1189c68fcfb90d0a82c5b45af",
            embedder=True,
        ),
        Source(
            "minilm-multilingual",
            _SENTENCE.format("paraphrase-multilingual-MiniLM-L12-v2"),
            "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
            embedder=True,
        ),
    )
}
QUANTISATIONS = ("Q8_0", "MIXED", "Q6_K", "Q4_0", "F16", "BF16")


def plain_name(name: str) -> str | None:
    """That of the same weights without our adapter, if these have one."""
    base, colon, kind = name.partition(":")
    return base + PLAIN + colon + kind if base in KNOWN and KNOWN[base].adapter else None


def known_source(name: str) -> Source | None:
    """`granite-4.0-350m:q4_0` is that model, converted to other weights."""
    base, _, wanted = name.lower().partition(":")
    source, quantisation = KNOWN.get(base), wanted.upper()
    if not source or not wanted or (quantisation == "Q8_0" and not source.embedder):
        return source
    if quantisation not in QUANTISATIONS:
        raise ModelError(f"{name}: the weights must be one of {', '.join(QUANTISATIONS)}")
    return replace(source.checkpoint, name=f"{base}:{quantisation}", quantisation=quantisation)
