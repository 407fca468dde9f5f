---
__fio_tool:
  name: fio
  become: "{{ fio_become }}"
  linux:
    probe: command -v fio
    packages:
      Debian: [fio]
      RedHat: [fio, fio-engine-libaio]  # A weak dependency, which minimal installations leave out.
      RedHat_8: [fio]
      RedHat_7: [fio]
      RedHat_2: [fio]  # Amazon Linux 2
      Suse: [fio]
  windows:
    root: "%ProgramFiles%"
    program: fio.exe
    download: fio.msi
    url: "{{ fio_windows_url }}"
    checksum: "{{ fio_windows_checksum }}"
    file: "{{ fio_windows_file }}"
    settings: fio_windows_url, fio_windows_checksum or fio_windows_file
