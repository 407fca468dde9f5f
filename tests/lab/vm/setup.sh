# SPDX-License-Identifier: GPL-3.0-or-later
# Runs in the guest under bash, and turns the blank devices of hardware.py into a healthy server.
# New disks hold only zeros, so mirrors are in step and need no first sync.
set -euo pipefail

udevadm settle --timeout=900
serials=$(lsblk --nodeps --noheadings --paths --output NAME,SERIAL)

# Kernel names change between boots.
disks() {
    awk -v serial="$1" '$2 == serial { print $1; found = 1 } END { exit !found }' <<<"$serials" ||
        { echo "no disk has the serial $1" >&2 && return 1; }
}

# mount_at NAME DEVICE [OPTION...]
mount_at() {
    mount --mkdir "${@:3}" "$2" "/mnt/$1"
    chown bench: "/mnt/$1"
}

# ext4 NAME DEVICE [SIZE]
ext4() {
    mkfs.ext4 -qF -b 4096 -E nodiscard,assume_storage_prezeroed=1 "${@:2}"
    mount_at "$1" "$2" -t ext4
}

set_up_nvme() {
    ext4 nvme1 "$(disks SN-NVME1)"
    ext4 nvme2 "$(disks SN-NVME2)"
    ext4 dual "$(disks SN-DUAL)"
}

set_up_md() {
    # The bitmap lets a failed member come back without a full rebuild.
    mdadm --create /dev/md0 --quiet --run --level=1 --raid-devices=2 --assume-clean --bitmap=internal \
        "$(disks SN-MD1)" "$(disks SN-MD2)"
    ext4 md /dev/md0
}

set_up_lvm() {
    echo 'activation { monitoring = 0 }' >/etc/lvm/lvmlocal.conf
    vgcreate --quiet vg "$(disks SN-LVM1)" "$(disks SN-LVM2)"
    lvcreate --quiet --yes --type raid1 --mirrors 1 --nosync --extents 100%FREE --name mirror vg
    ext4 lvm /dev/vg/mirror
}

set_up_btrfs() {
    local under other
    under=$(disks SN-BTRFS1) other=$(disks SN-BTRFS2)
    # The offset keeps Btrfs from finding the same leg on the disk beneath.
    dmsetup create leg --table "0 $(($(blockdev --getsz "$under") - 2048)) linear $under 2048"
    mkfs.btrfs --quiet --nodiscard --data raid1 --metadata raid1 /dev/mapper/leg "$other"
    mount_at btrfs /dev/mapper/leg -t btrfs -o "device=$other"
}

set_up_multipath() {
    local paths
    mapfile -t paths < <(disks SN-LUN)
    dmsetup create mpatha --uuid mpath-35000c50000000001 \
        --table "0 $(blockdev --getsz "${paths[0]}") multipath 0 0 1 1 round-robin 0 2 1 ${paths[0]} 1 ${paths[1]} 1"
    ext4 multipath /dev/mapper/mpatha
}

set_up_scsi_debug() {
    # QEMU cannot throttle this disk. One request of 256 KiB at a time, in 8 ms, comes to about 30 MB/s.
    # Its bad sectors are the last MiB, which the file system leaves out.
    modprobe scsi_debug dev_size_mb=257 max_queue=1 ndelay=8000000 medium_error_start=524288 medium_error_count=2048
    local block='/sys/bus/pseudo/drivers/scsi_debug/adapter0/host*/target*/*/block/*' disk
    until disk=$(compgen -G "$block") && [[ -b /dev/${disk##*/} ]]; do sleep 0.2; done
    ext4 debug "/dev/${disk##*/}" 256M
    echo 256 >"$disk/queue/max_sectors_kb"
}

set_up_bond() {
    # Without IPv6 the ports do not hear each other's chatter, which the backup would count as dropped.
    echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6
    modprobe bonding max_bonds=0
    ip -batch - <<END
link add bond0 type bond mode active-backup miimon 100
link set eth1 master bond0
link set eth2 master bond0
address add 192.0.2.10/24 dev bond0
link set bond0 up
END
}

set_up_board() {
    modprobe --all ipmi_si ipmi_devintf
    # Corrected machine checks are found by polling, by default every five minutes.
    echo 1 >/sys/devices/system/machinecheck/machinecheck0/check_interval
}

declare -A started
for part in nvme md lvm btrfs multipath scsi_debug bond board; do
    "set_up_$part" </dev/null &
    started[$part]=$!
done
status=0
for part in "${!started[@]}"; do
    wait "${started[$part]}" || { echo "$part could not be set up" >&2 && status=1; }
done
udevadm settle --timeout=900
sync
exit $status
