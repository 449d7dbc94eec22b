"""Records what the reference makes of templates, for the tests of runtime/template.

Run it with the reference's Python, from the root of the repository:

    python tools/jinja/record.py written > runtime/template/testdata/written.tsv
    python tools/jinja/record.py generated SEED COUNT > runtime/template/testdata/generated.tsv

`written` reads testdata/written.txt, one template a line, in which ⏎ is a newline. Each
line of output is a template as JSON, a tab, and the value's repr, !undefined or !error.
"""

import json
import os
import pathlib
import re
import sys
from collections.abc import Iterable

os.environ["ANSIBLE_JINJA2_EXTENSIONS"] = "jinja2.ext.do,jinja2.ext.loopcontrols"
os.environ["ANSIBLE_DEPRECATION_WARNINGS"] = "false"
sys.dont_write_bytecode = True

from ansible.errors import (
    AnsibleError,
    AnsibleUndefinedVariable,
    AnsibleValueOmittedError,
)
from ansible.parsing.dataloader import DataLoader
from ansible.plugins.loader import init_plugin_loader
from ansible.template import Templar, trust_as_template
from generate import Generator

TESTDATA = pathlib.Path("runtime/template/testdata")

# What Python shows of its own insides, and complex numbers, which playc refuses.
NOT_COMPARABLE = re.compile(r" at 0X?x?[0-9a-fA-F]+|\dj\b|_Ansible", re.IGNORECASE)


def outcome(templar: Templar, template: str) -> str:
    try:
        return repr(templar.template(trust_as_template(template)))
    except AnsibleValueOmittedError:
        return "<<Omit>>"
    except AnsibleUndefinedVariable:
        return "!undefined"
    except AnsibleError:
        return "!error"


def templates(arguments: list[str]) -> Iterable[str]:
    match arguments:
        case ["written"]:
            return (line.replace("⏎", "\n") for line in (TESTDATA / "written.txt").read_text().splitlines())
        case ["generated", seed, count]:
            generator = Generator(int(seed))
            return dict.fromkeys(generator.template() for _ in range(int(count)))
    sys.exit(__doc__)


def main() -> None:
    init_plugin_loader()
    loader = DataLoader()
    variables = loader.load_from_file(str(TESTDATA.resolve() / "vars.yml"), trusted_as_template=True)
    loader.set_basedir(str(TESTDATA.resolve() / "templates"))
    templar = Templar(loader, variables)
    for template in templates(sys.argv[1:]):
        result = outcome(templar, template)
        if not NOT_COMPARABLE.search(result):
            print(json.dumps(template, ensure_ascii=False), result, sep="\t")


if __name__ == "__main__":
    main()
