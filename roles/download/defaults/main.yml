---
_download_url: ""
_download_checksum: ""
_download_file: ""
_download_mode: "0644"
_download_settings: the URL, checksum or file
_download_folder: "{{ shakedown_downloads | default('') }}"
_download_system: "{{ shakedown_system | default('linux') }}"
