# mysql_up [oracle] [OPTION...]: starts a new server, Debian's MariaDB or the MySQL from .ci/setup/databases.
# root needs no password, and ~/.my.cnf names the socket.
mysql_up() {
  local options=(--no-defaults --user=mysql --datadir=/srv/data --socket=/run/mysqld/mysqld.sock --server-id=1 --log-bin=log --innodb-buffer-pool-size=16M)
  install -d -o mysql /run/mysqld /srv/data
  rm -f /run/mysqld/*
  if [[ ${1:-} == oracle ]]; then
    shift
    PATH=${MYSQL_PREFIX:-/opt/playc-mysql/8.4}/bin:$PATH
    mysqld "${options[@]}" --innodb-redo-log-capacity=8M --initialize-insecure 2>/srv/log
    mysqld "${options[@]}" --innodb-redo-log-capacity=8M --loose-mysql-native-password=ON --mysqlx=OFF "$@" 2>/srv/log >&2 &
  else
    mariadb-install-db --no-defaults --user=mysql --datadir=/srv/data --skip-test-db --skip-name-resolve --auth-root-authentication-method=normal --innodb-log-file-size=4M >/srv/log
    mariadbd "${options[@]}" --innodb-log-file-size=4M --plugin-load-add=auth_ed25519 "$@" 2>/srv/log >&2 &
  fi
  printf '[client]\nsocket = /run/mysqld/mysqld.sock\n' >/root/.my.cnf
  until mysql -e '' 2>/dev/null; do
    kill -0 $! || return
    sleep 0.1
  done
}

# steps FILE [OPTION...]: runs each line of the file as a task, and prints its result. A line is
#   [check] [quiet] MODULE {ARGUMENTS} [; TASK KEYWORDS]     with the module's name after mysql_
#   sh COMMAND
steps() {
  awk -v prefix=community.mysql.mysql_ 'BEGIN { print "- hosts: localhost\n  gather_facts: false\n  ignore_errors: true\n  tasks:" }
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
