---
- name: Copy the file from the controller
  ansible.windows.win_copy:
    src: "{{ _download_source }}"
    dest: "{{ _download_dest }}"
  when: _download_from_controller

- name: Download and verify the file
  ansible.windows.win_get_url:
    url: "{{ _download_url }}"
    checksum: "{{ _download_sha256 }}"
    checksum_algorithm: sha256
    dest: "{{ _download_dest }}"
  when: not _download_from_controller
