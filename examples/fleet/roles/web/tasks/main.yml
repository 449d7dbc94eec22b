- name: Make the host's folder
  ansible.builtin.file:
    path: "{{ web_root }}"
    state: directory
    mode: "0755"

- name: Write nginx.conf
  ansible.builtin.template:
    src: nginx.conf.j2
    dest: "{{ web_root }}/nginx.conf"
    mode: "0644"
  notify: Reload nginx
