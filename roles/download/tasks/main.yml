---
- name: Refuse a download that cannot be verified
  ansible.builtin.fail:
    msg: >-
      {{ inventory_hostname }}: {{ _download_dest | basename }} needs a URL with its SHA-256 checksum (64 hex digits),
      or a file on the controller. Set {{ _download_settings }}.
  when:
    - _download_file is falsy
    - _download_url is falsy or _download_sha256 is not match('[0-9a-f]{64}$')

- name: Verify the controller's file
  ansible.builtin.include_tasks: verify.yml
  when: _download_from_controller

- name: Put the file on the host
  ansible.builtin.include_tasks: "{{ _download_system }}.yml"
