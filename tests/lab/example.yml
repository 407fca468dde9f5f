---
name: example
defaults:
  link: 200Mbit
  disks:
    - {mount: /mnt/disk1, read: 60MB/s, write: 40MB/s}
hosts:
  repo: {count: 2}
  proxy:
    link: {send: 400Mbit, receive: 100Mbit}
    disks:
      - {mount: /mnt/disk1, read: 80MB/s, write: 30MB/s, fs: xfs}
groups:
  disk_hosts: all
  network_hosts: all
  backup_repositories: [repo]
vars:
  shakedown_profile: smoke
