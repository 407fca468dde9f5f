---
minio_state: started
minio_url: ""
minio_checksum: ""
minio_file: ""
minio_address: 127.0.0.1
minio_folders: [/var/tmp]
minio_nodes:
  - host: "{{ inventory_hostname }}"
    address: "{{ minio_address }}"
    folders: "{{ minio_folders }}"
minio_port: 9000
minio_tls: false
minio_lifetime: 3600
minio_run: minio
