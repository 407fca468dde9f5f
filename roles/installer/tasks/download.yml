---
- name: Get and verify {{ _installer_tool.name }}
  ansible.builtin.include_role:
    name: shakedown.fleet.download
  vars:
    _download_url: "{{ _installer_recipe.url }}"
    _download_checksum: "{{ _installer_recipe.checksum }}"
    _download_file: "{{ _installer_recipe.file }}"
    _download_settings: "{{ _installer_recipe.settings }}"
    _download_dest: "{{ _installer_candidate }}"
    _download_mode: "0755"
    _download_system: "{{ _installer_system }}"
