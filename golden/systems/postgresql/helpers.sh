# postgres_up [RELEASE [PORT]]: starts a new server, Debian's or one from .ci/setup/databases. Its socket trusts everyone.
postgres_up() {
  local bin=/opt/playc-postgresql/${1:-}/bin port=${2:-5432}
  [[ -d $bin ]] || bin=$(echo /usr/lib/postgresql/*/bin)
  install -d -o postgres /run/postgresql "/srv/$port" /srv/space
  rm -f "/run/postgresql/.s.PGSQL.$port"*
  runuser -u postgres -- "$bin/initdb" --no-sync --locale=C -E UTF8 --auth-local=trust --auth-host=scram-sha-256 "/srv/$port" >/dev/null
  printf '%s\n' "port = $port" 'fsync = off' 'wal_level = logical' "unix_socket_directories = '/run/postgresql'" "timezone = 'UTC'" >>"/srv/$port/postgresql.conf"
  runuser -u postgres -- "$bin/pg_ctl" -s -D "/srv/$port" -l "/srv/$port/log" start
}

# steps FILE [OPTION...]: runs each line of the file as a task, and prints its result. A line is
#   [check] [quiet] MODULE {ARGUMENTS} [; TASK KEYWORDS]     with the module's name after postgresql_
#   sh COMMAND
steps() {
  awk -v prefix=community.postgresql.postgresql_ 'BEGIN { print "- hosts: localhost\n  gather_facts: false\n  ignore_errors: true\n  tasks:" }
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
