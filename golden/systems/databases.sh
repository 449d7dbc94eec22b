# Shell functions for the cases of both databases, which set module_prefix.

# steps FILE [OPTION...]: runs each line of the file as a task, and prints its result. A line is
#   [check] [quiet] MODULE {ARGUMENTS} [; TASK KEYWORDS]     with the module's name after the prefix
#   sh COMMAND
steps() {
  awk -v prefix="$module_prefix" 'BEGIN { print "- hosts: localhost\n  gather_facts: false\n  ignore_errors: true\n  tasks:" }
    /^(#|$)/ { next }
    $1 == "sh" { printf "  - name: \"%d\"\n    raw: |-\n      %s\n", NR, substr($0, 4); next }
    { keywords = ""
      if (sub(/^check /, "")) keywords = ", check_mode: true"
      if (sub(/^quiet /, "")) keywords = keywords ", no_log: true"
      sub(/} ; /, "}, ")
      printf "  - {name: %d %s, %s%s: %s%s}\n", NR, $1, prefix, $1, substr($0, length($1) + 2), keywords }' "$1" >"$1.yml"
  ANSIBLE_PIPELINING=1 ansible-playbook -v -e ansible_python_interpreter=/usr/bin/python3 "$1.yml" "${@:2}" 2>/dev/null |
    sed -E '/^(No config|PLAY|\.\.\.ignoring)/d; s/ \*+$/ ***/; s/"execution_time_ms": [^]]*], //; s/"stdout_lines": .*/.../; s/"stderr_lines": \[[^]]*], //'
}

# crossed FILE UNDO: has each engine converge, and the other then find nothing to do. It prints only the outcomes.
crossed() {
  outcomes() { "$@" | grep -oE '^(ok|changed|fatal|skipping)' | xargs; }
  local first second
  for first in in_python ''; do
    second=in_python
    [[ -z $first ]] || second=
    outcomes $first steps "$1"
    outcomes $second steps "$1" --check --diff
    outcomes $second steps "$1"
    outcomes $second steps "$2"
  done
}
