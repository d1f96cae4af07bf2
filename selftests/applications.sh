#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Storage and MPI at 1% loss, with their data checked.
# machines: 6.12-smp-engine
# vm: --cx16

source "$(dirname "$0")/lib/lib.sh"

NFS_PORT=20049

lossy_path()
{
	need_rxeflow
	path_setup loss 1%
}

expect_repairs()
{
	expect "packets resent" "$(counter 1,2 resent_packets)" -gt 0
}

nvme_with_fio()
{
	need_commands fio
	lossy_path
	nvme_setup 1 2 4
	expect_success fio --name verified --filename "$NVME_DISK" --direct 1 --ioengine libaio \
		--iodepth 8 --rw randwrite --bsrange 4k-128k --verify crc32c --verify_state_save 0 \
		--output "$TMP/fio.out"
	expect_repairs
}

# mounted MOUNT_ARGUMENT... DIRECTORY
mounted()
{
	mkdir -p "${*: -1}"
	mount "$@"
	defer umount "${*: -1}"
}

nfs()
{
	need_commands exportfs rpc.nfsd rpc.mountd
	lossy_path
	need_module nfsd
	need_module rpcrdma
	mounted -t tmpfs state /var/lib/nfs
	mounted -t nfsd nfsd /proc/fs/nfsd
	mounted -t tmpfs export "$TMP/export"
	touch /var/lib/nfs/etab
	exportfs -o rw,fsid=0,insecure,no_root_squash "${IP4[1]}:$TMP/export" "${IP4[2]}:$TMP/export"
	defer exportfs -f
	spawn mountd rpc.mountd --foreground -N 2 -N 3
	rpc.nfsd -N 3 --grace-time 10 --rdma="$NFS_PORT" 2
	defer rpc.nfsd 0
	# The client takes its source address from the route.
	ip route add "${IP4[2]}" via 198.18.1.254 src "${IP4[1]}" table "$((FIRST_TABLE + 1))"
	ip rule add pref "$PREF_LEAVING" to "${IP4[2]}" lookup "$((FIRST_TABLE + 1))"
	defer ip rule del pref "$PREF_LEAVING" to "${IP4[2]}"
	mounted -t nfs -o "vers=4.2,proto=rdma,port=$NFS_PORT" "${IP4[2]}:/" "$TMP/client"

	head -c 4M /dev/urandom >"$TMP/written"
	dd if="$TMP/written" of="$TMP/client/file" bs=1M oflag=direct status=none
	expect_success cmp "$TMP/written" "$TMP/export/file"
	expect_success cmp "$TMP/written" <(dd if="$TMP/client/file" bs=1M iflag=direct status=none)
	expect_repairs
}

open_mpi()
{
	need_commands mpirun
	lossy_path
	UCX_TLS=rc_verbs,ud_verbs,self UCX_IB_GID_INDEX=$(gid_index 1) expect_success timeout 120 \
		mpirun --allow-run-as-root --oversubscribe -n 2 --mca pml ucx --mca pml_ucx_tls any \
		--mca pml_ucx_devices any python3 "$LIB/mpi_exchange.py" "${RXE[@]}"
	expect_repairs
}

ktap_case "NVMe over Fabrics, verified by fio" nvme_with_fio
ktap_case "NFS over RDMA" nfs
ktap_case "Open MPI over UCX" open_mpi
ktap_run
