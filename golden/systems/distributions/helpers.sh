# move_to SYSTEM: makes one of the roots that .ci/setup/roots builds the sandbox's own, for the rest of the case.
#   11, 13                     that Debian
#   busybox, uutils, sudo-rs   Debian 13, with those programs in place of the usual ones
move_to() {
  local root=/opt/playc-roots/debian-13 folder name
  [[ $1 != 11 ]] || root=/opt/playc-roots/debian-11
  [[ -s $root/.packages ]] || { echo "$root is missing: run .ci/setup/roots" && exit 1; }
  mount --bind $root $root
  for folder in /proc /dev /sys /srv "$(dirname "$(readlink /srv/bin/ansible)")/" "${REFERENCE_PYTHON%/bin/*}"; do
    mkdir -p "$root$folder" && mount --rbind "$folder" "$root$folder" || exit
  done
  cp /etc/hosts /etc/hostname $root/etc/
  mkdir $root/.old && pivot_root $root $root/.old && hash -r && cd /srv/case && umount -l /.old && rmdir /.old || exit
  sed -i 's/^hosts:.*/hosts: files/' /etc/nsswitch.conf
  mkdir -p /etc/dnf/vars && echo 9 >/etc/dnf/vars/releasever
  case $1 in
  busybox) for name in sh head ls wc gzip mkdir chmod mv uname find stty dd; do ln -sf /usr/bin/busybox /usr/bin/$name; done ;;
  uutils) for name in /usr/lib/cargo/bin/coreutils/*; do [[ ! -e /usr/bin/${name##*/} ]] || /usr/bin/busybox ln -sf "$name" /usr/bin/; done ;;
  sudo-rs) ln -sf sudo-rs /usr/bin/sudo && ln -sf su-rs /usr/bin/su ;;
  esac
}

# older_defaults: takes back what a borrowed case does not expect of Debian 13: private homes, a umask of 002,
# and an SSH server that turns an address away after some failed logins.
older_defaults() {
  sed -i '/^HOME_MODE/d' /etc/login.defs
  sed -i /pam_umask/d /etc/pam.d/*
  if [[ -x /usr/lib/openssh/sshd-session ]]; then
    mv /usr/sbin/sshd /usr/lib/openssh/
    install <(printf '#!/bin/bash\nexec /usr/lib/openssh/sshd -o PerSourcePenalties=no "$@"\n') /usr/sbin/sshd
  fi
}

# local_over_ssh: makes the case's local hosts log in over SSH as root, and start in the folder where a local task does.
local_over_ssh() {
  grep -q ansible_connection=local hosts || { echo 'the case has no local host in its file hosts' && exit 1; }
  sed -i 's/ansible_connection=local/ansible_host=127.0.0.1 ansible_port=2222/' hosts
  echo "cd /srv/case; export LANG=$LANG PATH=$PATH" >/root/.bashrc
  sshd_up
}
