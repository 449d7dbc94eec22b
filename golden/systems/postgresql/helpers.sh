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

module_prefix=community.postgresql.postgresql_
. "$(dirname "$PLAYC_BOOTED")/../golden/systems/databases.sh"
