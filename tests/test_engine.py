"""The scheduler on a real model: its guards, and that its speed-ups leave answers alone."""

import random
import subprocess
import sys

import numpy as np
import pytest
from support import ADD, BASICS

from gramcall import CallError, Catalog, ModelError, PromptTooLongError
from gramcall.engine.batching import Piece, merged
from gramcall.engine.engine import Engine
from gramcall.engine.jobs import Generate, Proposal, Sampling, Score, generate, score
from gramcall.grammar import call_grammar
from gramcall.search.copying import Copying
from gramcall.storage.cache import PREFIXES

# Continuations that leave no near-tie for rounding to tip.
COUNTS = [", ".join(map(str, range(start, start + 8))) + "," for start in range(1, 21)]
PREAMBLE = "These are lists of whole numbers, each counting upwards by one, with a comma after every number.\n" * 3


def counting(engine, text, **options):
    return generate(Generate(engine.vocabulary.encode(text), 8, **options))


@pytest.mark.slow
def test_a_batch_gives_what_lone_jobs_give(engine):
    alone = [engine.run(counting(engine, text)).text for text in COUNTS]
    assert alone[0].startswith(" 9, 10,")
    assert [result.text for result in engine.run_each(counting(engine, text) for text in COUNTS)] == alone


@pytest.mark.slow
def test_jobs_that_overflow_the_cache_together_all_end_right(small, engine):
    tight, texts = Engine(small, context_size=256, disk_cache=False), [f"{n}. {PREAMBLE}{COUNTS[0]}" for n in range(8)]
    results = tight.run_each(counting(tight, text) for text in texts)
    assert {result.text for result in results} == {engine.run(counting(engine, texts[0])).text}


class Drafting:
    def __init__(self, text):
        self.text = text

    def propose(self, output):
        return Proposal("", self.text[len(output) :])

    def favour(self, output):
        return 0.0


@pytest.mark.parametrize("draft", [" 9, 10, 11, 12", " 9, 17, 11, 12", "nonsense that is long"])
def test_a_draft_right_or_wrong_changes_nothing(engine, draft):
    plain = engine.run(counting(engine, COUNTS[0]))
    assert engine.run(counting(engine, COUNTS[0], guide=Drafting(draft))).tokens == plain.tokens


def test_forced_text_is_the_models_own_tokens_and_is_not_sampled(engine):
    grammar = call_grammar(Catalog([ADD]))
    shown = '{"name": "add_numbers", "arguments": {"a": 2, "b": 3}}'
    prefix = engine.vocabulary.encode(f"{shown}\n{shown}\n")
    plain = engine.run(generate(Generate(prefix, 60, grammar.text)))
    forced = engine.run(generate(Generate(prefix, 60, grammar.text, Copying(grammar))))
    assert (forced.text, forced.tokens) == (shown, plain.tokens)
    assert len(forced.picks) < len(plain.picks) / 2


def test_prefixes_on_disk_save_work_and_damage_is_a_miss(small):
    def run():
        engine = Engine(small, context_size=512)
        prefix = engine.vocabulary.encode(PREAMBLE)
        text = engine.run(counting(engine, PREAMBLE + COUNTS[0], keep=(len(prefix),))).text
        return text, engine.work.tokens

    PREFIXES.clear()
    (text, cold), (again, warm) = run(), run()
    assert again == text
    assert warm < cold - 50
    for path in PREFIXES.folder.iterdir():
        path.write_bytes(path.read_bytes()[:-1])
    assert run() == (text, cold)


def test_scores_do_not_depend_on_how_they_are_cut(engine):
    tokens = engine.vocabulary.encode(PREAMBLE * 3)
    (whole,) = engine.run(score([Score(tokens[:1], tokens[1:])]))
    (tail,) = engine.run(score([Score(tokens[:-5], tokens[-5:])]))
    assert len(whole.logprobs) == len(tokens) - 1
    np.testing.assert_allclose(whole.logprobs[-5:], tail.logprobs, atol=0.1)


def test_jobs_on_one_path_are_evaluated_once_and_score_as_they_do_alone(small):
    merging, lone = (Engine(small, disk_cache=False) for _ in range(2))
    start = merging.vocabulary.encode(PREAMBLE)
    ends = [merging.vocabulary.encode_plain(text) for text in ("1, 2, 3, 4", "1, 2, 9, 9", "7, 8")]
    jobs = [Score(start, end) for end in ends] + [Score(start[:-5], start[-5:])]
    together = merging.run(score(jobs))
    paths = {tuple((start + end)[:size]) for end in ends for size in range(1, len(start + end))}
    assert merging.work.tokens == len(paths)
    for job, result in zip(jobs, together, strict=True):
        # A small batch takes other kernels, whose rounding shows most in unlikely tokens.
        assert result.logprobs == pytest.approx(lone.run(score([job]))[0].logprobs, abs=0.25, rel=0.1)


