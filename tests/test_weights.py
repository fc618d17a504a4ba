import hashlib
import os
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import gguf
import numpy as np
import portalocker
import pytest
from support import BASICS

from gramcall import Caller, ModelError, UnavailableError, cli
from gramcall.cli.model import convert as convert_command
from gramcall.engine.embedder import Embedder
from gramcall.engine.engine import Engine
from gramcall.engine.jobs import Score, score
from gramcall.weights import hub, known, locking
from gramcall.weights.locate import locate, locate_checkpoint

GRANITE_FILE = known.KNOWN["granite-4.0-350m"].adapter + ".gguf"
TEXTS = ["Hello, wörld! 12345 -7.5", "  def f(x):\n\treturn x", "日本語 😀 it's"]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "fixture"), [("smollm2-135m", "small"), ("granite-4.0-350m-plain", "plain_granite")])
def test_conversion_keeps_token_ids_and_logits(name, fixture, request):
    import torch
    import transformers

    engine, checkpoint = Engine(request.getfixturevalue(fixture), context_size=256), locate_checkpoint(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint)
    assert [engine.vocabulary.encode(text) for text in TEXTS] == [tokenizer.encode(text) for text in TEXTS]
    tokens = tokenizer.encode("The river that runs through the middle of Paris is called the")
    with torch.no_grad():
        reference = transformers.AutoModelForCausalLM.from_pretrained(checkpoint, dtype=torch.float32)
        best = reference(torch.tensor([tokens])).logits[0, -1].log_softmax(-1).topk(5)
    (ours,) = engine.run(score([Score(tokens, candidates=best.indices.tolist())]))
    np.testing.assert_allclose(ours.candidates, best.values, atol=0.5)


@pytest.mark.slow
def test_mixed_weights_keep_the_touchy_matrices_fine_and_still_call(granite, tmp_path):
    path = tmp_path / "mixed.gguf"
    convert_command("granite-4.0-350m", output=path, quantisation="MIXED")
    kinds = {tensor.name: tensor.tensor_type.name for tensor in gguf.GGUFReader(path).tensors}
    assert [kinds[f"blk.0.{name}.weight"] for name in ("attn_k", "attn_q", "ffn_up")] == ["F16", "Q8_0", "Q6_K"]
    assert Caller(BASICS, model=path).call("Add 2 and 3").parameters == {"a": 2.0, "b": 3.0}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "pooled"), [("minilm", slice(None)), ("granite-embedding", slice(1))])
def test_an_embedder_agrees_with_its_reference(embedder, name, pooled):
    import torch
    import transformers

    folder = locate_checkpoint(name)
    tokenizer, reference = (
        kind.from_pretrained(folder) for kind in (transformers.AutoTokenizer, transformers.AutoModel)
    )
    for text, ours in zip(TEXTS[:2], Embedder(locate(name).path).embed(TEXTS[:2]), strict=True):
        with torch.no_grad():
            vector = reference(**tokenizer(text, return_tensors="pt")).last_hidden_state[0, pooled].float().mean(0)
        assert ours @ (vector / vector.norm()).numpy() > 0.999


class FakeHub:
    def __init__(self):
        self.asked, self.content, self.error = 0, None, OSError("403 Forbidden")
        self.error.response = SimpleNamespace(status_code=403)

    def download(self, repository, file, *, local_dir, **_):
        self.asked += 1
        path = Path(local_dir, file)
        path.parent.mkdir(parents=True, exist_ok=True)
        if self.content is None:
            raise self.error
        path.write_bytes(self.content)
        return path


@pytest.fixture
def fake_hub(tmp_path, monkeypatch):
    fake, default = FakeHub(), known.KNOWN[known.DEFAULT_MODEL]
    monkeypatch.setenv("APP_MODELS_DIR", str(tmp_path))
    monkeypatch.delenv("APP_MODEL")
    monkeypatch.setattr(hub.hub, "hf_hub_download", fake.download)
    monkeypatch.setitem(known.KNOWN, default.name, replace(default, sha256=hashlib.sha256(b"weights").hexdigest()))
    (tmp_path / GRANITE_FILE).touch()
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
    assert [path.name for path in tmp_path.rglob("*.gguf")] == [GRANITE_FILE]


def test_download_false_asks_nobody(fake_hub):
    with pytest.raises(ModelError, match="app model pull qwen3"):
        locate("qwen3-0.6b", download=False)
    assert fake_hub.asked == 0


