---
_download_sha256: "{{ _download_checksum | lower | regex_replace('^sha256:', '') }}"
# Vendors reuse one file name across versions and architectures, so the checksum tells them apart.
_download_gathered: "{{ _download_sha256[:12] }}-{{ _download_url | urlsplit('path') | basename }}"
_download_from_controller: "{{ (_download_file or _download_folder) is truthy }}"
_download_source: "{{ (_download_file or [_download_folder, _download_gathered] | path_join) | expanduser | realpath }}"
