#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Many QPs at once, and the limit on flows as they come and go.

source "$(dirname "$0")/lib/lib.sh"
source "$SELFTESTS/lib/hostile.sh"

# Five hosts, 16 QPs between each two, and traffic both ways on each, into ports that overflow.
all_to_all()
{
	local hosts=1,2,3,4,5 from to n groups=()

	need_rxeflow
	star_setup 5
	for n in ${hosts//,/ }; do
		bottleneck r "${PORT[n]}"
		perf_serve "$n"
	done
	for from in 1 2 3 4; do
		for ((to = from + 1; to <= 5; to++)); do
			groups+=(--flow "from=${IP4[from]},to=${IP4[to]}")
		done
	done
	perf_run - 5 --op mix --size 4k --qps 16 --depth 4 --count 7 --bidirectional --verify \
		"${groups[@]}"
	expect "messages" "$(perf_get .messages)" -eq $((5 * 64 * 7))
	for n in ${hosts//,/ }; do
		expect "flows extended at host $n" "$(counter "$n" negotiations)" -ge 64
	done
	expect "packets resent" "$(counter "$hosts" resent_packets)" -gt 0
	wait_until 20 has_no_flows "$hosts"
}

# many_connections COUNT: all start at once.
many_connections()
{
	local qps=$1

	need_rxeflow
	path_setup loss 1%
	perf_run 1 2 --op send --size 256 --qps "$qps" --depth 1 --rx-depth 2 --count 2 --verify \
		--timeout 60s
	expect "messages" "$(perf_get .messages)" -eq $((2 * qps))
	expect "flows made" "$(counter 1,2 flows_created)" -eq $((2 * qps))
	expect "packets resent" "$(counter 1,2 resent_packets)" -gt 0
	expect "packets over a limit" "$(counter 1,2 flow_limit_hits memory_limit_hits)" -eq 0
	wait_until 30 has_no_flows 1,2
}

# Only the receiver is short of flows, so its peer's extended packets have nowhere to go.
limit_at_one_end()
{
	need_rxeflow
	path_setup
	host_set 2 max-flows 2
	perf_start traffic 1 2 --size 4k --qps 4 --interval 5ms --verify
	wait_until 10 has_mode 1 extended,standard
	expect "flows" "$(counter 2 flows)" -eq 2
	expect "packets over the limit" "$(counter 2 flow_limit_hits)" -gt 0
	expect_progress 2 64
	finish_verified
	expect "QPs that delivered" \
		"$(perf_get '[.flows[] | select(.messages > 1)] | length' traffic)" -eq 4

	wait_until 10 has_no_flows 1,2
	host_set 2 max-flows 4
	start_extended --size 4k --qps 4 --interval 5ms
	wait_until 10 counter_reaches 2 flows 4
	finish_verified
}

ktap_case "all to all, with 64 QPs a host" all_to_all
ktap_case "1,200 connections under loss" many_connections 1200
[[ ${EXHAUSTIVE-} != 1 ]] || ktap_case "8,000 connections under loss" many_connections 8000
stock_case "max-flows at one end, and then raised" limit_at_one_end
ktap_run
