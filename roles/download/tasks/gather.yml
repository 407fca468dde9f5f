---
- name: Download into the folder {{ _download_url }}
  ansible.builtin.include_tasks: main.yml
  vars:
    _download_dest: "{{ [shakedown_downloads | expanduser | realpath, _download_gathered] | path_join }}"
    _download_folder: ""
    _download_system: linux
  when: _download_checksum is truthy

- name: Say what was left out
  ansible.builtin.debug:
    msg: Not gathered, because no checksum is known for it. To have it, set {{ _download_settings }}.
  when: _download_checksum is falsy
