#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# rdma_core.sh [PATTERN]: rdma-core's own tests, on one device that talks to itself.

source "$(dirname "$0")/lib.sh"

need_module rdma_rxe
ip link add rxt0 up type veth peer rxt1
defer remove_netdev rxt0
sysctl -qw net.ipv6.conf.rxt0.accept_dad=0
ip link set rxt1 up
ip address add 198.18.0.1/24 dev rxt0
rdma link add rxt0 type rxe netdev rxt0
defer remove_rxe rxt0
wait_until 10 grep -q ffff /sys/class/infiniband/rxt0/ports/1/gids/1
python3 "$LIB/rdma_core.py" rxt0 "$TMP" "$@"
