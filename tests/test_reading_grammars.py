"""A user's GBNF file is read as llama.cpp reads it, or refused with its cause. Raise FUZZ_ROUNDS for a long run."""

import json
import os
import random
import subprocess
import sys

import pytest
from random_schemas import random_object
from scripted import load_vocabulary, write_vocabulary
from support import ROOT
from templates import TEMPLATES

from gramcall import Catalog, InputError, practice
from gramcall.candidates import Candidates
from gramcall.conversation import Request
from gramcall.dialects import dialect_for
from gramcall.dialects.prompts import DECLINE
from gramcall.grammar import Walker, call_grammar, request_grammar
from gramcall.grammar.reading import read_grammar

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 600))


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "g.gbnf").write_bytes(text.encode())
        return read_grammar(tmp_path / "g.gbnf")

    return read


def chain(length, body):
    return (
        "root ::= r0\n"
        + "".join(f"r{n} ::= {body.format(f'r{n + 1}')}\n" for n in range(length))
        + f'r{length} ::= "z"'
    )


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ('a ::= "open', "unclosed quote"),
        ("a ::= [a-z", "cannot read"),
        (r'a ::= "\q"', "unknown escape"),
        (r'a ::= "\U00110000"', "an escape names no character"),
        ('a ::= "\0"', "cannot read"),
        ('a ::= "x" # \0', "cannot read"),
        ("a ::= <[7]>", "a token"),
        ("a ::= !<think>", "a token"),
        ('my_rule ::= "x"', "cannot read '_rule"),
        ('"x"', "expected a rule"),
        ('| "x"', "expected a rule"),
        ('root ::= "x"', "the rule root is defined twice"),
        ("a ::= absent", "the rule absent is not defined"),
        ('a ::= "x")', r"unexpected '\)'"),
        ('a ::= ("x"', "the file ends inside a rule"),
        ('a ::= ("x" ::= "y")', "a bracket is not closed"),
        ("a ::= *", r"\* repeats nothing"),
        ('a ::= ""+', r"\+ repeats nothing"),
        ('a ::= "x"{3,2}', "must count upwards"),
        ('a ::= "x"{0,2001}', "to at most 2000"),
        ('a ::= ("x"{0,50}){50}', "multiply"),
        ("a ::= " + "(" * 65 + '"x"' + ")" * 65, "nested more than 64 deep"),
    ],
    ids=range(22),
)
def test_a_broken_file_is_refused_with_its_line_and_cause(read, rule, cause):
    with pytest.raises(InputError, match=rf"g\.gbnf, line 3: .*{cause}"):
        read(f'# A comment.\nroot ::= "r"\n{rule}')


@pytest.mark.parametrize("text", ["", "# Only this.", 'call ::= "x"'])
def test_a_file_needs_a_root(read, text):
    with pytest.raises(InputError, match=r"g\.gbnf: has no rule called root"):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        'root ::= root "x" | "y"',
        'root ::= a\na ::= root "x"',
        'root ::= a root "x" | "y"\na ::= b\nb ::= "z" | ""',
        'root ::= "z"? (root | "y") "x"',
        'root ::= "z"{0,3} root',
        'root ::= "x" a*\na ::= b\nb ::= "y"?',
        'root ::= "x"\nunused ::= unused "x"',
        'root ::= "x" # llama.cpp ends a line here too:\ra ::= b a "x"\rb ::= c\rc ::= ""',
    ],
)
def test_left_recursion_is_refused_however_it_hides(read, text):
    with pytest.raises(InputError, match="can come back to itself without reading a character"):
        read(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (chain(40, '{0} "x" | "y"? {0}'), "r\\d+ can begin in more than"),
        (chain(300, '{0} "x"'), "r\\d+ begins with a chain"),
    ],
    ids=["wide", "deep"],
)
def test_rules_that_llama_cpp_could_not_open_are_refused(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_what_gbnf_allows_is_read(read, byte_engine, line_end):
    lines = [
        "root ::=",
        "  ( # why",
        '  "a#" |',
        r"  [^\]a-y] ) tail{1,2} |",
        '  "\\x41\\u00e9" .',
        'tail ::= "-" tail | "!"',
    ]
    grammar = read(line_end.join(lines))
    for text, is_in in {"a#!": True, "z--!!": True, "Aé\n": True, "b!": False, "]!": False, "a#!!!": False}.items():
        assert byte_engine.accepts_text(grammar, text) == Walker(grammar).after(text).is_complete == is_in, text


def test_whatever_is_accepted_neither_aborts_nor_hangs_llama_cpp():
    command = [sys.executable, ROOT / "tests/fuzzed_grammars.py", str(ROUNDS)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120 + ROUNDS / 10)
    accepted = done.stdout.splitlines()
    assert done.returncode == 0, (accepted[-1:], done.stderr[-600:])
    assert len(accepted) > ROUNDS / 10


def check_reads_back(read, byte_engine, grammar, chance):
    again = read(grammar.text)
    assert (again.text.rstrip(), again.alternatives) == (grammar.text.rstrip(), grammar.alternatives)
    for text in filter(None, (byte_engine.walk(grammar, chance, 300) for _ in range(2))):
        assert Walker(again).after(text).is_complete, text


@pytest.mark.parametrize("seed", range(20))
def test_our_grammar_of_any_schema_reads_back(read, byte_engine, seed):
    schema, value = random_object(chance := random.Random(seed))
    catalog, candidates = Catalog([{"name": "f", "parameters": schema}]), Candidates(Request(json.dumps(value)))
    for grammar in (call_grammar(catalog), request_grammar(list(catalog), candidates, decline=DECLINE)):
        check_reads_back(read, byte_engine, grammar, chance)


@pytest.mark.parametrize("dialect", TEMPLATES)
def test_our_grammar_in_each_dialect_reads_back(read, byte_engine, tmp_path, dialect):
    form = dialect_for(load_vocabulary(write_vocabulary(tmp_path / "m.gguf", TEMPLATES[dialect]))).form
    given = practice.read_practice((chance := random.Random(dialect)).choice(practice.FILES))
    for decline in (DECLINE, None):
        candidates = Candidates(chance.choice(given.exercises).request)
        check_reads_back(read, byte_engine, request_grammar(list(given.catalog), candidates, form, decline), chance)


@pytest.mark.slow
def test_our_largest_grammars_read_back(read, byte_engine):
    properties = {f"p{n}": {"type": "string", "maxLength": 2500 + n % 2} for n in range(400)}
    catalog = Catalog([{"name": "f", "parameters": {"type": "object", "properties": properties}}])
    candidates = Candidates(Request(" ".join(f"w{n}" for n in range(1500))))
    for grammar in (call_grammar(catalog), request_grammar(list(catalog), candidates, decline=DECLINE)):
        assert byte_engine.accepts(read(grammar.text), {"name": "f", "arguments": {"p7": "w8 w9"}})
