# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# NVMe over Fabrics between two hosts: a kernel user of RDMA, with a RAM disk as its target.

NVME_NAME=rxeflow-selftest
NVMET=/sys/kernel/config/nvmet
NVME_TRANSPORT=rdma

# nvme_export N MIB
nvme_export()
{
	local subsystem=$NVMET/subsystems/$NVME_NAME port=$NVMET/ports/4791

	# Someone else's RAM disks may hold data.
	own_module brd
	modprobe brd rd_nr=1 rd_size=$(($2 * 1024))
	need_module nvmet
	need_module "nvmet_$NVME_TRANSPORT"
	if ! mountpoint -q /sys/kernel/config; then
		mount -t configfs configfs /sys/kernel/config
		defer umount /sys/kernel/config
	fi

	mkdir "$subsystem" "$subsystem/namespaces/1" "$port"
	defer rmdir "$port" "$subsystem/namespaces/1" "$subsystem"
	echo 1 >"$subsystem/attr_allow_any_host"
	echo -n /dev/ram0 >"$subsystem/namespaces/1/device_path"
	echo 1 >"$subsystem/namespaces/1/enable"
	echo "$NVME_TRANSPORT" >"$port/addr_trtype"
	echo ipv4 >"$port/addr_adrfam"
	echo "${IP4[$1]}" >"$port/addr_traddr"
	echo 4420 >"$port/addr_trsvcid"
	ln -s "$subsystem" "$port/subsystems"
	defer rm "$port/subsystems/$NVME_NAME"
}

nvme_disconnect()
{
	echo 1 >"$1/delete_controller"
}

# Sets NVME_DISK. With native multipath, the controller lists nvmeXcYn1 for the disk nvmeXn1.
nvme_find_disk()
{
	local paths=("$1"/nvme*n1)

	[[ ${paths[0]##*/} =~ ^(nvme[0-9]+)(c[0-9]+)?n1$ ]] || return
	NVME_DISK=/dev/${BASH_REMATCH[1]}n1
	[[ -b $NVME_DISK ]]
}

# nvme_setup INITIATOR TARGET MIB: connect to a disk of that size, and make data to fill it.
nvme_setup()
{
	local options=transport=$NVME_TRANSPORT,trsvcid=4420,nqn=$NVME_NAME controller

	nvme_export "$2" "$3"
	need_module "nvme_$NVME_TRANSPORT"
	echo "$options,traddr=${IP4[$2]},host_traddr=${IP4[$1]}" >/dev/nvme-fabrics
	controller=$(grep -lx "$NVME_NAME" /sys/class/nvme/*/subsysnqn)
	controller=${controller%/*}
	defer nvme_disconnect "$controller"
	wait_until 10 nvme_find_disk "$controller"
	head -c "$3M" /dev/urandom >"$TMP/written"
}

nvme_write()
{
	dd if="$TMP/written" of="$NVME_DISK" bs=1M oflag=direct status=none
}

nvme_read()
{
	dd if="$NVME_DISK" of="$TMP/read" bs=1M iflag=direct status=none
}

nvme_compare()
{
	local written

	written=$(cksum <"$TMP/written")
	expect "checksum of the target's disk" "$(cksum </dev/ram0)" = "$written"
	expect "checksum of what was read" "$(cksum <"$TMP/read")" = "$written"
}
