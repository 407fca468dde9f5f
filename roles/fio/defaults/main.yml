---
fio_become: true
fio_windows_url: https://github.com/axboe/fio/releases/download/fio-3.42/fio-3.42-x64.msi
fio_windows_checksum: d6bc1c0eb7a4b3bd2810e6c0ce605917a4671cc126c9dae5be7eb4891464a5c6
fio_windows_file: ""
