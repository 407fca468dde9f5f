---
- name: Run the backup stage alone
  ansible.builtin.import_playbook: campaign.yml
  vars:
    __shakedown_only: [backup]
