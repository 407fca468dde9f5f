---
- name: Gather both versions of iperf for a fleet without internet
  ansible.builtin.include_role:
    name: shakedown.fleet.installer
    tasks_from: gather
  vars:
    _installer_tool: "{{ __iperf_tools[__iperf_version] }}"
  loop: [3, 2]
  loop_control:
    loop_var: __iperf_version
