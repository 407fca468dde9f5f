---
warp_become: true
# Left empty, the URL and the checksum are those of the pinned release for the host's architecture.
warp_url: ""
warp_checksum: ""
warp_file: ""
# No versioned address and no published checksum are known for Windows.
warp_windows_url: https://dl.min.io/aistor/warp/release/windows-amd64/warp.exe
warp_windows_checksum: ""
warp_windows_file: ""
