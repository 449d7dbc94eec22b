- name: Steps
  shell: test {{ step }} = 1 -o -e mended && echo {{ item }} {{ step }} >> log
  loop: [1, 2]
  loop_control: {loop_var: step}
