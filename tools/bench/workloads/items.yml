- hosts: many
  gather_facts: false
  tasks:
    - set_fact: {last: "{{ item * 2 }}"}
      loop: "{{ range(size) | list }}"
      when: item % 10 != 3
      register: doubled
    - assert: {that: doubled.results | length == size, quiet: true}
