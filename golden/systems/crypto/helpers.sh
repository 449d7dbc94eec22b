# Shell functions for the cases of community.crypto.
echo 'localhost ansible_connection=local' >hosts
export ANSIBLE_PIPELINING=1 ANSIBLE_INVENTORY=hosts

# steps MODULE [FLAG...]: calls a module once for each line of input, which has its arguments in YAML.
steps() {
  local line
  {
    echo '- {hosts: all, gather_facts: false, ignore_errors: true, tasks: ['
    while read -r line; do echo "{name: !unsafe '${line//\'/\'\'}', community.crypto.$1: {$line}},"; done
    echo ']}'
  } >steps.yml
  echo "== $*"
  ansible-playbook steps.yml "${@:2}" | grep -Ev '^(PLAY|localhost|\.\.\.ignoring)' | sed -E 's/^TASK \[(.*)\] \*+$/TASK [\1]/'
}

# scrub: hides what is random or dated in results.
scrub() {
  sed -E 's/(-----BEGIN [A-Z ]+-----)[^"]*/\1/g; s/([0-9a-f]{2}:){15,}[0-9a-f]{2}/HEX/g; s/\b20[0-9]{12}Z/DATE/g; s/\b[0-9]{30,}/NUMBER/g
    s/\.[0-9]+\.[0-9-]{10}@[0-9:]{8}~/.BACKUP/g; s|SHA256:[A-Za-z0-9+/]{43}|SHA256|g; s|[A-Za-z0-9+/]{26,}=*|BASE64|g'
}

# agree PLAYBOOK [FLAG...]: prints where the whole results of the native modules and of the Python ones differ, and the recap.
agree() {
  ansible-playbook -v "$@" >native.out
  in_python ansible-playbook -v "$@" >python.out
  diff <(steady <native.out) <(steady <python.out)
  grep ' : ok=' native.out
}

# In check mode, a certificate's result has the dates and serial number of one that is never made.
steady() { grep -v '^\[\(DEPRECATION \)\?WARNING' | sed -E "${UNSTEADY:-}; s/, \"/,\n\"/g"; }

# cross PLAYBOOK: each side converges from nothing in the folder made, and neither then finds anything to change.
cross() {
  local maker sums
  for maker in in_python env; do
    rm -rf made && mkdir made
    echo "== made by ${maker/env/the engine}"
    $maker ansible-playbook "$1" | grep ' : ok='
    sums=$(sha256sum made/*)
    agree "$1"
    UNSTEADY='s/"(notAfter|notBefore)": "[0-9]+Z"//g; s/"serial_number": [0-9]+//g' agree "$1" --check --diff
    diff <(echo "$sums") <(sha256sum made/*) && echo "the files are the same"
  done
}
