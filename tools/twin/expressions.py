"""Makes expressions, and the play that evaluates them."""

import re
from dataclasses import dataclass, field
from random import Random

from .forms import EXOTIC, FORMS, FORMS_BY_SORT, LAZY, STATEMENTS, VALUES
from .task import Json


@dataclass
class Expression:
    """A form with its slots filled, by literals or by variables."""

    number: int
    rng: Random
    form: str
    awkward: bool  # Awkward values, and values of the wrong sort, may fill the slots.
    variables: Json = field(default_factory=dict)
    text: str = ""

    def fill(self, form: str, depth: int = 0) -> str:
        return re.sub(r"<([a-z]+)>", lambda slot: self.slot(slot[1], depth), form)

    def slot(self, sort: str, depth: int) -> str:
        rng = self.rng
        if self.awkward and sort != "int" and rng.random() < 0.1:
            return rng.choice(EXOTIC)
        if sort == "any" or (self.awkward and sort != "int" and rng.random() < 0.1):
            sort = rng.choice(["str", "str", "num", "flag", "strs", "nums", "nested", "rows", "dict", "dict"])
        if sort in FORMS and depth == 0 and rng.random() < 0.2:
            return f"({self.fill(rng.choice(FORMS_BY_SORT[sort]), depth + 1)})"
        value = rng.choice(VALUES[sort][self.awkward and rng.random() < 0.6])
        literal = repr(value)
        if "\\" not in literal and rng.random() < 0.5:
            return f"({literal})" if isinstance(value, int | float) else literal
        name = f"x{self.number}_{len(self.variables)}"
        self.variables[name] = value
        return name

    def __str__(self) -> str:
        """Gives the template, with each variable's value between « and »."""
        return re.sub(r"x\d+_\d+", lambda name: f"«{self.variables[name[0]]!r}»", self.text)


def make_expression(seed: int, number: int, forms: list[str]) -> Expression:
    rng = Random(f"{seed} {number}")
    expression = Expression(number, rng, rng.choice(forms), awkward=number % 2 == 1)
    text = expression.fill(expression.form)
    expression.text = rng.choice(["", "", "", "text: "]) + (text if expression.form in STATEMENTS else "{{ " + text + " }}")
    return expression


def expression_play(expressions: list[Expression]) -> Json:
    variables = {name: value for e in expressions for name, value in {**e.variables, f"v{e.number}": e.text}.items()}
    return {"vars": {**LAZY, **variables}, "tasks": []}
