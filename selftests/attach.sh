#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The module and rxe devices come and go in any order, also under verified traffic.
# machines: 6.12 6.12-smp

source "$(dirname "$0")/lib/lib.sh"

expect_extended_traffic()
{
	perf_run 1 2 --op mix --size 4k --count 140 --verify
	expect "extended packets from host 1" "$(counter 1 tx_extended_packets)" -gt 0
	expect "extended packets from host 2" "$(counter 2 tx_extended_packets)" -gt 0
}

devices_first()
{
	own_module rxe_flow
	path_setup
	modprobe rxe_flow
	expect_extended_traffic
}

device_added_again()
{
	need_rxeflow
	path_setup
	expect_extended_traffic
	stop "server-${IP4[2]}"
	remove_rxe "${RXE[2]}"
	expect_failure rxeflow stats dev "${DEV[2]}"
	host_rxe 2
	expect_extended_traffic
}

# A QP that was connected before the module came has no flow, and so does not hold it. Stock rxe
# does its retries, and fails a mix of operations on one QP at a timeout even with no module.
loaded_under_traffic()
{
	own_module rxe_flow
	path_setup
	perf_start traffic - 2 --size 16k --interval 5ms --verify \
		--flow "from=$(address 1),op=write" --flow "from=$(address 1),op=read"
	expect_progress 1,2
	modprobe rxe_flow
	expect_progress 1,2
	expect "flows" "$(counter 1,2 flows_created)" -eq 0
	expect_extended_traffic
	wait_until 10 has_no_flows 1,2
	rmmod rxe_flow
	expect_progress 1,2
	finish_verified
}

# start_both_ways OPTION...: WRITEs and atomics on 12 QPs, with packets held at both ends.
start_both_ways()
{
	own_module rxe_flow
	need_rxeflow
	PATH_RATE=20mbit path_setup loss 2%
	perf_start traffic - 2 --verify --bidirectional --qps 6 --size 16k "$@" \
		--flow "from=$(address 1),op=write" --flow "from=$(address 1),op=fetch-add"
	wait_until 10 counter_reaches 1,2 resent_packets 5
}

expect_unload_refused()
{
	expect_failure rmmod rxe_flow 2>"$TMP/refusal"
	expect "refusals that say so" "$(grep -c 'rxe_flow is in use' "$TMP/refusal")" -eq 1
}

unloaded_under_traffic()
{
	start_both_ways
	expect_unload_refused
	expect_progress 1,2
	finish_verified
	wait_until 10 has_no_flows 1,2
	rmmod rxe_flow
}

# switched_off HOSTS OPTION...
switched_off()
{
	local private

	start_both_ways "${@:2}"
	host_set "$1" enable off
	expect_progress 1,2
	expect "mode" "$(flows "${1%,*}" '[.[] | .mode + " " + .cc] | unique | join(",")')" = \
		"standard none"
	private=$(counter "$1" tx_extended_packets)
	expect_progress 1,2
	expect "private packets since" "$(counter "$1" tx_extended_packets)" -eq "$private"
	host_set "$1" enable on
	wait_until 10 counter_reaches "$1" tx_extended_packets $((private + 100))
	finish_verified
}

# switched_off_mid_read OPTION...: the READs take 17 s, and must not time out.
switched_off_mid_read()
{
	own_module rxe_flow
	need_rxeflow
	PATH_RATE=5mbit path_setup
	start_extended --op read --size 1m --depth 10 --count 10 --timeout 60s "$@"
	expect_unload_refused
	host_set 1,2 enable off
	reap traffic
	expect "verified bytes" "$(perf_get .verified_bytes traffic)" -eq $((10 << 20))
}

# Neither request waits for the peer.
refused_in_a_blackout()
{
	own_module rxe_flow
	need_rxeflow
	path_setup
	start_extended --op read --size 1m --depth 4 --timeout 60s
	router_drop r
	expect_unload_refused
	host_set 1,2 enable off
	router_pass r
	expect_progress 1
	finish_verified
}

stock_case "devices that were there before the module" devices_first
ktap_case "a device added later, deleted and added again" device_added_again
stock_case "loading and unloading beside an older QP" loaded_under_traffic
stock_case "unloading is refused while QPs use the module" unloaded_under_traffic
ktap_case "both ends are switched off under traffic" switched_off 1,2
ktap_case "one end is switched off under QPs with no retries" switched_off 1 --retry 0 \
	--ack-timeout 17
ktap_case "switching off amid large READs with no timeout" switched_off_mid_read --ack-timeout 0
ktap_case "unloading and switching off in a blackout" refused_in_a_blackout
ktap_run
