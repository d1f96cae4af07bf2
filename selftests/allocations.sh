#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# An allocation that fails costs time, never data, and leaves nothing half made.
# machines: debug-smp debug-smp-engine

source "$(dirname "$0")/lib/lib.sh"
source "$SELFTESTS/lib/hostile.sh"

expect_failures_and_no_remains()
{
	allow_allocations
	expect "failures counted" "$(counter 1,2 alloc_failures)" -gt 0
	wait_until 60 has_no_flows 1,2
}

# under_traffic SETUP...: loss makes the receivers hold packets too.
under_traffic()
{
	need_rxeflow
	"$@"
	start_extended --op send --size 16k --qps 2 --depth 2 --bidirectional --timeout 60s
	path_shape loss 2%
	fail_allocations 10
	expect_progress 1,2 600
	finish_verified
	expect_failures_and_no_remains
}

# With nothing shaped, packets leave and arrive in batches.
in_batches()
{
	need_rxeflow
	star_setup 2
	host_offload 1 on
	host_set 1 cc none
	start_extended --timeout 60s
	fail_allocations 10
	expect_progress 2 1000
	finish_verified
	expect "batches" "$(counter 1 tx_batches)" -gt 0
	expect_failures_and_no_remains
}

# new_flows PERCENT
new_flows()
{
	need_rxeflow
	path_setup
	fail_allocations "$1"
	perf_run 1 2 --op send --size 2k --qps 16 --depth 1 --count 4 --verify --timeout 60s
	expect_failures_and_no_remains
}

none_for_a_while()
{
	need_rxeflow
	path_setup
	start_extended --op write --size 16k --depth 2 --timeout 60s
	fail_allocations 100
	sleep 1
	allow_allocations
	wait_until 60 has_mode 1 extended
	expect_progress 2 200
	finish_verified
	expect_failures_and_no_remains
}

# A request is refused or takes effect; the answer to one that did may itself be lost.
settings()
{
	local paths shown refused=0

	need_rxeflow
	star_setup 1
	for paths in {2..13}; do
		fail_allocations 50
		host_set 1 paths "$paths" dscp "$paths" 2>/dev/null || refused=$((refused + 1))
		allow_allocations
		shown=$(rxeflow -j show dev "${DEV[1]}" | jq '.[0] | .paths == ([.dscp, 1] | max)')
		[[ $shown == true ]] || fail "half of a request was applied"
	done
	expect "requests refused" "$refused" -gt 0
}

# A device that the module could not attach to runs as stock rxe.
attaching()
{
	local unattached=0

	need_rxeflow
	path_setup
	for _ in {1..12}; do
		rdma link del "${RXE[1]}"
		fail_allocations 25
		rdma link add "${RXE[1]}" type rxe netdev "${DEV[1]}"
		allow_allocations
		rxeflow show dev "${DEV[1]}" &>/dev/null || unattached=$((unattached + 1))
	done
	expect "devices left to rxe" "$unattached" -gt 0
	perf_run 1 2 --size 4k --count 8 --verify
}

ktap_case "one in ten fails under traffic" under_traffic path_setup
ktap_case "one in ten fails while packets are split" under_traffic narrow_setup route
ktap_case "one in ten fails in batches" in_batches
stock_case "one in three fails as flows are made" new_flows 33
stock_case "all fail as flows are made" new_flows 100
ktap_case "all fail for a second under traffic" none_for_a_while
ktap_case "half fail as settings change" settings
stock_case "a quarter fail as devices are added" attaching
ktap_run
