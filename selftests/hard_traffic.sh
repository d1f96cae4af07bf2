#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Traffic at the edges of what a QP can be set to, on a path with faults.

source "$(dirname "$0")/lib/lib.sh"
source "$SELFTESTS/lib/hostile.sh"

# Less traffic competes with the test for the CPU.
PATH_RATE=20mbit

ALL_FAULTS=(loss 2% reorder 5% duplicate 2% corrupt 1%)

# through FAULTS OPTION...: verified traffic under netem's FAULTS. Every flow must get somewhere.
through()
{
	need_rxeflow
	path_setup
	start_extended "${@:2}"
	# shellcheck disable=SC2086 # several words
	path_shape $1
	expect_progress 1,2 800
	wait_until 30 counter_reaches 1,2 resent_packets 5
	finish_verified
	expect "the fewest messages of a flow" "$(perf_get '[.flows[].messages] | min' traffic)" -gt 0
}

first_error()
{
	perf_get '.flows[0].errors | keys | join(",")' "$@"
}

# The QPs fight over receives that come back slowly, and try again after 10 us.
rnr_storm()
{
	through "loss 3%" --size 3k --qps 4 --depth 4 --rx-depth 1 --rx-delay 20ms --rnr-timer 1 \
		--flow op=send --flow op=send-imm,srq --flow op=mix
	expect_timed "RNR NAKs" "$(counter 1 rnr_naks)" -gt 20
}

# The receiver sleeps for longer than the retries last.
rnr_retries_run_out()
{
	need_rxeflow
	path_setup
	perf_try 1 2 --op send --size 3k --count 8 --rx-depth 1 --rx-delay 1s --rnr-retry 3 --verify
	expect "the error" "$(first_error)" = rnr_retry_exceeded
	expect "extended packets" "$(counter 1 tx_extended_packets)" -gt 0
}

# With stock rxe the first loss fails one of these QPs, and a lost tail hangs the others.
no_retries_to_rely_on()
{
	through "loss 5%" --op mix --size 4k --depth 4 \
		--flow retry=0 --flow ack-timeout=0 --flow ack-timeout=31
	expect_timed "rxe's retries" "$(rxe_retries 1,2)" -eq 0
}

# through_blackout OPTION...
through_blackout()
{
	need_rxeflow
	path_setup
	start_extended --op mix --size 4k --depth 4 "$@"
	path_blackout 0.3
	expect_progress 1,2 200
	finish_verified
}

# Its timeouts add up to 940 ms.
few_retries_outlast_a_blackout()
{
	through_blackout --retry 6 --ack-timeout 15
	expect "timeouts" "$(counter 1 timeouts)" -gt 0
}

# The module must not hide a dead path from a QP that wants to know.
few_retries_report_a_black_hole()
{
	need_rxeflow
	path_setup
	start_extended --size 8k --retry 2
	router_drop r
	wait_until 10 has_ended traffic
	expect "the error" "$(first_error traffic)" = retry_exceeded
	wait_until 10 has_no_flows 1
}

# rxe rounds the timeout up to one tick, which is still less than this round trip.
shortest_timeout()
{
	PATH_DELAY=6ms through "loss 2%" --size 8k --ack-timeout 1 --flow op=write --flow op=mix
	expect "microseconds for the quickest message" "$(perf_get .latency_us.min traffic)" -ge 12000
}

# wrap RECOVERY: each of the QPs crosses the wrap, some of them in the middle of a repair.
wrap()
{
	need_rxeflow
	path_setup "${ALL_FAULTS[@]}"
	host_set 1,2 recovery "$1"
	perf_run 1 2 --op mix --size 9000 --qps 8 --count 14 --verify --psn $((0xffffff - 40))
	expect "packets lost" "$(counter 1,2 lost_packets)" -gt 0
}

# The fourth message, a WRITE from PSN 96 on, and the atomic after it are executed but not
# answered. Every ACK of the retry then names the atomic, which rxe would take for its result, and
# the flow is too slow to get as far as the atomic within one timeout.
slow_retry_before_an_atomic()
{
	need_rxeflow
	path_setup
	host_set 1,2 recovery go-back-n cc none
	router_drop r oifname "${PORT[1]}" @th,136,24 ge 96
	perf_start traffic 1 2 --op mix --size 32k --count 5 --psn 0 --verify
	wait_until 10 rxe_receives 2 200
	host_set 1 cc dcqcn speed 1mbit
	sleep 0.2
	router_pass r
	reap traffic
	expect "messages" "$(perf_get .messages traffic)" -eq 5
}

# Going back N, only a retry can replace the lost response.
empty_read_is_retried()
{
	need_rxeflow
	path_setup
	host_set 1,2 recovery go-back-n
	router_drop r oifname "${PORT[1]}"
	perf_start traffic 1 2 --op read --size 0 --count 1
	wait_until 10 rxe_receives 2 2
	router_pass r
	reap traffic
	expect "messages" "$(perf_get .messages traffic)" -eq 1
}

ktap_case "an RNR storm under loss" rnr_storm
ktap_case "retry_cnt 0, no ACK timeout and the longest one, at 5% loss" no_retries_to_rely_on
ktap_case "retry_cnt 6 outlasts a blackout of 300 ms" few_retries_outlast_a_blackout
ktap_case "so do no ACK timeout and the longest one" \
	through_blackout --flow ack-timeout=0 --flow ack-timeout=31
ktap_case "retry_cnt 2 reports a black hole" few_retries_report_a_black_hole
ktap_case "the shortest ACK timeout" shortest_timeout
ktap_case "empty messages, immediates and a shared receive queue, through every fault" \
	through "${ALL_FAULTS[*]}" --size 2500 --depth 4 --bidirectional \
	--flow op=mix,size=0 --flow op=write-imm --flow op=send-imm,qps=4,srq
ktap_case "the PSN wraps through every fault" wrap selective
ktap_case "a slow retry before an atomic" slow_retry_before_an_atomic
ktap_case "an empty READ is answered again" empty_read_is_retried
if [[ ${EXHAUSTIVE-} == 1 ]]; then
	ktap_case "RNR retries run out" rnr_retries_run_out
	ktap_case "the PSN wraps through every fault, in standard mode" wrap go-back-n
fi
ktap_run
