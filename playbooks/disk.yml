---
- name: Run the disk stage alone
  ansible.builtin.import_playbook: campaign.yml
  vars:
    __shakedown_only: [disk]
