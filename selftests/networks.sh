#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Loss is repaired in the networks that people have. IPsec has a file of its own.
# machines: 6.12 6.12-engine

source "$(dirname "$0")/lib/lib.sh"
source "$SELFTESTS/lib/networks.sh"

# Less traffic competes with the test for the CPU.
PATH_RATE=20mbit

# repaired_over KIND
repaired_over()
{
	need_rxeflow
	network_setup "$1"
	expect_repair
}

tagged()
{
	need_rxeflow
	network_setup vlan
	router_count tagged forward iifname "${PORT[1]}.10" udp dport 4791
	expect_repair
	expect "packets on the VLAN" "$(router_counted tagged)" -ge "$(counter 2 rx_extended_packets)"
}

jumbo_frames()
{
	need_rxeflow
	network_setup jumbo
	router_count long forward udp length gt 4096
	expect_repair
	expect "packets of rxe's largest MTU" "$(router_counted long)" -gt 50
	expect "packets split" "$(counter 1,2 tx_split_packets)" -eq 0
}

refused()
{
	"$@" nft -j list counter inet rxeflow_stateful refused | jq '.nftables[].counter.packets // empty'
}

# Each path is a connection of its own, and none ever sees a reply.
stateful_firewalls()
{
	need_rxeflow
	network_setup conntrack
	host_set 1,2 paths 4
	expect_repair
	expect "connections at the router" \
		"$(on r conntrack -L -f ipv6 -p udp 2>/dev/null | wc -l)" -ge 8
	expect "packets refused" $(($(refused on r) + $(refused))) -eq 0
}

# A failover replaces the device's GIDs, which fails its QPs with or without the module.
bond_failover()
{
	need_rxeflow
	network_setup bond
	start_extended --size 16k
	ip link set "${DEV[1]}" type bond active_slave rxts1
	if [[ $DRIVER == engine ]]; then
		expect_progress 1,2 2000
		finish_verified
	else
		wait_until 20 has_ended traffic
		expect "the old connection's success" "$(perf_get .ok traffic)" = false
	fi
	expect_repair
	expect "packets on the second cable" "$(</sys/class/net/rxts1/statistics/tx_packets)" -ge 100
}

# One cable is longer, so every second packet is overtaken.
bond_round_robin()
{
	need_rxeflow
	BOND_MODE=balance-rr network_setup bond
	start_extended --op mix --size 16k
	tc qdisc add dev rxts1 root netem delay 2ms
	expect_progress 2 600
	finish_verified
	expect "packets put back in order" "$(counter 2 rx_out_of_order)" -gt 50
	expect_timed "rxe's retries" "$(rxe_retries 1,2)" -eq 0
}

# A VLAN has its parent's MAC address, so two hosts have the same link-local addresses on each.
# Every packet on VLAN 20 is short, which tells whose it is.
same_addresses_on_two_vlans()
{
	local n id

	need_module 8021q
	need_rxeflow
	network_setup link-local
	for id in 10 20; do
		for n in 1 2; do
			netdev_add "${DEV[n]}.$id" up link "${DEV[n]}" type vlan id "$id"
		done
	done
	link_local_serve .10
	perf_start long 1 2 --verify --size 16k --depth 2
	link_local_serve .20
	start_extended --size 64
	spawn astray tcpdump -Z root -lni "${DEV[1]}.20" udp and greater 1000
	wait_until 10 grep -qs listening "$TMP/astray.err"
	path_shape loss 2%
	wait_until 30 counter_reaches 1 resent_packets 5
	finish_verified
	perf_finish long
	stop astray
	expect "packets on the wrong VLAN" "$(grep -c UDP "$TMP/astray.out" || true)" -eq 0
}

# batched_over KIND: with nothing shaped. Host 1's batches cross its cable whole if they can.
batched_over()
{
	need_rxeflow
	"network_$1"
	ethtool -K rxth1 tx-udp-segmentation on >/dev/null
	host_set 1,2 cc none
	perf_run 1 2 --op send --count 12 --bidirectional --verify
	expect "batches from host 1" "$(counter 1 tx_batches)" -gt 0
	expect "batches from host 2" "$(counter 2 tx_batches)" -gt 0
	expect "malformed packets" "$(counter 1,2 rx_malformed)" -eq 0
}

ktap_case "link-local IPv6" repaired_over link-local
ktap_case "a VLAN" tagged
ktap_case "a bridge" repaired_over bridge
ktap_case "a macvlan" repaired_over macvlan
ktap_case "VXLAN" repaired_over vxlan
ktap_case "MTU 9000" jumbo_frames
ktap_case "global IPv6 through stateful firewalls, on four paths" stateful_firewalls
ktap_case "a bond, after a failover" bond_failover
ktap_case "two VLANs with the same addresses stay apart" same_addresses_on_two_vlans
if [[ ${EXHAUSTIVE-} == 1 ]]; then
	ktap_case "a round-robin bond reorders" bond_round_robin
	for kind in vlan bond bridge macvlan conntrack ipsec; do
		ktap_case "batches over $kind" batched_over "$kind"
	done
fi
ktap_run
