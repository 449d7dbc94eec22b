export ANSIBLE_PIPELINING=1

# steps [ARGUMENT...]: makes one play of the lines on its input, runs it, and prints each line with its outcome.
#   MODULE: {ARGUMENTS}[, KEYWORD: VALUE]   a task. With `check` or `diff` before it, it runs with --check --diff, or --diff
#   ... => KEY... | => r.EXPRESSION | => -  shows only that of its result
#   $ COMMAND                               runs in bash, with the case's functions
#   after COMMAND                           runs so after each task that follows
#   hide KEY...                             leaves keys out of the results that follow
#   with KEYWORD: VALUE                     gives keywords to the tasks that follow
steps() {
  local dir line task only after='' hidden='' keywords='' modes n=0
  dir=$(mktemp -d) && chmod 755 "$dir" && declare -f >"$dir/functions"
  printf '%s\n' '- hosts: all' '  gather_facts: false' '  ignore_errors: true' '  tasks:' >"$dir/site.yml"
  cat >"$dir/report" <<'END'
{% macro status(r) %}{{ 'failed' if r is failed else 'skipped' if r is skipped else 'changed' if r is changed else 'ok' }}{% endmacro %}
{% set noise = 'changed failed skipped invocation warnings deprecations exception stdout_lines stderr_lines elapsed'.split() %}
END
  shell_step() {
    printf '. %s/functions; cd /srv/case; {\n%s\n} 2>&1; true\n' "$dir" "$1" >"$dir/$((++n))"
    echo "  - {raw: bash $dir/$n, register: r$n}" >>"$dir/site.yml"
    echo "{{ r$n.stdout | trim | indent(4, true) }}" >>"$dir/report"
  }
  while IFS= read -r line; do
    case $line in
    '' | '#'*) continue ;;
    after | 'after '*) after=${line:6} && continue ;;
    hide | 'hide '*) hidden=${line:5} && continue ;;
    with | 'with '*) keywords=${line:5} && continue ;;
    esac
    printf '{%% raw %%}%s{%% endraw %%}\n\n' "$line" >>"$dir/report"
    [[ $line == '$ '* ]] && shell_step "${line:2}" && continue
    task=${line%% => *} only='' modes=''
    [[ $line == *' => '* ]] && only=${line##* => }
    case $task in
    'check '*) task=${task:6} modes='check_mode: true, diff: true, ' ;;
    'diff '*) task=${task:5} modes='diff: true, ' ;;
    esac
    echo "  - {$task, $modes${keywords:+$keywords, }register: r$((++n))}" >>"$dir/site.yml"
    case $only in
    '') only="r | dict2items | rejectattr('key', 'in', noise + '$hidden ${modes:+-}diff'.split()) | items2dict" ;;
    r.*) only="($only) | default('undefined')" ;;
    *) only="r | dict2items | selectattr('key', 'in', '$only'.split()) | items2dict" ;;
    esac
    echo "{% set r = r$n %}  {{ status(r) }} {{ $only | to_json(sort_keys=true) }}" >>"$dir/report"
    [[ -z $after ]] || shell_step "$after"
  done
  echo "  - template: {src: $dir/report, dest: $dir/out}" >>"$dir/site.yml"
  cp "$dir/site.yml" .steps.yml # a local task runs in its playbook's folder
  ansible-playbook -i box, -c local .steps.yml "$@" >"$dir/log" </dev/null
  [[ -e $dir/out ]] || tail -20 "$dir/log" >&2
  sed -E 's/ \{\}$//; s/\.[0-9]+\.[0-9-]{10}@[0-9:]{8}~/.BACKUP~/g' "$dir/out"
}

# handed_over: steps for what playc leaves to the Python module.
handed_over() { PLAYC_PYTHON=$REFERENCE_PYTHON steps "$@"; }

# stand_in NAME...: makes the bash script on its input each of those programs. It can call `note` to record how it was called.
stand_in() {
  local body name
  body=$(cat)
  for name; do
    printf '#!/bin/bash\nwords=("$@")\nnote() { echo "%s ${words[*]}" >>/tmp/calls; }\n%s\n' "$name" "$body" >"/usr/local/sbin/$name"
    chmod 755 "/usr/local/sbin/$name"
  done
  install -m 666 /dev/null /tmp/calls
}

# calls: prints what stand-ins have noted since the last time.
calls() { cat /tmp/calls && : >/tmp/calls; }

# without PROGRAM...: takes programs off the machine.
without() {
  local name
  for name; do rm -f {/usr,/usr/local}/{bin,sbin}/"$name"; done
}

# tree PATH...: prints the kind, mode, owner and the content or target of all that lies there.
tree() {
  local name
  find "$@" | sort | while IFS= read -r name; do
    echo "$(stat -c '%A %U:%G %N' "$name")$([[ -f $name && ! -L $name ]] && echo " $(head -c 200 "$name" | cat -A | tr -d '\n')")"
  done
}

