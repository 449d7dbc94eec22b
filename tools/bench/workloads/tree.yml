- hosts: all
  gather_facts: false
  become: true
  tasks:
    - copy: {src: tree, dest: /srv/app/, mode: "0644"}
