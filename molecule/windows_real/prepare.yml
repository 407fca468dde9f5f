---
- name: Make way for a new run
  hosts: windows
  gather_facts: false
  tasks:
    - name: Check that the host answers
      ansible.windows.win_ping:

    - name: Remove this scenario's last results
      ansible.builtin.file:
        path: "{{ shakedown_results_dir }}/{{ shakedown_run }}"
        state: absent
      delegate_to: localhost
