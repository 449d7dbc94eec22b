# Sourced in a case's sandbox, where $2 is the folder that holds this file.
for site in /usr/lib/python3/dist-packages /opt/playc-*/{,*/}lib/python3.??/site-packages; do
  [[ ! -d $site ]] || printf '%s\n' "$2" 'import tracer' >"$site/reached.pth"
done
