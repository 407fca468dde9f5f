---
- name: Judge a saved run and write its reports again
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Judge the run
      shakedown.fleet.report:
      register: __shakedown_result

    - name: Give the verdict
      ansible.builtin.import_tasks: tasks/verdict.yml
      when: not ansible_check_mode
