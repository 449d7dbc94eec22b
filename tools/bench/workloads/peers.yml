- hosts: many
  gather_facts: false
  tasks:
    - set_fact: {port: "{{ 8000 + inventory_hostname[-2:] | int }}"}
    - set_fact:
        leader: "{{ groups.many | sort | first }}"
        highest: "{{ groups.many | map('extract', hostvars, 'port') | max }}"
