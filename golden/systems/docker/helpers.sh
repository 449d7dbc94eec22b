# Each case has an engine of its own, beside a systemd in the sandbox. No image comes from outside.

# with_engine COMMAND...: runs a command or a function of the case while the engine is up.
with_engine() {
  export ANSIBLE_PIPELINING=1 ANSIBLE_INVENTORY=/srv/hosts
  echo localhost ansible_connection=local >/srv/hosts
  export -f $(compgen -A function)
  "$PLAYC_BOOTED" bash -c 'set -o pipefail; engine_up && "$@"' - "$@"
}

# await COMMAND...: waits until it succeeds.
await() {
  local deadline=$((SECONDS + 100))
  until "$@" &>/dev/null; do
    ((SECONDS < deadline)) || { echo "gave up on: $*" && tail /var/log/{dockerd,registry*}.log && return 1; }
    sleep 0.05
  done
}

# engine_up: starts dockerd with $ENGINE_OPTIONS, and makes the images tiny and other.
# PLAYC_TEST_ENGINE may name a folder into which the packages of another release were unpacked.
engine_up() {
  [[ -z ${PLAYC_TEST_ENGINE:-} ]] || PATH=$PLAYC_TEST_ENGINE/usr/sbin:$PLAYC_TEST_ENGINE/usr/bin:$PATH
  systemctl -q mask --runtime --now docker.socket docker.service containerd.service # or the first request could start a second engine
  # The kernel's settings are read-only here, and stay so. An engine that does not see those of the network tries to set none.
  mkdir -p /run/settings/{kernel,fs,vm}
  for part in kernel fs vm; do mount --bind -o ro /proc/sys/$part /run/settings/$part; done
  mount --rbind -o ro /run/settings /proc/sys
  # With PRETEND_LIMITS the engine keeps the limits of containers, which then cannot be started.
  if [[ -n ${PRETEND_LIMITS:-} ]]; then
    echo cpu io memory pids >/run/controllers && mount --bind /run/controllers /sys/fs/cgroup/cgroup.controllers
  fi
  mkdir -p /var/lib/docker && mount -t tmpfs docker /var/lib/docker
  dockerd --ip-forward=false --iptables=false --ip6tables=false --storage-driver="${ENGINE_STORAGE:-vfs}" \
    --exec-opt native.cgroupdriver=cgroupfs ${ENGINE_OPTIONS:-} &>/var/log/dockerd.log &
  small_root /run/root
  await docker version || return
  import_image tiny
  import_image other 'ENV FROM_IMAGE=1' 'LABEL made=here' 'EXPOSE 7000' 'VOLUME /data'
}

small_root() {
  mkdir -p "$1"/{bin,tmp,etc}
  cp /bin/busybox "$1/bin"
  cp --parents -L $(ldd /bin/busybox | grep -o '/[^ ]*') "$1"
  chroot "$1" /bin/busybox --install -s /bin
  printf '#!/bin/sh\ntrap exit TERM\nsleep 9999 &\nwait\n' >"$1/bin/idle" && chmod +x "$1/bin/idle"
  echo root:x:0:0::/:/bin/sh >"$1/etc/passwd"
}

# import_image NAME INSTRUCTION...
import_image() {
  local instructions=('CMD ["idle"]' 'ENV PATH=/bin' "${@:2}")
  tar -C /run/root -c . | docker import "${instructions[@]/#/--change=}" - "$1" >/dev/null
}

