import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

from gramcall import ModelError
from gramcall.engine.embedder import Embedder
from gramcall.engine.jobs import Score, score
from gramcall.weights import hub, known
from gramcall.weights.locate import locate, locate_checkpoint

TEXTS = ["Hello, wörld! 12345 -7.5", "  def f(x):\n\treturn x", "日本語 😀 it's"]


def test_conversion_keeps_token_ids_and_logits(engine, checkpoint):
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint)
    assert [engine.vocabulary.encode(text) for text in TEXTS] == [tokenizer.encode(text) for text in TEXTS]
    tokens = tokenizer.encode("The river that runs through the middle of Paris is called the")
    with torch.no_grad():
        reference = transformers.AutoModelForCausalLM.from_pretrained(checkpoint, dtype=torch.float32)
        best = reference(torch.tensor([tokens])).logits[0, -1].log_softmax(-1).topk(5)
    (ours,) = engine.run(score([Score(tokens, candidates=best.indices.tolist())]))
    np.testing.assert_allclose(ours.candidates, best.values, atol=0.5)


def test_the_embedder_agrees_with_its_reference(embedder):
    folder = locate_checkpoint("minilm")
    tokenizer, reference = (
        kind.from_pretrained(folder) for kind in (transformers.AutoTokenizer, transformers.AutoModel)
    )
    for text, ours in zip(TEXTS[:2], Embedder(embedder).embed(TEXTS[:2]), strict=True):
        with torch.no_grad():
            vector = reference(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0).numpy()
        assert ours @ vector / np.linalg.norm(vector) > 0.999


class FakeHub:
    def __init__(self):
        self.asked, self.content = 0, None

    def download(self, repository, file, *, local_dir, **_):
        self.asked += 1
        path = Path(local_dir, file)
        path.parent.mkdir(parents=True, exist_ok=True)
        if self.content is None:
            raise ConnectionError("403 Forbidden")
        path.write_bytes(self.content)
        return path


@pytest.fixture
def fake_hub(tmp_path, monkeypatch):
    fake, default = FakeHub(), known.KNOWN[known.DEFAULT_MODEL]
    monkeypatch.setenv("APP_MODELS_DIR", str(tmp_path))
    monkeypatch.delenv("APP_MODEL")
    monkeypatch.setattr(hub.hub, "hf_hub_download", fake.download)
    monkeypatch.setitem(known.KNOWN, default.name, replace(default, sha256=hashlib.sha256(b"weights").hexdigest()))
    (tmp_path / "granite-4.0-350m.gguf").touch()
    return fake


def test_a_refused_default_gives_way_until_a_pull_succeeds(fake_hub, caplog):
    assert [locate().name, locate().name, fake_hub.asked] == ["granite-4.0-350m", "granite-4.0-350m", 1]
    assert "Using granite-4.0-350m instead" in caplog.text
    fake_hub.content = b"weights"
    assert [locate(retry=True).name, locate().name, fake_hub.asked] == ["qwen3-0.6b", "qwen3-0.6b", 2]


def test_a_named_model_is_never_swapped(fake_hub):
    with pytest.raises(ModelError, match="403"):
        locate("qwen3-0.6b")


def test_a_wrong_checksum_leaves_no_model(fake_hub, tmp_path):
    fake_hub.content = b"weig"
    with pytest.raises(ModelError, match="checksum"):
        locate("qwen3-0.6b")
    assert [path.name for path in tmp_path.rglob("*.gguf")] == ["granite-4.0-350m.gguf"]


def test_download_false_asks_nobody(fake_hub):
    with pytest.raises(ModelError, match="app model pull qwen3"):
        locate("qwen3-0.6b", download=False)
    assert fake_hub.asked == 0


def test_an_offline_machine_keeps_the_stand_in_that_it_has(tmp_path, monkeypatch):
    monkeypatch.setenv("APP_MODELS_DIR", str(tmp_path))
    monkeypatch.delenv("APP_MODEL")
    (tmp_path / "smollm2-360m.gguf").touch()
    assert locate(download=False).name == "smollm2-360m"
