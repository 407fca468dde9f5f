# yaml-language-server: $schema=../../schemas/settings.schema.json
---
# A rack of eight like Linux repositories, to accept before the invoice is paid. Copy this, and put in your own hosts.
#   ansible-playbook campaign.yml -i rack.yml --check    shows the plan and how long it takes
#   ansible-playbook campaign.yml -i rack.yml
rack:
  hosts:
    repo[01:08].example.org:
  vars:
    ansible_user: bench
    ansible_become: true
    # The only profile that is fit for sign-off. Try -e shakedown_profile=smoke first.
    shakedown_profile: acceptance
    # What was ordered. Without it, links are held against what each NIC reports.
    shakedown_link_speed: 25GbE
    # A folder on each mounted disk. The tests make a folder of their own inside it, and remove it.
    shakedown_targets:
      - {path: /mnt/disk1, class: hdd}
      - {path: /mnt/disk2, class: hdd}
      - {path: /mnt/disk3, class: hdd}
      - {path: /mnt/disk4, class: hdd}
      - {path: /mnt/fast, class: nvme}
    # Like parts are compared with each other in any case. These add what the supplier promised.
    shakedown_criteria:
      - {stage: disk, test: write, class: hdd, min: 180MB/s}
      - {stage: disk, test: write, class: nvme, min: 1.5GB/s}
      - {stage: network, test: throughput, min: 90%}

# These groups choose the stages.
disk_hosts:
  children:
    rack:

network_hosts:
  children:
    rack:

backup_repositories:
  children:
    rack:
