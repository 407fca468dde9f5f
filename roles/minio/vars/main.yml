---
__minio_named: "{{ (shakedown_tool_paths | default({}) | from_yaml).minio | default('') }}"
__minio_fetches: >-
  {{ not __minio_named and not ansible_check_mode and shakedown_install | default(true) | bool
     and (minio_url or minio_file) is truthy }}
