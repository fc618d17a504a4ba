"""The manual's examples are run. One that has a PLACEHOLDER, trains or listens has only its flags checked."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
import typer
from support import ROOT, run_app

from gramcall.cli import cli

TEXT = "\n".join(page.read_text() for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))])
BLOCKS = "\n".join(re.findall(r"(?s)```sh\n(.*?)```", TEXT)).replace("\\\n", "")
COMMANDS = [shlex.split(line, comments=True)[1:] for line in BLOCKS.splitlines() if line.startswith("app ")]
MENTIONED = [shlex.split(line)[1:] for line in re.findall(r"`(app [^`]+)`", TEXT)]
SCRIPTS = re.findall(r"(?s)```python\n(.*?)```", TEXT)


def is_runnable(words):
    return words[0] not in ("serve", "play", "tune", "train") and not any(
        re.match(r"[A-Z]{3,}", word) for word in words
    )


@pytest.fixture
def checkout(tmp_path, granite, monkeypatch):
    for folder in ("data/input", "examples", "benchmarks/data"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.setenv("APP_MODEL", str(granite))


def test_every_command_and_flag_exists():
    for words in COMMANDS + MENTIONED:
        command = typer.main.get_command(cli)
        while words and hasattr(command, "commands") and not words[0].startswith("-"):
            command, words = command.commands[words[0]], words[1:]
        known = {"--help", *(flag for p in command.params for flag in (*p.opts, *p.secondary_opts))}
        assert {word for word in words if re.match(r"--?[a-z]", word)} <= known, words


@pytest.mark.slow
@pytest.mark.parametrize("words", [words for words in COMMANDS if is_runnable(words)], ids=lambda words: words[0])
def test_a_command_runs(checkout, words):
    if words[0] == "review":  # it follows a run
        run_app("run", "-i", "-", "-o", words[1], stdin="Will it rain in Lisbon?")
    done = run_app(*words, *["--yes"] * (words[0] == "agent"))
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("script", SCRIPTS, ids=range(len(SCRIPTS)))
def test_a_script_prints_what_its_comments_say(checkout, script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    promised = re.findall(r"print\(.*\)  # (.*)", script)
    assert promised
    assert all(part in done.stdout for line in promised for part in line.split("…")), done.stdout + done.stderr