# registry_up PORT [USER PASSWORD]: starts a registry on loopback.
registry_up() {
  printf 'version: 0.1\nstorage: {filesystem: {rootdirectory: /run/registry%s}}\nhttp: {addr: "127.0.0.1:%s"}\n' "$1" "$1" >"/run/registry$1.yml"
  if (($# > 1)); then
    htpasswd -Bbn -C 4 "$2" "$3" >"/run/registry$1.users"
    echo "auth: {htpasswd: {realm: case, path: /run/registry$1.users}}" >>"/run/registry$1.yml"
  fi
  docker-registry serve "/run/registry$1.yml" &>"/var/log/registry$1.log" &
  await curl -s "http://127.0.0.1:$1/v2/"
}

# compose_is RELEASE: makes that the docker command's plugin. The builds of Compose 5 do not know their release, so it is said for them.
compose_is() {
  install -D /dev/stdin /usr/local/lib/docker/cli-plugins/docker-compose <<EOF
#!/bin/sh
case "$1 \$*" in 5*' version --format json') echo '{"version": "$1"}' && exit ;; esac
exec /opt/playc-docker/$1/bin/docker-compose "\$@"
EOF
}

# steps FILE [OPTION]...: runs a task for each line of a file, and prints its result without what is long or differs from run to run.
#   [check] MODULE {ARGUMENTS} [=> EXPRESSION]    MODULE is without docker_; the expression, about the result r, is printed too
#   $ COMMAND                                     for the shell
# A line that starts with a space goes on from the one before.
steps() {
  local line check shown module
  {
    echo '- {hosts: all, gather_facts: false, ignore_errors: true, tasks: ['
    sed -z 's/\n  */ /g' "$1" | while IFS= read -r line; do
      check=false shown="''"
      case $line in
        '' | '#'*) continue ;;
        '$ '*) line=${line:2} && echo "{shell: !unsafe '${line//\'/\'\'}', register: r}, {debug: {msg: '\$ {{ r.stdout_lines + r.stderr_lines }}'}}," && continue ;;
        'check '*) check=true line=${line#check } ;;
      esac
      [[ $line != *' => '* ]] || shown=${line##* => } line=${line% => *}
      module=${line%% *}
      echo "{community.docker.docker_$module: ${line#* }, check_mode: $check, register: r},"
      echo "{debug: {msg: \"$module {{ [r | dict2items | rejectattr('key', 'in', long) | items2dict, $shown] | to_json(sort_keys=true) }}\"}},"
    done
    echo '], vars: {long: [container, network, volume, image, images, containers, host_info, invocation, exception, warnings, stdout_lines, stderr_lines'"${ALSO_LONG:-}"']}}'
  } >/srv/case/steps.yml
  ansible-playbook "${@:2}" /srv/case/steps.yml | sed -nE 's/^    "msg": "(.*)"$/\1/p; s/^(localhost +: ok.*)/\1/p' |
    sed -E "s/\\\\\"/'/g; s/[0-9a-f]{64}/ID/g; s/\\b[0-9a-f]{12}\\b/id/g; s/, ''\\]\$/]/; s/, 'failed': false//; s,/v1\\.[0-9]+/,/,g"
}

# crossed FILE CLEAR...: each of the two kinds of module finds nothing to do after the other. CLEAR undoes the work between.
crossed() {
  local file=$1 first second
  verdict() { sed -nE 's/^localhost +: ok=[0-9]+ +(changed=[0-9]+).*(ignored=[0-9]+).*/\1 \2/p'; }
  for first in in_python ''; do
    [[ -n $first ]] && second='' || second=in_python
    echo "== ${first:-native}, then ${second:-native}, then with --check --diff"
    $first steps "$file" | verdict
    $second steps "$file" | verdict
    $second steps <(sed -E 's/^([a-z])/check \1/' "$file") --diff | verdict
    "${@:2}" >/dev/null
  done
}

# compose_life RELEASE: takes the project app through its life, with that release of Compose.
compose_life() {
  registry_up 5000
  import_image localhost:5000/app 'ENV APP=1' && docker push -q localhost:5000/app >/dev/null && docker rmi localhost:5000/app >/dev/null
  compose_is "$1"
  mkdir app && echo WORD=other >app/other.env
  cat >app/compose.yaml <<'EOF'
services:
  web: {image: "localhost:5000/app", environment: {WORD: "${WORD:-none}"}, volumes: ["data:/data"]}
  extra: {image: tiny, profiles: [more], network_mode: none}
volumes: {data: {}}
EOF
  # Compose works on several things at once, so its actions come in any order.
  local actions="r.actions | default([]) | rejectattr('what', 'eq', 'image-layer') | map('dictsort') | map('map', 'last') | map('join', ' ') | unique | sort"
  sed "/ => /!s/\$/ => $actions/" >life <<'EOF'
check compose_v2_pull {project_src: app, policy: missing}
compose_v2_pull {project_src: app, services: [web], include_deps: true, ignore_buildable: true}
check compose_v2 {project_src: app}
compose_v2 {project_src: app, wait: true, wait_timeout: 90}
compose_v2 {project_src: app, pull: always, build: never} => r.containers[0].Names, r.containers[0].Networks, r.containers[0].Labels['com.docker.compose.service'], r.containers[0].Publishers, r.images[0].Repository
compose_v2 {project_src: app, env_files: [other.env], files: [compose.yaml], recreate: never, profiles: [more], remove_orphans: true, dependencies: false}
compose_v2 {project_src: app, env_files: [other.env], renew_anon_volumes: true, timeout: 30, scale: {web: "1"}} => r.actions | selectattr('status', 'eq', 'Recreate')
compose_v2 {project_src: app, state: restarted, services: [web], dependencies: false, timeout: 30}
compose_v2 {project_src: app, env_files: [other.env], state: stopped, timeout: 30}
compose_v2 {project_src: app, env_files: [other.env], state: stopped}
compose_v2 {project_src: app, profiles: [more], state: absent, remove_volumes: true, remove_orphans: true, remove_images: local, timeout: 30}
check compose_v2 {project_name: own, definition: {services: {a: {image: tiny, network_mode: none, environment: {A: "yes"}}}}, recreate: always, api_version: "1.41"}
compose_v2 {project_src: app, services: [nothing]}
EOF
  ALSO_LONG=', stdout, stderr, actions' steps life
}
