#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Large READs are asked for chunk by chunk, whatever the peer, the path and the module's comings
# and goings.

source "$(dirname "$0")/lib/lib.sh"

# Three chunks of 256 packets take 1.8 MiB, and one of these READs whole would take 9 MiB.
LARGE=(--op read --size 4m)
RESPONDER_MEMORY=3mb

# bounded_memory OPTION...
bounded_memory()
{
	need_rxeflow
	path_setup
	host_set 2 max-memory "$RESPONDER_MEMORY"
	perf_run 1 2 "${LARGE[@]}" --count 2 --depth 2 --verify "$@"
	expect "chunks" "$(counter 1 tx_read_pieces)" -ge 14
	expect "packets over the responder's limit" "$(counter 2 memory_limit_hits)" -eq 0
	expect_timed "rxe's retries" "$(rxe_retries 1,2)" -eq 0
}

# The path queues 1,000 packets, so it would drop most of a whole READ.
stock_responder()
{
	need_rxeflow
	path_setup
	host_set 2 enable off
	perf_run 1 2 "${LARGE[@]}" --count 2 --depth 2 --verify
	expect "chunks" "$(counter 1 tx_read_pieces)" -ge 30
	expect_timed "packets dropped on the path" "$(port_stat 1 drops)" -eq 0
	expect_timed "rxe's retries" "$(rxe_retries 1,2)" -eq 0
}

small_reads_stay_whole()
{
	need_rxeflow
	path_setup
	perf_run 1 2 --op read --size 200k --count 6 --verify
	expect "chunks" "$(counter 1 tx_read_pieces)" -eq 0
}

# Each direction counts by itself. With one count, chance decides how many drops hit responses.
every_256th_dropped()
{
	local host

	need_rxeflow
	path_setup
	perf_run 1 2 --op send --size 64 --count 20 --depth 1
	for host in 1 2; do
		router_drop r oifname "${PORT[host]}" numgen inc mod 256 == 255
	done
	perf_run 1 2 "${LARGE[@]}" --count 2 --depth 2 --verify
	expect "resends" "$(counter 2 resent_packets)" -ge $((30 * 1024 / PACKET_BYTES))
	expect_timed "rxe's retries" "$(rxe_retries 1,2)" -eq 0
}

# going_back NETEM...: each fault makes the requester ask again, from the middle of a chunk.
going_back()
{
	need_rxeflow
	path_setup "$@"
	host_set 1,2 recovery go-back-n
	perf_run 1 2 --op read --size 700k --count 4 --depth 4 --verify
	expect "rounds" "$(counter 1 rxe_rounds_passed)" -gt 0
	expect "chunks" "$(counter 1 tx_read_pieces)" -gt 0
}

among_other_operations()
{
	need_rxeflow
	path_setup loss 1%
	perf_run 1 2 --op mix --size 300k --count 28 --verify
	expect "chunks" "$(counter 1 tx_read_pieces)" -gt 0
}

# The path loses packets as the module is switched off, so that chunks are being repaired.
switched_off_and_on()
{
	local round

	need_rxeflow
	path_setup
	start_extended --op read --size 700k --depth 2
	for round in 1 2; do
		wait_until 30 counter_reaches 1 tx_read_pieces $(($(counter 1 tx_read_pieces) + 3))
		path_shape loss 0.5%
		host_set "$1" enable off
		expect_progress 1 $((round * 200))
		host_set "$1" enable on
		path_shape
	done
	finish_verified
}

ktap_case "a large READ holds little at the responder" bounded_memory
ktap_case "so it does across PSN wrap, with room for one READ" bounded_memory --psn 16776000 --reads 1
ktap_case "a stock responder is held back too" stock_responder
ktap_case "a small READ stays whole" small_reads_stay_whole
ktap_case "every 256th packet is dropped" every_256th_dropped
ktap_case "retries after loss are cut as the original was" going_back loss 0.5%
ktap_case "no chunk is asked for past a corrupted response" going_back corrupt 0.5%
ktap_case "large READs keep their place among other operations" among_other_operations
ktap_case "the requester is switched off and on mid-READ" switched_off_and_on 1
ktap_case "both ends are switched off and on mid-READ" switched_off_and_on 1,2
ktap_run
