---
__smartmontools_tool:
  name: smartctl
  become: "{{ smartmontools_become }}"
  without: A campaign cannot read the drives' SMART data.
  linux:
    probe: command -v smartctl
    packages:
      Debian: [smartmontools]
      RedHat: [smartmontools]
      Suse: [smartmontools]
    service:
      Debian: smartmontools
      RedHat: smartd
      Suse: smartd
