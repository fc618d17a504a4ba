"""Gives llama.cpp each random grammar that `read_grammar` accepts: python fuzzed_grammars.py ROUNDS

It runs as a process of its own, since a fault would abort or hang it. The last line printed is then the cause.
"""

import random
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
from byte_engine import END, ByteEngine

from gramcall import CallError, InputError
from gramcall.grammar import Walker
from gramcall.grammar.reading import read_grammar

NAMES = ["root", "a", "b", "c"]
LEAVES = ['"x"', '"xy"', '""', "[xy]", "[^x]", "[x-z-]", r'"\x41é"', r"[\]\\]", ".", *NAMES]
COUNTS = ["?", "*", "+", "{2}", "{0}", "{0,2}", "{1,}", "{ 1 , 3 }", "{50}"]
DAMAGE = [*'"[]()|{}\\#\n\r\0 ^-<!,', "::=", "<[7]>", "{2,1}", "\\U00110000", "# \ra ::= b a\n", "\r\n"]


def expression(chance, depth=2):
    if not depth or chance.random() < 0.3:
        item = chance.choice(LEAVES)
    else:
        parts = [expression(chance, depth - 1) for _ in range(chance.randint(1, 3))]
        item = f"({chance.choice([' ', ' ', ' | ']).join(parts)})"
    return item + chance.choice(COUNTS) if chance.random() < 0.2 else item


def random_grammar(chance):
    text = "".join(f"{name} ::= {chance.choice(LEAVES[:5])} {expression(chance)}\n" for name in NAMES)
    for _ in range(chance.choice([0, 1, 1, 2])):
        place = chance.randrange(len(text))
        text = text[:place] + chance.choice(DAMAGE) + text[place + chance.randint(0, 1) :]
    return text


def walk(judge, walker, chance):
    """Our walker and llama.cpp must read the file alike."""
    for _ in range(6):
        allowed = [byte for byte in np.flatnonzero(judge.allowed(np.arange(END))).tolist() if 0 < byte < 128]
        assert allowed == [byte for byte in range(1, 128) if walker.allows(chr(byte))]
        assert judge.complete == walker.is_complete
        if not allowed:
            return
        byte = chance.choice(allowed)
        assert judge.accept(byte)
        walker.feed(chr(byte))


def main(rounds):
    engine, path = ByteEngine(Path()), Path("fuzzed.gbnf")
    for seed in range(rounds):
        path.write_bytes((text := random_grammar(chance := random.Random(seed))).encode())
        try:
            grammar = read_grammar(path)
        except InputError:
            continue
        print(ascii(text), flush=True)
        judge = engine.load(grammar)
        with suppress(CallError):  # the walker's own refusal of too many readings at once
            walk(judge, Walker(grammar), chance)


if __name__ == "__main__":
    main(int(sys.argv[1]))
