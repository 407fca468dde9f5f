---
iozone_become: true
