- name: Keep the web servers in line
  hosts: web
  gather_facts: false
  roles:
    - web
