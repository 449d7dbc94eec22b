# Each host is a folder on this machine, so the example needs neither root nor SSH.
ansible_connection: local
web_root: "{{ playbook_dir }}/state/{{ inventory_hostname }}"
