---
- name: Judge a saved run and write its reports again
  hosts: localhost:all  # No host is contacted. With localhost alone, --limit would skip the verdict.
  gather_facts: false
  tags: [always]
  tasks:
    - name: Judge the run  # noqa: run-once[task]
      shakedown.fleet.report:
      run_once: true
      register: __shakedown_result

    - name: Give the verdict
      ansible.builtin.import_tasks: tasks/verdict.yml
      when: not ansible_check_mode
