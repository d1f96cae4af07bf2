#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# machines: 6.12
# timeout: 600
# The findings of the PFC and DCQCN papers, each with its cure off and then on. lib/lossless.sh has
# the topologies, and the benchmark has the rates.

source "$(dirname "$0")/lib/lib.sh"

fabric_counter()
{
	switch_counter "$SWITCHES" all "$1"
}

# incast SWITCH_COUNT
incast()
{
	local router port before

	need_rxeflow
	need_full_ports
	pfc_incast_setup "$1" off
	perf_try "$SENDERS" "$SINK" --verify --size 16k --count 8
	expect "discards without PFC" "$(fabric_counter "$ALL_DISCARDS")" -gt 0
	expect "packets that rxe got out of order" "$(rxe_counter "$SINK" out_of_seq_request)" -gt 0

	for router in ${SWITCHES//,/ }; do
		for port in $(switch_ports "$router" all); do
			on "$router" rxeflow switch del dev "$port"
		done
	done
	lossless_fabric prio-pfc 3:on
	before=$(rxe_counter "$SINK" out_of_seq_request duplicate_request)
	perf_run "$SENDERS" "$SINK" --verify --count 4
	expect "discards with PFC" "$(fabric_counter "$ALL_DISCARDS")" -eq 0
	expect_timed "packets that rxe got out of order or twice" \
		"$(($(rxe_counter "$SINK" out_of_seq_request duplicate_request) - before))" -eq 0
	expect "pauses" "$(counter "$SENDERS" rx_prio3_pause)" -gt 0
	expect "longest queue" \
		"$(switch_counter "${ROUTER[SINK]}" "${PORT[SINK]}" backlog_peak_bytes)" -le 256000
	(($1 == 1)) || expect "pauses between the switches" "$(switch_counter a l1 rx_prio3_pause)" -gt 0
}

victim()
{
	local bytes pauses

	need_rxeflow
	need_full_ports
	victim_setup none
	perf_run - 6 "${FLOWS[@]}" --size 16k --depth 16 --duration 300ms
	bytes=$(perf_get '.flows[4].bytes')
	pauses=$(fabric_counter tx_prio3_pause)
	expect_timed "pauses that reach the victim" "$(counter 5 rx_prio3_pause)" -gt 0

	host_set "${!DEV[*]}" cc dcqcn
	perf_run - 6 "${FLOWS[@]}" --size 16k --depth 16 --duration 300ms
	expect_timed "the victim's bytes with DCQCN" "$(perf_get '.flows[4].bytes')" -gt $((2 * bytes))
	expect_timed "pause frames with DCQCN, against $pauses" \
		"$(($(fabric_counter tx_prio3_pause) - pauses))" -le $((pauses / 10))
	expect "discards" "$(fabric_counter "$ALL_DISCARDS")" -eq 0
}

# stands_still HOSTS: whether their rxe gets nothing for longer than any watchdog takes.
stands_still()
{
	local before

	before=$(rxe_counter "$1" rcvd_pkts)
	sleep 0.5
	(($(rxe_counter "$1" rcvd_pkts) == before))
}

# storm host|switch
storm()
{
	need_rxeflow
	storm_setup 0 0
	perf_start innocent 2 3 --verify --size 16k --interval 5ms
	hold_start 4
	wait_until 10 stands_still 3
	expect "pauses that reach the innocent sender" "$(counter 2 rx_prio3_pause)" -gt 0

	if [[ $1 == host ]]; then
		host_set 4 pfc-prevention-tout 100ms
		wait_until 5 counter_reaches 4 tx_pause_storm_error_events 1
	else
		switch_set b p4 pfc-storm-tout 200ms
		wait_until 5 switch_reaches b p4 rx_prio3_storms 1
	fi
	expect_progress 3
	perf_finish innocent
	expect "discards on the innocent path" \
		"$(switch_counter a,b p1,p2,p3,l1 "$ALL_DISCARDS")" -eq 0

	stop hold
	expect_progress 4
	perf_finish doomed
}

deadlock()
{
	need_rxeflow
	need_full_ports
	ring_setup 0
	perf_start ring - 1 "${FLOWS[@]}" --verify --depth 2 --timeout 60s
	wait_until 10 stands_still 1,2,3
	expect "links with packets stuck" "$(for link in a,l1 b,l2 c,l3; do
		switch_counter "${link%,*}" "${link#*,}" tx_prio3_backlog_bytes
	done | grep -cv '^0$')" -eq 3
	expect "discards" "$(fabric_counter "$ALL_DISCARDS")" -eq 0

	watchdogs 0 200ms 0
	wait_until 5 switch_reaches "$SWITCHES" all rx_prio3_storms 1
	perf_finish ring
	expect "bytes left in the ring" "$(fabric_counter tx_prio3_backlog_bytes)" -eq 0
}

# rxe's work queue gets no CPU for 30 ms, while the switch goes on emptying its queue into it.
starved_receiver()
{
	SWITCHES=r
	need_rxeflow
	need_switch
	star_setup 2
	lossless_fabric prio-pfc 3:on pfc-xoff 120000
	switch_set r p2 rate 25mbit
	host_set 2 pfc-xoff 32000 pfc-xon 16000
	perf_start bulk 1 2 --verify --depth 4
	expect_progress 2

	starve_workers 0.03
	wait_until 5 has_ended hog0
	perf_finish bulk
	expect_timed "pause frames from the receiver" "$(switch_counter r p2 rx_prio3_pause)" -ge 2
	expect_timed "microseconds paused" "$(switch_counter r p2 rx_prio3_pause_duration)" -ge 10000
	expect_timed "stalls" "$(counter 2 tx_pause_storm_error_events)" -eq 0
	expect "discards" "$(fabric_counter "$ALL_DISCARDS")" -eq 0
}

ktap_case "PFC makes an incast lossless" incast 1
ktap_case "the same through two switches" incast 2
ktap_case "pauses hold a victim back, and DCQCN frees it" victim
stock_case "a storm stalls innocent hosts, and its host's watchdog ends it" storm host
stock_case "a storm stalls innocent hosts, and the switch's watchdog contains it" storm switch
ktap_case "a ring deadlocks, and the watchdog breaks it" deadlock
stock_case "rxe's own backlog pauses the switch" starved_receiver
ktap_run
