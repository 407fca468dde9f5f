---
- name: Judge a saved run and write its reports again
  hosts: localhost:all  # No host is contacted. With localhost alone, --limit would skip the verdict.
  gather_facts: false
  tags: [always]
  tasks:
    - name: Judge the run  # noqa: run-once[task]
      shakedown.fleet.report:
      timeout: 0
      run_once: true
      register: __shakedown_result

    - name: Give the verdict
      ansible.builtin.import_tasks: tasks/verdict.yml
      when: not ansible_check_mode

- name: Refuse a run that failed with no host to blame
  hosts: localhost:all
  gather_facts: false
  # Ansible charges a failed task to a host. Below zero, this stops it with exit code 2 and charges nobody.
  max_fail_percentage: "{{ -1 if '__shakedown_refused' in groups else omit }}"
  tags: [always]
  tasks:
    - name: Let Ansible check that limit, which it does after a task
      ansible.builtin.meta: noop
