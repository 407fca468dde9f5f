---
- name: Run the aggregate stage alone
  ansible.builtin.import_playbook: campaign.yml
  vars:
    __shakedown_only: [aggregate]
