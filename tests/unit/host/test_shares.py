# SPDX-License-Identifier: GPL-3.0-or-later
"""The counters of NFS and SMB clients, and the stripe of an array."""

import pytest
from ansible_collections.shakedown.fleet.plugins.module_utils import _sampler, _shares, _volumes

from tests.unit.host.test_hardware import lay_out

MOUNTSTATS = """\
device /dev/sda1 mounted on / with fstype ext4
device nas:/my\\040export mounted on /mnt/nfs with fstype nfs4 statvers=1.1
\topts:\trw,vers=4.2
\tbytes:\t1 2 3 4 51200 102400 7 8
device //NAS/backup/sub mounted on /mnt/smb with fstype cifs
"""
CIFS = """\
Max requests in flight: 2
1) \\\\nas\\IPC$
SMBs: 1
Bytes read: 0  Bytes written: 0
2) \\\\nas\\backup
SMBs: 90
Bytes read: 1024  Bytes written: 2048
"""


@pytest.mark.parametrize(
    ("fs_type", "source", "counts"),
    [("nfs4", "nas:/my export", [51200, 102400]), ("cifs", "//NAS/backup/sub", [1024, 2048])],
)
def test_a_share_is_counted_by_what_crossed_the_wire(tmp_path, fs_type, source, counts):
    proc = lay_out(tmp_path, {"self/mountstats": MOUNTSTATS, "fs/cifs/Stats": CIFS})
    counter = _shares.share_counter(fs_type, source, proc)
    assert _sampler.Sample(0, proc).row([counter], [])[4:6] == counts
    assert _shares.share_counter(fs_type, "other:/", proc) is None


@pytest.mark.parametrize(
    ("least", "best", "stripe"), [(524288, 3145728, 3145728), (4096, 0, None), (512, 33553920, None)]
)
def test_a_stripe_is_believed_only_with_a_chunk(tmp_path, least, best, stripe):
    files = {"dev/block/9:0/queue/minimum_io_size": f"{least}", "dev/block/9:0/queue/optimal_io_size": f"{best}"}
    assert _volumes.stripe_of("9:0", lay_out(tmp_path, files)) == stripe
