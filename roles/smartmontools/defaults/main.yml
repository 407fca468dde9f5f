---
smartmontools_become: true
