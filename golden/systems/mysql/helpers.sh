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

module_prefix=community.mysql.mysql_
. "$(dirname "$PLAYC_BOOTED")/../golden/systems/databases.sh"
