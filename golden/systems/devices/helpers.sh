export PLAYC_PYTHON=$REFERENCE_PYTHON ANSIBLE_COLLECTIONS_PATH=/opt/playc-devices ANSIBLE_HOST_KEY_CHECKING=false

# device_up LINE: starts OpenSSH as sshd_up does, and once more on port 2223 with that line of configuration.
device_up() {
  sshd_up
  { grep -v '^Port' /run/sshd/config && printf '%s\n' 'Port 2223' 'PidFile /run/sshd/device.pid' "$1"; } >/run/sshd/device
  /usr/sbin/sshd -f /run/sshd/device
  until [[ -s /run/sshd/device.pid ]]; do sleep 0.02; done
}

# play ARGUMENT...: runs a playbook with the libraries that .ci/setup/devices installs.
play() {
  echo "== $*"
  local lib=/opt/playc-devices/libraries/lib
  LD_LIBRARY_PATH=$lib PYTHONPATH=$lib/python3.14/site-packages try ansible-playbook -i hosts "$@" | brief
}
