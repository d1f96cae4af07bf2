#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Responses that stock rxe mistakes, most of them right behind a NAK or an RNR NAK.
#
# The responder executes everything, but its answers are dropped. The router sends in their place
# what earlier rounds could have drawn from it, so that the order is the same in every run.

source "$(dirname "$0")/lib/lib.sh"
source "$SELFTESTS/lib/hostile.sh"

# start_unanswered OPTION...: two SENDs of 16 packets each, from PSN 0.
start_unanswered()
{
	need_rxeflow
	path_setup
	host_set 1,2 recovery go-back-n cc none
	router_drop r oifname "${PORT[1]}"
	perf_start traffic 1 2 --op send --size 16k --count 2 --psn 0 --verify "$@"
	wait_until 10 rxe_receives 2 32
	# Answers reach rxe together, as they do when a hole has been filled.
	port_qdisc 1 netem slot 50ms 50ms
}

expect_each_message_once()
{
	reap traffic
	expect "messages" "$(perf_get .messages traffic)" -eq 2
}

# Stock rxe takes the ACK while it is issuing the first message again. Its next retry then starts
# with an empty SEND, and everything after that is one PSN late.
expect_retries_in_step()
{
	wait_until 10 rxe_receives 1 1
	wait_until 10 counter_reaches 1 rxe_rounds_passed $(($(counter 1 rxe_rounds_passed) + 3))
	router_pass r
	expect_each_message_once
}

ack_behind()
{
	start_unanswered
	forge_answers "$@"
	expect_retries_in_step
}

# The answers arrive while rxe's task gets no CPU.
late_task()
{
	start_unanswered
	port_qdisc 1 netem delay 200ms
	forge_answers ack=1 nak=2 ack=15
	starve_workers 0.5
	expect_retries_in_step
}

# A second NAK for one loss starts no second retry. This QP has no timeout.
ignored_refusal()
{
	start_unanswered --ack-timeout 0
	forge_answers nak=2
	wait_until 10 counter_reaches 1 rxe_rounds_passed 1
	forge_answers nak=2 ack=31
	expect_each_message_once
	expect "rounds" "$(counter 1 rxe_rounds_passed)" -eq 1
}

# The responder sends that NAK for the packet after the one that it had no buffer for.
nak_after_rnr()
{
	start_unanswered --ack-timeout 0
	forge_answers rnr=0
	wait_until 10 rxe_receives 2 64
	forge_answers nak=0 ack=31
	expect_each_message_once
	expect "packets sent" "$(counter 1 tx_standard_packets)" -eq 64
}

fatal_nak_behind()
{
	start_unanswered --ack-timeout 0
	forge_answers rnr=0 invalid=0
	wait_until 30 has_ended traffic
	expect "the error" "$(perf_get '.errors | has("remote_invalid_request")' traffic)" = true
}

# The standard lets a responder name its last PSN when it acknowledges a repeated request, be that
# a READ's. rxe's own responder never does, and its requester takes that ACK for the data.
ack_for_a_read()
{
	need_rxeflow
	path_setup
	host_set 1,2 recovery go-back-n cc none
	router_drop r oifname "${PORT[1]}"
	perf_start traffic 1 2 --op read --size 1k --count 1 --psn 0 --verify
	wait_until 10 rxe_receives 2 1
	forge_answers ack=0
	router_pass r
	finish_verified
	expect "responses kept from rxe" "$(counter 1 rx_obsolete_responses)" -gt 0
}

ktap_case "an ACK behind RNR NAKs leaves the retries in step" ack_behind rnr=0 rnr=0 ack=15
ktap_case "so does one behind a NAK" ack_behind ack=1 nak=2 ack=15
ktap_case "however late rxe's task runs" late_task
stock_case "an RNR NAK and the NAK that it draws make one retry" nak_after_rnr
ktap_case "an ACK behind a repeated NAK still arrives" ignored_refusal
ktap_case "so does a fatal NAK behind an RNR NAK" fatal_nak_behind
ktap_case "a plain ACK never answers a READ" ack_for_a_read
ktap_run
