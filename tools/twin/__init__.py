"""Differential testing: gives the same generated work to the reference and to an engine. Run it as root, from the top folder.

  python3 -m tools.twin modules --engine BIN [--seed N] [--count N] [MODULE...]   tasks, their results and their files
  python3 -m tools.twin jinja   --engine BIN [--seed N] [--count N] [WORD...]     expressions (those that hold a WORD)

Each side runs its playbook in a sandbox of its own. Case N of a seed is the same whatever the count, so `--only N,M`
repeats it. The reference needs about 0.4 s for a task. `--screen` puts the engine's Python bridge in its place, which is
much quicker but keeps some of the engine's own controller side: confirm what that finds with --only.
Differences are grouped, worst kind first, and the smallest case of each group is shown. Those that docs/differences.md
lists are counted apart. The exit code is 1 if there is any other.
"""
