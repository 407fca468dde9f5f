---
- name: Spare a namesake
  ansible.builtin.fail:
    msg: >-
      {{ inventory_hostname }}: {{ _installer_windows.result.path }} is not {{ _installer_tool.signature }}, and is
      left alone. Move it away, or name the right program in shakedown_tool_paths.
  when: _installer_windows.result.exists

- name: Say what would be installed
  ansible.builtin.debug:
    msg: Would install {{ _installer_windows.result.path }}.
  changed_when: true
  when: ansible_check_mode

- name: Install a verified download
  when: not ansible_check_mode
  vars:
    _installer_format: "{{ _installer_recipe.download | splitext | last }}"
    _installer_candidate: "{{ _installer_stage.path }}/{{ _installer_recipe.download }}"
  block:
    - name: Make a staging folder
      ansible.windows.win_tempfile:
        state: directory
        prefix: shakedown-
      register: _installer_stage

    - name: Get the download
      ansible.builtin.import_tasks: download.yml

    - name: Run the installer
      ansible.windows.win_package:
        path: '{{ _installer_stage.path }}\{{ _installer_recipe.download }}'  # msiexec takes no forward slash.
        provider: msi
      when: _installer_format == '.msi'

    - name: Unpack the archive
      community.windows.win_unzip:
        src: "{{ _installer_candidate }}"
        dest: "{{ _installer_stage.path }}"
        delete_archive: true
      when: _installer_format == '.zip'

    - name: Put the program in its place
      ansible.builtin.include_tasks: windows_place.yml
      when: _installer_format != '.msi'
  always:
    - name: Remove the staging folder
      ansible.windows.win_file:
        path: "{{ _installer_stage.path }}"
        state: absent
      when: _installer_stage.path is defined
