---
- name: Give the fleet things of its own that a campaign must spare
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Plant a file on each disk, and a bucket with an object
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, tests.support.belongings, "{{ playbook_dir }}/lab.yml"]
        chdir: "{{ playbook_dir }}/../.."
      changed_when: true
