---
- name: Compare saved runs
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Compare the runs
      shakedown.fleet.compare:
      register: __shakedown_comparison

    - name: Fail on a regression from the baseline
      ansible.builtin.fail:
        msg: "{{ __shakedown_comparison.regressions | join('\n') }}"
      when: __shakedown_comparison.regressed | default(false)