def test_an_offline_machine_keeps_the_stand_in_that_it_has(tmp_path, monkeypatch):
    monkeypatch.setenv("APP_MODELS_DIR", str(tmp_path))
    monkeypatch.delenv("APP_MODEL")
    (tmp_path / "smollm2-360m.gguf").touch()
    assert locate(download=False).name == "smollm2-360m"


@pytest.mark.parametrize("error", [ConnectionError("offline"), OSError(28, "No space left on device")])
def test_only_a_true_refusal_is_remembered(fake_hub, error, tmp_path):
    fake_hub.error = error
    assert [locate().name, locate().name, fake_hub.asked] == ["granite-4.0-350m", "granite-4.0-350m", 2]
    assert [path.name for path in tmp_path.iterdir()] == [GRANITE_FILE]


def test_a_refusal_expires(fake_hub, tmp_path):
    locate()
    os.utime(tmp_path / ".qwen3-0.6b.unavailable", (0, 0))
    fake_hub.content = b"weights"
    assert locate().name == "qwen3-0.6b"


def test_a_failed_download_leaves_no_folder(fake_hub, tmp_path, monkeypatch):
    monkeypatch.setenv("APP_MODELS_DIR", str(tmp_path / "new/models"))
    with pytest.raises(UnavailableError):
        locate("qwen3-0.6b")
    assert not (tmp_path / "new").exists()


def test_a_name_may_ask_for_other_weights(fake_hub, tmp_path):
    (tmp_path / "granite-4.0-350m-Q4_0.gguf").touch()
    assert locate("granite-4.0-350m-plain:q4_0").path.name == "granite-4.0-350m-Q4_0.gguf"
    assert locate("granite-4.0-350m:Q8_0").path.name == GRANITE_FILE
    with pytest.raises(ModelError, match="one of Q8_0"):
        locate("granite-4.0-350m:q3")


def test_the_plain_name_keeps_the_type_of_the_weights():
    names = ["granite-4.0-350m", "granite-4.0-350m:Q4_0", "granite-4.0-350m-plain", "own.gguf"]
    assert [*map(known.plain_name, names)] == ["granite-4.0-350m-plain", "granite-4.0-350m-plain:Q4_0", None, None]


def write_kind(checkpoint, target, name, kind, adapter):
    target.write_text((kind or "Q8_0") + (" adapted" if adapter else ""))


@pytest.fixture
def only_q6_k(tmp_path, monkeypatch):
    monkeypatch.setenv("APP_MODELS_DIR", str(tmp_path))
    monkeypatch.setattr("gramcall.weights.convert.convert", write_kind)
    (tmp_path / "granite-4.0-350m.gguf").write_text("Q6_K")


def test_stored_q6_k_weights_are_kept_but_are_not_the_default(only_q6_k, tmp_path, monkeypatch):
    monkeypatch.setattr(hub.hub, "snapshot_download", lambda *_, **__: tmp_path)
    assert locate("granite-4.0-350m-plain").path.read_text() == "Q8_0"
    assert locate("granite-4.0-350m-plain:q6_k", download=False).path.read_text() == "Q6_K"


def test_an_older_file_is_not_taken_for_the_adapted_model(only_q6_k, tmp_path, monkeypatch):
    monkeypatch.setattr(hub.hub, "snapshot_download", lambda *_, **__: tmp_path)
    (tmp_path / "granite-4.0-350m-Q8_0.gguf").write_text("older")
    names = ["granite-4.0-350m", "granite-4.0-350m:q6_k", "granite-4.0-350m-plain", "ibm-granite/granite-4.0-350m"]
    assert [locate(name).path.read_text() for name in names] == ["Q8_0 adapted", "Q6_K adapted", "older", "older"]


@pytest.mark.parametrize("download", [True, False])
def test_stored_q6_k_weights_serve_offline_and_say_so(only_q6_k, monkeypatch, caplog, download):
    def offline(*_, **__):
        raise ConnectionError("offline")

    monkeypatch.setattr(hub.hub, "snapshot_download", offline)
    located = locate("granite-4.0-350m", download=download)
    assert (located.name, located.path.read_text()) == ("granite-4.0-350m-plain:Q6_K", "Q6_K")
    assert "Using granite-4.0-350m-plain:Q6_K meanwhile" in caplog.text


@pytest.mark.parametrize(("asked", "written"), [(None, "Q8_0"), ("Q6_K", "Q6_K"), ("Q8_0", "Q8_0")])
def test_convert_puts_weights_where_their_name_finds_them(tmp_path, monkeypatch, asked, written):
    monkeypatch.setenv("APP_MODELS_DIR", str(tmp_path))
    monkeypatch.setattr("gramcall.weights.locate.locate_checkpoint", lambda name: tmp_path)
    monkeypatch.setattr("gramcall.weights.convert.convert", write_kind)
    convert_command("granite-4.0-350m", quantisation=asked)
    assert locate(f"granite-4.0-350m:{written}", download=False).path.read_text() == f"{written} adapted"


