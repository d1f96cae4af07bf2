#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Hosts in network namespaces of their own, which stock rxe allows from Linux 7.1. All call their
# device eth0, and each pair has the same two addresses.
# machines: 7 6.1-engine 6.12-engine 7-engine

source "$(dirname "$0")/lib/lib.sh"

NEAR=198.18.0.1
FAR=198.18.0.2
PATH_RATE=20mbit

rxe_is_gone()
{
	[[ ! -e /sys/class/infiniband/rxt$1 ]]
}

namespace_rxe_remove()
{
	rxe_is_gone "$1" || on "$1" rdma link del "rxt$1"
}

# namespace_host NAME ADDRESS
namespace_host()
{
	on "$1" ip -batch - <<-EOF
	address add $2/24 dev eth0
	link set eth0 up
	EOF
	on "$1" ethtool -K eth0 tx-udp-segmentation off >/dev/null
	on "$1" rdma link add "rxt$1" type rxe netdev eth0 || skip "rxe has no namespaces here"
	defer namespace_rxe_remove "$1"
	[[ ${STOCK-} != 1 ]] || on "$1" rxeflow set dev eth0 enable off
}

# pair_add CLIENT SERVER: two hosts on one cable.
pair_add()
{
	router_add "$1"
	router_add "$2"
	ip link add eth0 netns "${NS[$1]}" type veth peer eth0 netns "${NS[$2]}"
	namespace_host "$1" "$NEAR"
	namespace_host "$2" "$FAR"
	spawn "server-$2" ip netns exec "${NS[$2]}" rxeflow-perf server --device "rxt$2"
}

# pair_start CLIENT: verified WRITEs, over a cable that soon loses 2% of them.
pair_start()
{
	qdisc_set "$1" eth0 netem rate "$PATH_RATE" delay 1ms
	spawn "$1" ip netns exec "${NS[$1]}" rxeflow-perf client "$FAR" -j --device "rxt$1" \
		--verify --size 16k --duration 1000s --started "$TMP/$1.started"
	wait_until 30 test -e "$TMP/$1.started"
	qdisc_set "$1" eth0 netem rate "$PATH_RATE" delay 1ms loss 2%
}

pair_finish()
{
	perf_finish "$1"
	expect "bytes verified from $1" "$(perf_get .verified_bytes "$1")" -gt 0
}

# shown HOST COMMAND JQ_FILTER
shown()
{
	on "$1" rxeflow -j "$2" | jq -r "$3"
}

has_counted()
{
	(($(shown "$1" stats ".[0].counters.$2") >= $3))
}

separate_settings()
{
	need_rxeflow
	pair_add a b
	pair_add c d
	on a rxeflow set dev eth0 dscp 26
	on c rxeflow set dev eth0 recovery go-back-n cc dcqcn
	pair_start a
	pair_start c
	wait_until 30 has_counted a resent_packets 5
	wait_until 30 has_counted c lost_packets 2

	expect "a's flows" "$(shown a flows '.[] | "\(.mode) \(.cc) \(.dscp)"')" = "extended auto 26"
	expect "c's flows" "$(shown c flows '.[] | "\(.mode) \(.cc) \(.dscp)"')" = "standard dcqcn 0"
	expect "b's ports" "$(shown b show '.[] | "\(.ibdev) \(.dscp)"')" = "rxtb 0"
	expect "ports seen from outside" "$(rxeflow -j show | jq 'any(.ibdev | test("^rxt"))')" = false
	pair_finish a
	pair_finish c
	expect "private packets at d" \
		"$(shown d stats '.[0].counters | .rx_extended_packets + .rx_control_packets')" -eq 0
}

# The module has to find devices that are already in other namespaces.
loaded_afterwards()
{
	own_module rxe_flow
	need_module rdma_rxe
	pair_add a b
	modprobe rxe_flow
	pair_start a
	wait_until 30 has_counted a resent_packets 5
	expect_failure rmmod rxe_flow
	pair_finish a
}

deleted_with_packets_held()
{
	own_module rxe_flow
	need_rxeflow
	pair_add a b
	pair_start a
	# TCP must get through to close, or its socket keeps the namespace alive.
	qdisc_set a eth0 netem
	on b nft -f - <<-EOF
	table inet faults {
		chain drops {
			type filter hook input priority 0
			udp dport 4791 drop
		}
	}
	EOF
	expect "bytes held" "$(shown a stats '.[0].counters.held_bytes')" -gt 0
	kill -KILL "${PID[a]}"
	stop a
	ip netns del "${NS[a]}"
	stop server-b
	wait_until 20 rxe_is_gone a
	wait_until 20 rxe_is_gone b
	unload_rxeflow
	# For clean-up to delete. While an rxe device is going, no namespace can be made.
	wait_until 10 ip netns add "${NS[a]}"
}

ktap_case "each namespace has its own settings, flows and counters" separate_settings
stock_case "the module finds the devices of other namespaces" loaded_afterwards
ktap_case "a namespace is deleted with packets held" deleted_with_packets_held
ktap_run
