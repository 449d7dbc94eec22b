- name: Reload nginx
  ansible.builtin.shell: echo reloaded >> {{ web_root | quote }}/reloads.log
