---
diskspd_url: https://github.com/microsoft/diskspd/releases/download/v2.2/DiskSpd.ZIP
diskspd_checksum: 496df11e6375c1d564af3f8f2990734d9afc2b558469fd57b1bffa9313a5a6ce
diskspd_file: ""
