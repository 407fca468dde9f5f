---
- name: Destroy
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Bring down the scenario's lab
      ansible.builtin.command:
        argv:
          - "{{ playbook_dir }}/../../scripts/lab"
          - down
          - "{{ lookup('env', 'MOLECULE_SCENARIO_DIRECTORY') }}/lab.yml"
      changed_when: true
