---
- name: Compare saved runs
  hosts: localhost:all  # No host is contacted. With localhost alone, --limit would skip the comparison.
  gather_facts: false
  tags: [always]
  tasks:
    - name: Compare the runs  # noqa: run-once[task]
      shakedown.fleet.compare:
      timeout: 0
      run_once: true
      register: __shakedown_comparison

    - name: Fail on a regression from the baseline  # noqa: run-once[task]
      ansible.builtin.fail:
        msg: "{{ __shakedown_comparison.regressions | join('\n') }}"
      when: __shakedown_comparison.regressed | default(false)
      run_once: true
