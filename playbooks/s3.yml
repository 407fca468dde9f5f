---
- name: Run the s3 stage alone
  ansible.builtin.import_playbook: campaign.yml
  vars:
    __shakedown_only: [s3]