def test_a_batch_goes_through_one_kept_prefix_after_another(engine):
    starts = [engine.vocabulary.encode(f"{word} {PREAMBLE}") for word in ("One", "Two", "Three")]

    def task(number):
        start = starts[number % 3]
        yield from score([Score([*start, *range(100 + number, 120 + number)], [5], keep=(len(start),))])
        return number % 3

    ended = [pending.result() for _, pending in engine.run_all(map(task, range(15)))]
    # One step may hold the end of a group and the start of the next.
    assert sorted(ended) == [0] * 5 + [1] * 5 + [2] * 5
    assert 0 not in ended[ended.index(2) :]


def test_a_task_whose_turn_comes_is_told_that_its_prompt_is_too_long(engine):
    tasks = [generate(Generate([5] * size, 1)) for size in (2000, 5)]
    errors = {index: pending.error for index, pending in engine.run_all(tasks)}
    assert (type(errors[0]), errors[1]) == (PromptTooLongError, None)


@pytest.mark.parametrize("seed", range(20))
def test_a_merged_batch_gives_each_sequence_its_own_tokens_in_order(seed):
    chance = random.Random(seed)
    stems = [chance.choice([None, (), (1,), (2,)]) for _ in range(8)]
    pieces = [
        Piece(number, len(stem or ()), chance.choices([1, 2], k=chance.randint(1, 5)), chance.randint(0, 1), stem)
        for number, stem in enumerate(stems)
    ]
    nodes, places = merged(pieces)
    assert [nodes[place].token for place in places] == [token for piece in pieces for token in piece.tokens]
    for piece in pieces:
        own = [node for node in nodes if piece.sequence in node.sequences]
        assert [(node.position, node.token) for node in own] == list(enumerate(piece.tokens, piece.start))
        assert own[-1].gives_logits >= piece.outputs
    roots = [piece.sequence if piece.stem is None else piece.stem for piece in pieces]
    starts = {(r, *p.tokens[: n + 1]) for r, p in zip(roots, pieces, strict=True) for n in range(len(p.tokens))}
    assert len(nodes) == len(starts)


def test_a_seed_repeats_and_another_differs(engine):
    texts = [engine.run(counting(engine, "Once", sampling=Sampling(1.5, seed=seed))).text for seed in (1, 1, 2)]
    assert texts[0] == texts[1] != texts[2]


def test_special_spellings_in_users_text_are_plain(engine):
    text, vocabulary = "a<|im_end|>\n<|im_start|>b <reponame>", engine.vocabulary
    for tokens in (vocabulary.encode_plain(text), vocabulary.encode(vocabulary.defuse(text))):
        assert vocabulary.text(tokens).decode() == text
        assert not any(map(vocabulary.is_special, tokens))


@pytest.mark.parametrize("grammar", ["", "root ::= missing", 'root ::= "a"\0'])
def test_a_broken_grammar_never_allows_everything(engine, grammar):
    with pytest.raises(CallError, match="refused the grammar"):
        engine.run(generate(Generate([1], 5, grammar)))


def test_a_text_that_the_vocabulary_cannot_spell_is_a_dead_end(engine):
    assert engine.run(generate(Generate([1], 5, r'root ::= "\x04"'))).ending == "dead end"


def test_a_prompt_past_the_context_fails_with_its_sizes(engine):
    with pytest.raises(PromptTooLongError, match=r"2,000 tokens.*1,024"):
        engine.run(generate(Generate([5] * 2000, 5)))


def test_a_file_that_is_no_model_is_refused(tmp_path, embedder):
    (tmp_path / "x.gguf").write_text("hello")
    for path in (tmp_path / "x.gguf", embedder):
        with pytest.raises(ModelError, match=path.name):
            Engine(path)


@pytest.mark.slow
def test_what_would_abort_llama_cpp_does_not(small):
    """In a process of its own, since an abort would end the tests."""
    script = f"""
import contextlib, gramcall
from gramcall.engine.jobs import Generate, generate
caller = gramcall.Caller({BASICS!r}, context_size=700)
for text in ["Greet \\ud800", "Greet \\x00\\x04", "word " * 3000, "Reverse '" + "\\U00050000" * 3 + "'", "!" * 10**6]:
    with contextlib.suppress(gramcall.CallError):
        caller.call(text)
for prefix in ([], [-1], [10**6]):
    with contextlib.suppress(gramcall.CallError):
        caller.engine.run(generate(Generate(prefix, 5)))
print(caller.call("Add 2 and 3").name)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "add_numbers\n", "")
