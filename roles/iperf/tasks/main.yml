---
- name: Install iperf
  ansible.builtin.import_role:
    name: shakedown.fleet.installer
    tasks_from: install
  vars:
    _installer_tool: "{{ __iperf_tools[iperf_version | int] }}"
