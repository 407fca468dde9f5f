---
- name: Run the job stage alone
  ansible.builtin.import_playbook: campaign.yml
  vars:
    __shakedown_only: [job]
