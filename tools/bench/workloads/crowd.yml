- hosts: many
  gather_subset: min
  tasks:
    - stat: {path: /etc/passwd}
    - command: "true"
