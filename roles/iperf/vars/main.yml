---
__iperf_tools:
  3:
    name: iperf3
    become: "{{ iperf_become }}"
    linux:
      probe: command -v iperf3
      packages:
        Debian: [iperf3]
        RedHat: [iperf3]
        Suse: [iperf]
      apt_components: [universe]
      debconf_answer: iperf3 iperf3/start_daemon boolean false
    windows:
      program: iperf3.exe
      download: iperf3.zip
      url: "{{ iperf_3_windows_url }}"
      checksum: "{{ iperf_3_windows_checksum }}"
      file: "{{ iperf_3_windows_file }}"
      settings: iperf_3_windows_url, iperf_3_windows_checksum or iperf_3_windows_file
  2:
    name: iperf2
    become: "{{ iperf_become }}"
    linux:
      probe: iperf --version 2>&1 | grep -F 'version 2.'  # Some systems call iperf3 by this name.
      packages:
        Debian: [iperf]
        RedHat: [iperf]  # From EPEL.
        Suse: []  # Its package "iperf" is iperf3.
      apt_components: [universe]
      debconf_answer: iperf iperf/start_daemon boolean false
    windows:
      program: iperf.exe
      download: iperf.exe
      url: "{{ iperf_2_windows_url }}"
      checksum: "{{ iperf_2_windows_checksum }}"
      file: "{{ iperf_2_windows_file }}"
      settings: iperf_2_windows_url, iperf_2_windows_checksum or iperf_2_windows_file
