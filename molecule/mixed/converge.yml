---
- name: Run the whole campaign
  ansible.builtin.import_playbook: shakedown.fleet.campaign
