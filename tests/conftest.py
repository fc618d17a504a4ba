import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from types import SimpleNamespace

import pytest
from byte_engine import ByteEngine
from scripted import Script, install, write_vocabulary
from servers import in_process
from support import APP, BASICS, ROOT, SHARED

from gramcall import Caller, UnavailableError
from gramcall.cli import main
from gramcall.engine.engine import Engine
from gramcall.weights.locate import locate, locate_checkpoint


@pytest.fixture(scope="session", autouse=True)
def _own_folders(tmp_path_factory):
    os.environ.setdefault("APP_MODELS_DIR", str(ROOT / "models"))
    os.environ["APP_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["APP_MODEL"] = "smollm2-135m"


@pytest.fixture(autouse=True)
def _own_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def _downloaded(find, name):
    try:
        return find(name)
    except UnavailableError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def embedder(_own_folders):
    return _downloaded(locate, "minilm").path


@pytest.fixture(scope="session")
def small(embedder):
    """For what must hold on any model."""
    return _downloaded(locate, "smollm2-135m").path


@pytest.fixture(scope="session")
def model(embedder):
    """Not trained to call functions."""
    return _downloaded(locate, "smollm2-360m").path


@pytest.fixture(scope="session")
def granite(embedder):
    """With our adapter."""
    return _downloaded(locate, "granite-4.0-350m").path


@pytest.fixture(scope="session")
def plain_granite(embedder):
    """Trained by its makers to call functions, as the default model is."""
    return _downloaded(locate, "granite-4.0-350m-plain").path


@pytest.fixture
def scripted(tmp_path_factory, monkeypatch):
    script, path = Script(), write_vocabulary(tmp_path_factory.mktemp("scripted") / "scripted.gguf")
    install(script, monkeypatch.setattr)
    script.path, script.caller = path, partial(Caller, model=path, method="bm25")
    return script


@pytest.fixture
def app(scripted, monkeypatch, capsys):
    """Runs a command in this process, on the scripted model."""
    monkeypatch.setattr("gramcall.cli.terminal.start", lambda: None)
    monkeypatch.setenv("APP_MODEL", str(scripted.path))

    def run(*words):
        method = [] if words[0] in ("review", "model") else ["--method", "bm25"]
        monkeypatch.setattr(sys, "argv", ["app", *map(str, [*words, *method])])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=ended.value.code, out=out, err=err)

    return run


@pytest.fixture
def scripted_server(scripted):
    """Starts a server on the scripted model, in this process."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(in_process(scripted.caller(), **options))


@pytest.fixture(scope="session")
def checkpoint():
    return _downloaded(locate_checkpoint, "smollm2-135m")


@pytest.fixture(scope="session")
def caller(granite):
    return Caller(BASICS, model=granite)


@pytest.fixture(scope="session")
def small_caller(small):
    return Caller(BASICS, model=small)


@pytest.fixture(scope="session")
def engine(small):
    return Engine(small, context_size=1024, disk_cache=False)


@pytest.fixture(scope="session")
def byte_engine(tmp_path_factory):
    return ByteEngine(tmp_path_factory.mktemp("bytes"))


@pytest.fixture(scope="session")
def qwen_shape(tmp_path_factory, embedder):
    """Qwen3's vocabulary and template, with one layer of random weights."""
    if not SHARED.is_dir():
        pytest.skip("the outside data sets are not here")
    path = tmp_path_factory.mktemp("qwen") / "anything.gguf"
    subprocess.run([sys.executable, SHARED / "tools/qwen3_shape.py", path, "1"], check=True)
    return path


@pytest.fixture(scope="session")
def serving():
    @contextmanager
    def start(*flags):
        command = [APP, "serve", "--port", "0", *map(str, flags)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process, ThreadPoolExecutor() as pool:
            try:
                url = next(found[0] for line in process.stderr if (found := re.search(r"http://\S+/v1", line)))
                log = pool.submit(process.stderr.read)  # a full pipe would stop the server
                start.process = process
                yield url
            finally:
                process.terminate()
            assert "Traceback" not in log.result()

    return start


@pytest.fixture(scope="session")
def server(serving, granite):
    with serving("--model", granite) as url:
        yield url
