"""ToolGen on tiny random models: trained under torch, then judged under llama.cpp."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from servers import teacher
from support import WEATHER, function, load, needs_shared, run_app, save, shared_files
from tiny_base import tiny_base

from gramcall import Agent, Caller, Catalog, InputError, ModelError, practice
from gramcall.calling.runtime import Runtime, Settings
from gramcall.calling.searching import search_all
from gramcall.engine.jobs import Score, score
from gramcall.retrieval.generative import read_manifest
from gramcall.training import loop
from gramcall.training.compare import compare
from gramcall.training.examples import Example, Material, read_material
from gramcall.training.reporting import report
from gramcall.training.train import CHECKPOINT, Recipe, train

# No word links a request to its tool, so only training can.
WORDS = {"alpha": "red", "beta": "fish", "gamma": "jump", "delta": "wax"}
FUNCTIONS = [function(name, f"Tool {name}.") for name in WORDS]
EXAMPLES = [Example(f"{word} {n}", (name,)) for name, word in WORDS.items() for n in range(8)]
QUERIES = [f"{word} 9" for word in WORDS.values()]

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def base(tmp_path_factory, embedder):
    return tiny_base(tmp_path_factory.mktemp("base"), "llama")


@pytest.fixture(scope="module")
def trained(base, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    train(Material(Catalog(FUNCTIONS), EXAMPLES), Recipe(base, hold_out=0.2), folder)
    return folder


def found(folder, functions=FUNCTIONS, queries=QUERIES, count=1):
    return search_all(Runtime(Settings(str(folder), method="toolgen")), Catalog(functions), queries, count)


LEARNED = [[name] for name in WORDS]


def test_all_three_stages_from_the_command(embedder, tmp_path):
    """On Qwen3's shape; the other tests train Llama's."""
    labelled = [{"prompt": e.prompt, "name": e.tools[0], "parameters": {}} for e in EXAMPLES]
    files = ["-f", save(tmp_path / "f.json", FUNCTIONS), "--examples", save(tmp_path / "e.jsonl", labelled)]
    base = tiny_base(tmp_path / "base", "qwen3")
    done = run_app("train", *files, "--model", base, "-o", "out", "--epochs", 10, "--hold-out", 0.1)
    assert "loss" in done.stderr, done.stderr
    manifest = load(tmp_path / "out/manifest.json")
    assert manifest["stages"] == ["memorisation", "retrieval", "agent"]
    assert manifest["report"]["agrees_with_torch"] == 100
    shutil.rmtree(base)
    done = run_app("search", "--model", "out", "--method", "toolgen", "-k", 1, "-i", "-", stdin="\n".join(QUERIES))
    assert [json.loads(line)["tools"] for line in done.stdout.splitlines()] == LEARNED


@pytest.mark.parametrize("indexing", ["semantic", "numeric", "hierarchical"])
def test_other_indexings_learn(base, tmp_path, indexing, monkeypatch):
    monkeypatch.setitem(loop._BASE_RATES, "all", 3e-3)  # random weights need more than trained ones
    recipe = Recipe(base, indexing, "all", ("memorisation",), epochs=50, hold_out=0)
    train(Material(Catalog(FUNCTIONS), EXAMPLES), recipe, tmp_path / "out")
    assert found(tmp_path / "out") == LEARNED


def test_new_rows_leave_the_base_models_words_alone(base, trained, tmp_path):
    def logprobs(model):
        engine = Runtime(Settings(str(model))).engine
        return engine.run(score([Score([72], list(b"ello there"))]))[0].logprobs

    run_app("model", "convert", base, "-o", "base.gguf")
    np.testing.assert_allclose(logprobs(trained), logprobs(tmp_path / "base.gguf"), atol=1e-4)


def test_an_added_tool_is_found_and_a_removed_one_never(trained):
    assert found(trained) == LEARNED
    changed = [*FUNCTIONS[1:], function("get_weather", "Get the weather.")]
    assert found(trained, changed, ["Will it rain? What is the weather?"]) == [["get_weather"]]
    assert "alpha" not in found(trained, changed, ["red 9"], 5)[0]


def test_a_tool_with_no_example_requests_is_left_to_the_other_retrievers(base, tmp_path):
    functions = [*FUNCTIONS, function("get_weather", "Get the weather.")]
    manifest = train(Material(Catalog(functions), EXAMPLES), Recipe(base, hold_out=0), tmp_path / "out")
    assert [name for name, tool in manifest.tools.items() if tool.only_memorised] == ["get_weather"]
    fused = Runtime(Settings(str(tmp_path / "out")))
    assert search_all(fused, Catalog(functions), ["Will it rain?", *QUERIES], 1) == [["get_weather"], *LEARNED]


def test_a_code_that_was_taught_is_not_called_missing(base, tmp_path, monkeypatch):
    monkeypatch.setitem(loop._BASE_RATES, "all", 3e-3)
    ship = function("ship", "Ship goods.", speed={"enum": ["S1", "S2"]})
    calls = save(tmp_path / "e.jsonl", [{"prompt": "Rush it", "name": "ship", "parameters": {"speed": "S2"}}])
    train(read_material(Catalog([ship]), [calls], []), Recipe(base, tune="all", max_steps=20), tmp_path / "out")
    assert Caller([ship], model=tmp_path / "out", min_confidence=0).call("Rush it").parameters == {"speed": "S2"}
    # Nothing was taught about an edited function.
    edited = ship | {"description": "Ship goods by sea."}
    toolgen = Runtime(Settings(str(tmp_path / "out"))).toolgen
    assert [bool(toolgen.practice(Catalog([each])["ship"])) for each in (ship, edited)] == [True, False]


def test_calls_and_the_agent_go_through_the_tokens(trained):
    def alpha() -> int:
        """Tool alpha."""

    def beta() -> int:
        """Tool beta."""

    caller = Caller([alpha, beta], model=trained, method="toolgen", require_call=True)
    assert caller.call("fish 9").name == "beta"
    trajectory = Agent([alpha, beta], caller=caller, max_actions=1).run("fish 9", hints=["alpha", "beta"])
    assert [step.name for step in trajectory.steps] == ["beta"]


def test_a_resumed_training_ends_where_an_unbroken_one_does(base, tmp_path, monkeypatch, caplog):
    material, recipe = Material(Catalog(FUNCTIONS), EXAMPLES), Recipe(base, tune="lora", max_steps=6, hold_out=0)
    train(material, recipe, tmp_path / "whole")

    def interrupt(self, done, note=""):
        if self._label == "retrieval" and done == 4:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
        patch.setattr(loop._Meter, "report", interrupt)
        train(material, recipe, tmp_path / "broken")
    assert (tmp_path / "broken" / CHECKPOINT).exists()
    with caplog.at_level("INFO", "gramcall"):
        train(material, recipe, tmp_path / "broken")
    assert "Going on from the checkpoint" in caplog.text
    assert (tmp_path / "broken/model.gguf").read_bytes() == (tmp_path / "whole/model.gguf").read_bytes()


def test_two_processes(base, tmp_path):
    examples = save(tmp_path / "e.jsonl", [{"prompt": e.prompt, "tools": e.tools} for e in EXAMPLES])
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2"]
    files = ["-f", save(tmp_path / "f.json", FUNCTIONS), "--examples", examples, "-o", "out", "--model", base]
    done = subprocess.run(
        [*launch, "--main_process_ip", "127.0.0.1", "-m", "gramcall", "train", *files], capture_output=True, text=True
    )
    assert "2 processes" in done.stderr, done.stderr
    assert found(tmp_path / "out") == LEARNED


def test_from_definitions_alone_it_finds_tools_by_words_that_they_lack(small, tmp_path):
    others = [f for path in practice.FILES[::9] for f in practice.read_practice(path).catalog][:70]
    wanted = [WEATHER, function("book_flight", "Book a flight."), function("play_song", "Play a song.")]
    catalog = Catalog([*{f.name: function(f.name, f.description[:60]) for f in others}.values(), *wanted])
    manifest = train(Material(catalog), Recipe("smollm2-135m"), tmp_path / "out")
    assert manifest.stages == ["memorisation", "retrieval"]
    asked = {"Will it rain?": "get_weather", "Put some jazz on": "play_song", "A plane ticket to Rome": "book_flight"}
    for names, name in zip(found(tmp_path / "out", catalog, list(asked), 3), asked.values(), strict=True):
        assert name in names
    # What it made up has no say in fusion.
    trained, untrained = (Runtime(Settings(model)) for model in (str(tmp_path / "out"), None))
    assert search_all(trained, catalog, list(asked), 5) == search_all(untrained, catalog, list(asked), 5)


def test_a_teacher_is_asked_once_and_only_for_tools_with_no_examples(base, tmp_path):
    asked = []

    def reply(question):
        asked.append(name := next(name for name in WORDS if f'"{name}"' in question))
        return [f"{WORDS[name]} {n}" for n in range(8)] + [{"not": "text"}]

    own = save(tmp_path / "e.jsonl", [{"prompt": e.prompt, "tools": e.tools} for e in EXAMPLES[:8]])
    files = ["-f", save(tmp_path / "f.json", FUNCTIONS), "--examples", own, "--model", base, "-o", "out"]
    with teacher(reply) as flags:
        for _ in range(2):
            assert run_app("train", *files, *flags, "--hold-out", 0).returncode == 0
    assert sorted(asked) == ["beta", "delta", "gamma"]
    assert found(tmp_path / "out") == LEARNED


def test_a_model_that_would_make_fusion_worse_has_no_say_in_it(trained, tmp_path):
    folder, catalog = shutil.copytree(trained, tmp_path / "misled"), Catalog(FUNCTIONS)
    manifest = read_manifest(folder)
    manifest.weight, tools = 3.0, manifest.tools
    tools["alpha"].tokens, tools["beta"].tokens = tools["beta"].tokens, tools["alpha"].tokens
    report(folder, manifest, catalog, [Example("red 9", ("alpha",)), Example("fish 9", ("beta",))], [])
    assert read_manifest(folder).weight == 0
    assert search_all(Runtime(Settings(str(folder))), catalog, QUERIES, 1) == LEARNED


def test_bad_material_is_named(base, tmp_path):
    examples = save(tmp_path / "e.jsonl", [{"prompt": "a", "tools": ["alpha"]}, {"prompt": "b", "tools": ["omega"]}])
    with pytest.raises(InputError, match="line 2: the tool 'omega'"):
        read_material(Catalog(FUNCTIONS), [examples], [])
    with pytest.raises(InputError, match="something other than a trained model"):
        train(Material(Catalog(FUNCTIONS)), Recipe(base), tmp_path)


def test_a_later_format_is_refused_plainly(trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "later")
    save(folder / "manifest.json", load(folder / "manifest.json") | {"format": 2})
    with pytest.raises(ModelError, match="format 2"):
        found(folder)


@needs_shared
def test_toolbench_trajectories_train(base, tmp_path):
    material = read_material(Catalog(FUNCTIONS), [], shared_files("samples/trajectories/*.json"))
    assert sum(len(trajectory.steps) for trajectory in material.trajectories) >= 6
    assert train(material, Recipe(base, max_steps=2), tmp_path / "out").stages[-1] == "agent"


def test_the_comparison_covers_every_variant_and_invents_nothing_under_the_trie(base):
    queries = [Example(query, (name,)) for query, name in zip(QUERIES, WORDS, strict=True)]
    lines = list(compare(Material(Catalog(FUNCTIONS), EXAMPLES), queries, base, steps=1))
    by_name = {line.name: line for line in lines}
    assert by_name["Atomic, new rows"].ndcg[0] == 100 > by_name["BM25"].ndcg[0]
    assert [by_name[f"{kind}, all weights"].invented for kind in ("Semantic", "Numeric", "Hierarchical")] == [0, 0, 0]
    after_hierarchical = lines[lines.index(by_name["Hierarchical, all weights"]) + 1]
    assert after_hierarchical.name == "… decoded freely"
    assert after_hierarchical.invented > 0
