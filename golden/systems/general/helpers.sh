# These cases are written as steps, like those of the core modules.
. "${PLAYC_BOOTED%/tools/*}/golden/systems/modules/helpers.sh"

# in_turns FILE MODULE: runs a file's steps, where a line that starts with { calls the module. After each line --, the
# Python modules and the native ones change places, so that each meets the other's work.
in_turns() {
  local part engine=''
  sed -E "s/^(check |diff )?\{/\1community.general.$2: {/" "$1" | awk -v RS='\n--\n' '{ print > "/tmp/turn" NR }'
  for part in /tmp/turn?; do
    echo "== ${engine:-native}"
    $engine steps <"$part"
    [[ -n $engine ]] && engine='' || engine=in_python
    rm "$part"
  done
}

# borrow_libraries: lets the system's Python import what .ci/setup/general has installed.
borrow_libraries() { ls -d /opt/playc-general/lib/python3.??/site-packages >/usr/lib/python3/dist-packages/zz-case.pth; }

# await COMMAND...: waits until it succeeds.
await() { until "$@" &>/dev/null; do sleep 0.05; done; }
