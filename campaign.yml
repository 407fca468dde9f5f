---
- name: Run the whole campaign
  ansible.builtin.import_playbook: playbooks/campaign.yml