def test_two_first_runs_download_once(fake_hub, monkeypatch):
    second_waits = threading.Event()
    monkeypatch.setattr(locking, "log", SimpleNamespace(info=lambda *_: second_waits.set()))

    def slow_download(*arguments, **options):
        second_waits.wait(10)
        return fake_hub.download(*arguments, **options)

    fake_hub.content = b"weights"
    monkeypatch.setattr(hub.hub, "hf_hub_download", slow_download)
    with ThreadPoolExecutor() as pool:
        assert [found.path.read_bytes() for found in pool.map(locate, ["qwen3-0.6b"] * 2)] == [b"weights"] * 2
    assert fake_hub.asked == 1


def test_two_first_runs_do_not_collide_on_a_disk_without_locks(fake_hub, monkeypatch, tmp_path):
    both_downloaded = threading.Barrier(2, timeout=10)

    def no_locks(*_):
        raise portalocker.LockException("No locks available")

    def download(*arguments, **options):
        path = fake_hub.download(*arguments, **options)
        both_downloaded.wait()
        return path

    fake_hub.content = b"weights"
    monkeypatch.setattr(portalocker, "lock", no_locks)
    monkeypatch.setattr(hub.hub, "hf_hub_download", download)
    with ThreadPoolExecutor() as pool:
        assert [found.path.read_bytes() for found in pool.map(locate, ["qwen3-0.6b"] * 2)] == [b"weights"] * 2
    assert not list(tmp_path.glob(".*"))


def test_what_a_killed_download_left_is_removed(fake_hub, tmp_path):
    abandoned, in_use = (tmp_path / f".qwen3-0.6b.gguf.download{end}" for end in "ab")
    abandoned.mkdir()
    in_use.mkdir()
    os.utime(abandoned, (0, 0))
    fake_hub.content = b"weights"
    locate("qwen3-0.6b")
    assert list(tmp_path.glob(".*")) == [in_use]


@pytest.fixture
def local_models(fake_hub, tmp_path, monkeypatch):
    monkeypatch.setenv("APP_MODELS_DIR", "")
    monkeypatch.setenv("APP_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "models").mkdir()
    (tmp_path / GRANITE_FILE).rename(tmp_path / "models" / GRANITE_FILE)
    return tmp_path / "models"


def test_the_library_reads_the_local_models_folder_and_writes_nothing_there(local_models, fake_hub, tmp_path):
    assert [locate().path.parent, locate().path.parent, fake_hub.asked] == [local_models, local_models, 1]
    fake_hub.content = b"weights"
    assert locate("qwen3-0.6b").path == tmp_path / "cache/models/qwen3-0.6b.gguf"
    assert [path.name for path in local_models.iterdir()] == [GRANITE_FILE]


@pytest.mark.parametrize(("file", "folder"), [("notes.txt", "models"), ("user.py", "cache/models")])
def test_the_command_downloads_to_the_local_folder_unless_it_holds_code(
    local_models, fake_hub, tmp_path, monkeypatch, file, folder
):
    (local_models / file).touch()
    fake_hub.content = b"weights"
    monkeypatch.setattr(cli.terminal, "start", lambda: None)
    monkeypatch.setattr(cli.gc, "freeze", lambda: None)
    monkeypatch.setattr("sys.argv", ["app", "model", "path", "qwen3-0.6b"])
    with pytest.raises(SystemExit):
        cli.main()
    assert list(tmp_path.rglob("qwen*.gguf")) == [tmp_path / folder / "qwen3-0.6b.gguf"]


@pytest.mark.parametrize("name", ["qwen3-0.6b", "qwen3-0.6b:q4_0", "Qwen/Qwen3-0.6B", "granite-4.0-350m:Q6_K"])
def test_checkpoints_of_known_models_are_pinned(name, monkeypatch, tmp_path):
    asked = []
    monkeypatch.setattr(hub.hub, "snapshot_download", lambda _, revision, **__: asked.append(revision) or tmp_path)
    locate_checkpoint(name)
    assert re.fullmatch("[0-9a-f]{40}", asked[0])


def test_every_known_file_is_pinned():
    for source in [*known.KNOWN.values(), known.known_source("qwen3-0.6b:f16")]:
        assert re.fullmatch("[0-9a-f]{80}", f"{source.revision}{source.checkpoint.revision}"), source.name
