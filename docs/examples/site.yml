---
# ansible-playbook -i inventory site.yml                  everything
# ansible-playbook -i inventory site.yml --tags burn_in   the campaign alone
- name: Prepare the new servers
  hosts: all
  gather_facts: false
  tasks:
    - name: Stand for your own tasks
      ansible.builtin.debug:
        msg: Preparing {{ inventory_hostname }}

- name: Test them
  ansible.builtin.import_playbook: shakedown.fleet.campaign
  tags: [burn_in]

- name: Put the servers to use, which a failed campaign prevents
  hosts: all
  gather_facts: false
  tasks:
    - name: Stand for your own tasks
      ansible.builtin.debug:
        msg: Commissioning {{ inventory_hostname }}
