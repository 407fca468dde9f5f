---
galaxy_info:
  author: The shakedown.fleet contributors
  description: Installs DiskSpd.
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
  platforms:
    - name: Windows
dependencies: []
