---
- name: Copy the file from the controller
  ansible.builtin.copy:
    src: "{{ _download_source }}"
    dest: "{{ _download_dest }}"
    mode: "{{ _download_mode }}"
  when: _download_from_controller

- name: Download and verify the file
  ansible.builtin.get_url:
    url: "{{ _download_url }}"
    checksum: sha256:{{ _download_sha256 }}
    dest: "{{ _download_dest }}"
    mode: "{{ _download_mode }}"
  when: not _download_from_controller
