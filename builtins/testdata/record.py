"""Rewrites each *.txt beside this file with what the reference makes of its expressions.

A line is an expression, which sees the variables of vars.yml. The indented line after it is
its value, "undefined" or "fails". It also lists the reference's builtins in names.tsv.
Run this with the reference's Python.
"""
import os
import pathlib
import time

from ansible.errors import AnsibleError, AnsibleUndefinedVariable
from ansible.module_utils._internal._datatag import AnsibleTagHelper
from ansible.parsing.dataloader import DataLoader
from ansible.plugins import loader as plugins
from ansible.template import Templar, trust_as_template
from jinja2.defaults import DEFAULT_FILTERS, DEFAULT_TESTS

FOLDER = pathlib.Path(__file__).parent


def native(value: object) -> object:
    if isinstance(value, dict):
        return {native(key): native(member) for key, member in value.items()}
    if isinstance(value, (list, tuple)):
        return [native(item) for item in value]
    return AnsibleTagHelper.as_native_type(value)


def outcome(expression: str) -> str:
    loader = DataLoader()
    variables = loader.load_from_file(str(FOLDER / "vars.yml"), trusted_as_template=True)
    try:
        return repr(native(Templar(loader, variables).template(trust_as_template("{{ " + expression + " }}"))))
    except AnsibleUndefinedVariable:
        return "undefined"
    except AnsibleError:
        return "fails"


os.environ["TZ"] = "UTC"
time.tzset()
plugins.init_plugin_loader()
for path in sorted(FOLDER.glob("*.txt")):
    expressions = [line for line in path.read_text().split("\n") if line and not line.startswith("\t")]
    path.write_text("".join(f"{line}\n\t{outcome(line)}\n" for line in expressions))
with (FOLDER / "names.tsv").open("w") as names:
    for kind, jinja in [("filter", DEFAULT_FILTERS), ("test", DEFAULT_TESTS), ("lookup", {})]:
        own = {plugin.ansible_name.split(".")[-1] for plugin in getattr(plugins, kind + "_loader").all()}
        print(kind, " ".join(sorted(own | set(jinja))), sep="\t", file=names)
