- hosts: all
  gather_facts: false
  connection: local
  handlers:
    - {name: Restart, shell: "echo restart {{ word }} $(cat conf) >> log"}
  tasks:
    - {set_fact: {word: kept, db_password: withheld}}
    - {name: Configure, copy: {content: "new\n", dest: conf, mode: "0600"}, notify: Restart}
    - {name: Make, file: {path: made, state: directory, mode: "0750"}}
    - block: [{command: "false", register: failed}]
      rescue: [{group_by: {key: rescued}}]
    - {include_role: {name: part}, loop: [first]}
    - shell: echo {{ word }} {{ failed.rc }} {{ group_names }} {{ ansible_failed_result.rc }} >> log
