"""The package, installed outside the checkout. Its dependencies are this environment's."""

import json
import os
import shutil
import subprocess
import sys

import httpx2
import pytest
from support import BASICS, ROOT, save

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_works_beside_a_package_called_app(small, tmp_path, source):
    def run(*command, **options):
        return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout

    copy, site, project = (tmp_path / name for name in ("copy", "site", "project"))
    shutil.copytree(ROOT / "app", copy / "app", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    pip = [sys.executable, "-m", "pip"]
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", copy)
        (target,) = tmp_path.glob("*.whl")
    else:
        for step in (["init"], ["add", "."], ["commit", "-m", "All"]):
            run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", *step, cwd=copy)
        target = f"git+{copy.as_uri()}"
    run(*pip, "install", "--no-deps", "--target", site, target)

    (project / "app").mkdir(parents=True)
    (project / "app/__init__.py").write_text("OWN = True\n")
    there = {"cwd": project, "env": os.environ | {"PYTHONPATH": str(site)}}
    script = "import app, gramcall; print(app.OWN, gramcall.Caller.__name__, gramcall.__file__)"
    assert run(sys.executable, "-c", script, **there) == f"True Caller {site}/gramcall/__init__.py\n"
    assert (site / "gramcall/py.typed").exists()
    files = ["-f", save(project / "f.json", BASICS), "-i", save(project / "p.json", ["Greet Ada"])]
    assert json.loads(run(site / "bin/app", "run", *files, "-o", "-", **there))[0]["parameters"] == {"name": "Ada"}
    serving = [site / "bin/app", "play", "--port", "0", "--no-browser"]
    with subprocess.Popen(serving, stderr=subprocess.PIPE, text=True, **there) as server:
        try:
            url = next(line.split()[-1] for line in server.stderr if "playground" in line)
            pages = [httpx2.get(url + path).text for path in ("", "playground/static/main.js", "playground/start")]
        finally:
            server.terminate()
    assert all(word in page for word, page in zip(("<title>", "import", "Lisbon"), pages, strict=True))
