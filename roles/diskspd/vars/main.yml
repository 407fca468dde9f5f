---
__diskspd_tool:
  name: diskspd
  windows:
    program: diskspd.exe
    download: diskspd.zip
    folder_in_archive: amd64
    url: "{{ diskspd_url }}"
    checksum: "{{ diskspd_checksum }}"
    file: "{{ diskspd_file }}"
    settings: diskspd_url, diskspd_checksum or diskspd_file
