#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Reaching a bound is counted and costs no data, and a black hole is reported.

source "$(dirname "$0")/lib/lib.sh"

too_many_flows()
{
	need_rxeflow
	path_setup
	host_set 1,2 max-flows 2
	perf_run 1 2 --qps 4 --size 8k --count 10 --verify
	expect "flows" "$(counter 1 flows_created)" -eq 2
	expect "QPs left to rxe" "$(counter 1 flow_limit_hits)" -eq 2
}

holds_no_memory()
{
	(($(counter "$1" held_bytes) == 0))
}

# A stock requester asks for a READ whole, and here it would take 4.5 MiB. The router's queue has
# room for all of it, and the responder's pacer for next to nothing.
responses_beyond_memory()
{
	need_rxeflow
	path_setup limit 4000
	host_set 1 enable off
	host_set 2 max-memory 256kb cc dcqcn speed 1mbit
	perf_start traffic 1 2 --op read --size 2m --count 1 --verify --ack-timeout 20
	wait_until 10 counter_reaches 2 memory_limit_hits 1800
	# Each CPU counts up to 128 KiB by itself.
	expect "bytes held" "$(counter 2 held_bytes)" -le $(((256 + 132 * $(nproc)) * 1024))
	reap traffic
	expect "verified bytes" "$(perf_get .verified_bytes traffic)" -eq $((2 << 20))
	wait_until 10 holds_no_memory 2
}

# Requests cannot be let go before their answer, so only rxe's window bounds them: 129 packets
# for each QP, in buffers of 2,304 bytes.
requests_beyond_memory()
{
	need_rxeflow
	path_setup
	host_set 1 max-memory 256kb
	router_drop r
	perf_start traffic 1 2 --qps 4 --size 256k --depth 2 --count 2 --verify
	wait_until 10 counter_reaches 1 rxe_rounds_passed 12
	expect "packets taken from rxe" "$(rxe_counter 1 sent_pkts)" -eq $((4 * 129))
	expect "bytes held" "$(counter 1 held_bytes)" -le $((4 * 129 * 2304))
	router_pass r
	reap traffic
	wait_until 10 holds_no_memory 1
}

flow_events()
{
	jq -r .event "$TMP/monitor.out" | xargs
}

black_hole()
{
	need_rxeflow
	path_setup
	monitor_start monitor rxeflow -j monitor dev "${DEV[1]}"
	start_extended --size 16k --depth 2
	router_drop r
	wait_until 10 grep -q fell-back "$TMP/monitor.out"
	expect "reason" "$(flows 1 '.[0].mode_reason')" = peer-silent

	router_pass r
	wait_until 10 has_mode 1 extended
	finish_verified
	expect "events" "$(flow_events)" = "peer-negotiated flow-stalled fell-back peer-negotiated"
}

stock_case "QPs beyond max-flows run as stock rxe" too_many_flows
stock_case "WRITEs beyond max-memory" requests_beyond_memory
stock_case "READ responses beyond max-memory" responses_beyond_memory
ktap_case "a black hole is reported, and outlived" black_hole
ktap_run
