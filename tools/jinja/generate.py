"""Makes random templates over the variables in runtime/template/testdata/vars.yml.

Expressions are built by type, so that most of them have a value. Now and then an
operand is of any type, and brackets are left out, to reach errors and precedence.
"""

import random
import re

# In a form, $x stands for an expression of the kind x.
FORMS = {
    "i": """$i + $i ; $i - $i ; $i * $i ; $i // $i ; $i % $i ; $i ** $k ; -$i ; +$i ; $s | length ; $l | length ; $d | length
        $s.count($c) ; $s.find($c) ; $s.rfind($c, $k) ; $s.find($c, $k, $k) ; $s.index($c) ; $s.count($c, $k) ; $n | sum ; $n | max
        $n[$k] ; $n | first ; $n | last ; $f | int ; $s | int ; $i | abs ; $b + $i ; $i.bit_length()""",
    "f": """$f + $i ; $f - $f ; $f * $f ; $i / $i ; $f / $i ; $f // $f ; $f % $f ; $i % $f ; $f ** $k ; $i | abs ** 0.3 ; -$f
        $i | float ; $f | round($k) ; $f | abs""",
    "s": """$s + $s ; $a ~ $a ; $a ~ $a ~ $a ; $s * $k ; $s[$k] ; $s[$k:] ; $s[:$k] ; $s[$k:$k:$k] ; $s[::-1] ; $s.upper() ; $s.lower()
        $s.title() ; $s.capitalize() ; $s.swapcase() ; $s.casefold() ; $s.strip() ; $s.lstrip($c) ; $s.rstrip($c) ; $s.strip($c)
        $s.replace($c, $c) ; $s.replace($c, $s, $k) ; $s.removeprefix($c) ; $s.removesuffix($c) ; $s.center($w) ; $s.center($w, '*')
        $s.ljust($w, '.') ; $s.rjust($w) ; $s.zfill($w) ; $s.expandtabs($k) ; $c.join($t) ; $t | join($c) ; $l | join($c) ; $a | string
        $t[$k] ; $s | trim ; $s | upper ; $s | title ; $l | to_json ; '$P' % $i ; '$P' % $f ; '$P' % ($a,) ; '%s-%r' % ($a, $a)
        '$F'.format($i) ; '$F'.format($f) ; '$F'.format($s) ; '$F'.format($a) ; '{1}{0!r}'.format($a, $a) ; '$P' | format($i)""",
    "b": """$i < $i ; $i >= $f ; $s <= $s ; $l > $l ; $a == $a ; $a != $a ; $i < $i <= $i ; $c in $s ; $a in $l ; $a not in $l ; $c in $d
        not $a ; $b and $b ; $b or $b ; $a is defined ; $a is none ; $a is string ; $a is number ; $a is mapping ; $a is sequence
        $a is iterable ; $i is odd ; $i is not divisibleby 3 ; $a is truthy ; $s.startswith($c) ; $s.endswith(($c, $c)) ; $s.startswith($c, $k)
        $s.endswith($c, $k, $k) ; $s.isdigit() ; $s.isalpha() ; $s.isalnum() ; $s.islower() ; $s.isupper() ; $s.istitle() ; $s.isspace()
        $s.isidentifier() ; $s.isascii() ; $s.isprintable() ; $s.isnumeric() ; $s.isdecimal()""",
    "n": "[$i, $i] ; $n + $n ; $n[$k:] ; $n * $k ; $n | sort ; range($k, $w) | list ; range($w, $k, $k) | list ; $n | select('odd') ; $n | reverse",
    "t": """[$s, $s] ; $s.split() ; $s.split($c) ; $s.split($c, $k) ; $s.rsplit($c, $k) ; $s.rsplit(none, $k) ; $s.split(maxsplit=$k)
        $s.splitlines() ; $s.splitlines(true) ; $s.partition($c) ; $s.rpartition($c) ; $s | list ; $l | map('string') ; $t | sort ; $t[::$k]""",
    "l": "$n ; $t ; [$a, $a, $a] ; ($a, $a) ; $l + $l ; $l[$k:$k] ; $d.keys() ; $d.values() ; $d.items() ; $l | list ; $l | select",
    "d": "{$c: $a, $c: $a} ; {$i: $a} ; dict(a=$a, z=$a) ; dict($d, b=$a) ; $d.copy()",
    "a": "$i ; $f ; $s ; $b ; $l ; $d ; $d[$c] ; $d.a ; $d.get($c) ; $d.get($c, $a) ; $l[$k] ; $a and $a ; $a or $a ; $a | default($a) ; $a | default($a, true)",
}

