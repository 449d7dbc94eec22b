"""Prints dumps.jsonl: seeded values with what the reference's to_yaml makes of them.

Run it with the reference's Python. An argument sets the number of rows.
"""
import json
import random
import sys

from ansible.plugins.filter.core import to_yaml

WORDS = ["a", "word", "a-much-longer-word-than-most", " ", " ", " ", "  ", "\n", "\n", ":", ": ", "#", "-", "?", ",",
         "'", '"', "\\", "\t", "é", "😀", "\x85", "\u2028", "\r", "\xa0", "[", "*", "---", "yes", "~", "=", "1", "0",
         ".", "e+3", "0x", "_", "2020-01-02", " 3:04:05", "y", "N", "<<"]
CHOICES = {"indent": [2, 4, 7], "width": [20, 80, -1], "default_flow_style": [None, True, False],
           "default_style": [None] * 6 + ["'", '"', "|", ">"], "sort_keys": [True, False],
           "explicit_start": [True, False], "explicit_end": [True, False, False]}
rng = random.Random(1)


def text() -> str:
    words = WORDS[:rng.choice([7, 9, 17, len(WORDS)])] if rng.random() < 0.6 else WORDS[24:]
    return "".join(rng.choices(words, k=rng.choice([0, 1, 1, 2, 3, 8, 25])))


def data(depth: int) -> object:
    kind = rng.randrange(6 if depth else 3)
    if kind == 0:
        return rng.choice([None, True, -3, 1.5, 1e17, 1e-7, 10 ** 20])
    if kind < 3:
        return text()
    if kind == 3:
        return [data(depth - 1) for _ in range(rng.randrange(4))]
    return {text(): data(depth - 1) for _ in range(rng.randrange(4))}


for _ in range(int(sys.argv[1]) if sys.argv[1:] else 250):
    value, options = data(3), {name: rng.choice(values) for name, values in CHOICES.items()}
    print(json.dumps({"value": value, "options": options, "want": to_yaml(value, **options)}))
