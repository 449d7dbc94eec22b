# Both check the whole project, since a change to any file can break a playbook.
# Name your inventory and playbooks in `args`: see docs/check.md.
- id: playc-check
  name: playc check
  description: Find the mistakes in Ansible playbooks. Builds playc with Go.
  entry: playc check
  args: [site.yml]
  language: golang
  pass_filenames: false
  always_run: true
- id: playc-check-installed
  name: playc check
  description: Find the mistakes in Ansible playbooks, with the playc in PATH.
  entry: playc check
  args: [site.yml]
  language: system
  pass_filenames: false
  always_run: true
