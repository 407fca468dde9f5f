---
__iozone_tool:
  name: iozone
  become: "{{ iozone_become }}"
  without: A campaign runs the same test with fio.
  linux:
    probe: command -v iozone
    packages:
      Debian: [iozone3]
      RedHat: [iozone]  # Only where RPM Fusion is enabled.
      Suse: [iozone]  # Only where the benchmark repository is enabled.
    apt_components: [non-free, multiverse]
