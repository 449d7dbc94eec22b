"""Prints matches.jsonl: seeded patterns and texts with what Python's re makes of them.

Run it with the reference's Python. An argument sets the number of rows.
"""
import json
import random
import re
import sys
import warnings

ATOMS = ["a", "b", "B", "é", ".", " ", "-", r"\d", r"\w", r"\W", r"\s", r"\S", r"\b", r"\B", "^", "$", r"\A", r"\Z",
         "[ab]", "[^a]", "[]a-]", r"[\w-]", r"[^\s\d]", r"[\D1]", "[A-Z]", "[[:a:]]", r"\1", r"\n", r"\x41", r"\141", "{", "{a}",
         r"\.", "|", "|", "(?<=a)", "(?<!b)", "(?P=n)", "(?#c)", "#", r"\e", ")", "[", "\udce9", "😀", r"[a\-z]", r"[\^b]"]
GROUPS = ["(%s)", "(%s)", "(?:%s)", "(?P<n>%s)", "(?=%s)", "(?!%s)", "(?>%s)", "(?i:%s)", "(?s:%s)", "(a)?(?(1)%s|b)"]
REPEATS = [""] * 12 + ["*", "+", "?", "*?", "+?", "{2}", "{,2}", "{1,}", "++"]
TEMPLATES = ["", "-", r"<\g<0>>", r"\1", r"\g<n>\n", r"\.\\", r"\0\101$1", r"\q"]
rng = random.Random(1)
warnings.simplefilter("ignore")


def pattern(depth: int) -> str:
    def part() -> str:
        grouped = depth and rng.random() < 0.3
        return (rng.choice(GROUPS) % pattern(depth - 1) if grouped else rng.choice(ATOMS)) + rng.choice(REPEATS)
    return "".join(part() for _ in range(rng.randint(1, 3)))


for _ in range(int(sys.argv[1]) if sys.argv[1:] else 600):
    source = rng.choice([""] * 6 + ["(?i)", "(?m)", "(?sx)", "(?a)"]) + pattern(2)
    text, template = "".join(rng.choices("aaabbAB1 \n-é.\udce9😀", k=rng.randrange(9))), rng.choice(TEMPLATES)
    try:
        compiled = re.compile(source)
        want = [[[m[0], *m.groups("")] for m in compiled.finditer(text)], bool(compiled.match(text)),
                bool(compiled.fullmatch(text)), compiled.sub(template, text)]
    except (re.error, IndexError):
        want = None
    print(json.dumps([source, text, template, want]))