# pose_as ID VERSION: makes the machine name another distribution.
pose_as() {
  rm -f /etc/debian_version /etc/os-release /usr/lib/os-release /usr/bin/lsb_release
  printf 'ID=%s\nNAME=%s\nVERSION_ID=%s\n' "$1" "$1" "$2" >/etc/os-release
}

# apt_repo: makes /srv/repo the only package source. `deb NAME VERSION [FIELD...]` adds a package to it, with $postinst and $prerm as its scripts.
apt_repo() {
  rm -rf /etc/apt/sources.list /etc/apt/sources.list.d/* /var/lib/apt/lists/* /etc/apt/apt.conf.d/* /usr/sbin/policy-rc.d
  mkdir /srv/repo && : >/srv/repo/Packages
  echo 'deb [trusted=yes] file:/srv/repo ./' >/etc/apt/sources.list
  # A database of just dpkg and apt is read much sooner.
  awk -v RS= -v ORS='\n\n' '/^Package: (dpkg|apt)\n/' /var/lib/dpkg/status | grep -v '^\(Pre-\)\?Depends:' >/tmp/status
  cp /tmp/status /var/lib/dpkg/status && : >/var/lib/apt/extended_states && : >/var/lib/dpkg/triggers/File
}

deb() {
  local dir=/tmp/$1-$2 file=$1_$2.deb script
  mkdir -p "$dir"/{DEBIAN,etc}
  printf '%s\n' "Package: $1" "Version: $2" 'Architecture: all' 'Maintainer: Case <case@example.invalid>' "${@:3}" 'Description: a sample' >"$dir/DEBIAN/control"
  echo "$2" >"$dir/etc/$1.conf" && echo "/etc/$1.conf" >"$dir/DEBIAN/conffiles"
  for script in postinst prerm; do
    [[ -z ${!script} ]] || install <(printf '#!/bin/sh\n%s\n' "${!script}") "$dir/DEBIAN/$script"
  done
  dpkg-deb -Zgzip -b "$dir" "/srv/repo/$file" >/dev/null
  printf '%s\n' "$(<"$dir/DEBIAN/control")" "Filename: ./$file" "Size: $(stat -c %s "/srv/repo/$file")" \
    "SHA256: $(sha256sum <"/srv/repo/$file" | cut -c-64)" '' >>/srv/repo/Packages
}

# debs: lists the packages that a case has installed.
debs() { dpkg-query -W -f '${Package}=${Version}:${db:Status-Abbrev}\n' | grep -v '^dpkg=\|^apt=\|:.n' | xargs; }

# rpm_repo: makes /srv/repo the only package source. `rpm_of NAME VERSION [LINE...]` adds a package to it.
rpm_repo() {
  rm -f /etc/dnf/plugins/local.conf
  mkdir -p /srv/repo /etc/yum.repos.d
  printf '[local]\nname=local\nbaseurl=file:///srv/repo\ngpgcheck=0\n' >/etc/yum.repos.d/local.repo
}

rpm_of() {
  printf '%s\n' "Name: $1" "Version: $2" 'Release: 1' 'Summary: a sample' 'License: MIT' 'BuildArch: noarch' "${@:3}" '%description' '%files' >/tmp/sample.spec
  rpmbuild -bb --quiet -D '_rpmdir /srv/repo' /tmp/sample.spec
}

# serve FOLDER [PORT]: serves its files on loopback, on port 443 with TLS. A file NAME.raw is the whole answer to NAME.
serve() {
  local port=${2:-8000}
  [[ $port != 443 ]] || openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=box -keyout /tmp/tls.pem -out /tmp/tls.pem 2>/dev/null
  python3 - "$1" "$port" &>/dev/null <<'END' &
import http.server, os, ssl, sys
os.chdir(sys.argv[1])
class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        raw = self.translate_path(self.path) + ".raw"
        self.wfile.write(open(raw, "rb").read()) if os.path.exists(raw) else super().do_GET()
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + body)
server = http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[2])), Handler)
if sys.argv[2] == "443":
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("/tmp/tls.pem")
    server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()
END
  until (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do sleep 0.02; done
}

# gpg_key NAME: makes a signing key, exports it to NAME.asc and prints its fingerprint.
gpg_key() {
  gpg -q --batch --passphrase '' --quick-gen-key "$1 <$1@example.invalid>" ed25519 sign never 2>/dev/null
  gpg -a --export "$1" >"$1.asc"
  gpg --with-colons -k "$1" 2>/dev/null | awk -F: '$1 == "fpr" { print $10; exit }'
}

# cover FOLDER: hides one of the kernel's folders from the sandbox, so that a case can put files of its own there.
cover() { mount -t tmpfs none "$1"; }