LEAVES = {
    "i": "n ; zero ; neg ; big ; lazy ; d.a ; 1 ; 2 ; 10 ; 255 ; 1234567 ; 9223372036854775807 ; 4611686018427387904",
    "f": "f ; 0.1 ; 0.0 ; 1.0 ; 2.675 ; 1e16 ; 1e-7 ; 123456.789 ; 1e308",
    "s": "word ; csv ; padded ; accents ; lines ; digits ; empty ; unsafe ; 'a' ; \"it's\" ; '-12' ; 'x_1 yZ' ; 'ÉCOLE' ; users[0].name",
    "b": "true ; false ; yes_",
    "n": "l ; nested[0] ; lazy_dict.list ; []",
    "t": "words ; users[2].groups ; []",
    "l": "l ; words ; mixed ; nested ; lazy_list ; [] ; ()",
    "d": "d ; users[1] ; lazy_dict ; {}",
    "a": "nothing ; none ; missing ; n ; word ; f ; true ; l ; d ; empty ; zero ; d.nope",
    "k": "0 ; 1 ; 2 ; 3 ; 20 ; (-1) ; (-2)",
    "w": "0 ; 5 ; 12 ; 15",
    "c": "'a' ; 'b' ; 'l' ; 'o' ; ',' ; ' ' ; '' ; 'é' ; 'lo' ; 'e\\t'",
}

TEMPLATES = [
    *["{{ $i }}", "{{ $f }}", "{{ $s }}", "{{ $s }}", "{{ $b }}", "{{ $l }}", "{{ $t }}", "{{ $d }}", "{{ $a }}"] * 2,
    "<{{ $a }}>",
    "{{ $a }}{{ $a }}",
    "{% if $a %}{{ $a }}{% elif $b %}b{% endif %}",
    "{% for x in $l if $b or x %}{{ loop.index }}{{ x }}{% else %}-{% endfor %}",
    "{% set n = $i %}{% set word = $s %}{{ $s }}",
]


def choices(text: str) -> list[str]:
    return [choice.strip() for choice in re.split(r" ; |\n", text)]


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def template(self) -> str:
        if self.random.random() < 0.06:
            return self.layout()
        return self.fill(self.random.choice(TEMPLATES), self.random.randint(1, 3))

    def fill(self, form: str, depth: int) -> str:
        return re.sub(r"\$(\w)", lambda hole: self.expression(hole[1], depth), form)

    def pick(self, *alternatives: str) -> str:
        """Joins one choice from each list of alternatives."""
        return "".join(self.random.choice(each.split("|")) for each in alternatives)

    def expression(self, kind: str, depth: int) -> str:
        if kind == "P":
            return self.pick("%", "|||-|+| |0|#|+0|#0", "||8|12", "||.0|.3", "d|d|s|r|x|X|o|e|f|f|g|G")
        if kind == "F":
            return self.pick("{:", "|||<|>|^|*^|0>|=", "||||+| ", "|||||#", "||||0", "||9|14", "||||,|_", "|||.0|.2|.10", "||||d|s|x|b|e|f|g|%", "}")
        roll = self.random.random()
        if roll < 0.03 and kind in FORMS:
            kind = "a"
        if depth == 0 or roll > 0.85 or kind not in FORMS:
            return self.random.choice(choices(LEAVES[kind]))
        form = f"${kind} if $a else ${kind}" if roll > 0.81 else self.random.choice(choices(FORMS[kind]))
        text = self.fill(form, depth - 1)
        # Without brackets, a repetition or a power could take a huge operand.
        return text if self.random.random() < 0.2 and "*" not in text else f"({text})"

    def layout(self) -> str:
        """Makes text and tags with every kind of whitespace control."""

        def tag(start: str, body: str, end: str) -> str:
            return self.pick("||a| |  |\n|\n |a \n\t|\n\n", start, "||-|+", f" {body} ", "||-" if end == "}}" else "||-|+", end)

        header = self.pick("||#jinja2:lstrip_blocks:True\n|#jinja2:trim_blocks:False\n|#jinja2:trim_blocks:False,lstrip_blocks:True\n")
        inner = self.random.choice([tag("{{", "n", "}}"), tag("{#", "c", "#}"), tag("{%", "raw", "%}") + tag("{%", "endraw", "%}")])
        return header + tag("{%", "if n", "%}") + inner + tag("{%", "endif", "%}") + self.pick("|\n|\n\n| b\n|\r\n")
