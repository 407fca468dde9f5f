---
- name: Create
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Bring up the scenario's lab
      ansible.builtin.command:
        argv: ["{{ playbook_dir }}/../../scripts/lab", up, "{{ lookup('env', 'MOLECULE_SCENARIO_DIRECTORY') }}/lab.yml"]
      register: lab
      changed_when: true

    - name: Check that Molecule will find its inventory
      ansible.builtin.assert:
        that: lab.stdout | dirname | basename == lookup('env', 'MOLECULE_SCENARIO_NAME')
        fail_msg: In lab.yml, set name to the name of the scenario's folder.
        quiet: true
