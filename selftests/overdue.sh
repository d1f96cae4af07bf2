#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# An ACK that passes the module after rxe has timed out, but before the module sees the retry.
#
# That moment lasts microseconds. A user's queue in front of the module stretches it: rxe stops after
# 65 packets that have not left, in the middle of a message. The responder executes everything, but
# its answers are dropped, and the router sends the ACK in their place.

source "$(dirname "$0")/lib/lib.sh"
source "$SELFTESTS/lib/hostile.sh"

TABLE='inet rxeflow_selftest'
QUEUE=4791
# Of two hooks with one priority, the later runs first.
FIRST_PRIORITY=-2147483648
# rxe issues this many packets beyond the last ACK.
WINDOW=129

# Three messages of 100 packets each, from PSN 0. The ACK timeout is 2 s.
start_unanswered()
{
	need_rxeflow
	path_setup
	host_set 1,2 recovery go-back-n cc none
	router_drop r oifname "${PORT[1]}"
	nft -f - <<-EOF
	table $TABLE {
		chain output {
			type filter hook output priority $FIRST_PRIORITY
			oifname ${DEV[1]} udp dport 4791 queue num $QUEUE
		}
	}
	EOF
	defer nft delete table "$TABLE"
	spawn queue python3 -S "$LIB/late_acks.py" "$QUEUE"
	defer kill -CONT "${PID[queue]}"
	wait_until 10 grep -qs ready "$TMP/queue.out"
	perf_start traffic 1 2 --op "$1" --size 100k --count 3 --psn 0 --verify --ack-timeout 19
	wait_until 10 rxe_receives 2 "$WINDOW"
}

cross_the_timeout()
{
	kill -STOP "${PID[queue]}"
	wait_until 10 has_retried 1 1
	forge_answers "ack=$1"
	kill -CONT "${PID[queue]}"
}

repaired()
{
	start_unanswered "$1"
	forge_answers ack=99
	wait_until 10 rxe_receives 2 $((100 + WINDOW))
	cross_the_timeout 199
	wait_until 10 has_retried 1 2
	router_pass r
	reap traffic
	expect "messages" "$(perf_get .messages traffic)" -eq 3
	expect "retries out of step" "$(counter 1 rxe_rounds_shifted)" -eq 0
}

# To the module this may as well be a new connection, so it does not repeat the ACK.
first_message()
{
	start_unanswered "$1"
	cross_the_timeout 99
	wait_until 10 rxe_receives 2 $((100 + 2 * WINDOW))
	router_pass r
	wait_until 30 has_ended traffic
	expect "retries out of step" "$(counter 1 rxe_rounds_shifted)" -eq 1
	expect "messages" "$(perf_get .messages traffic)" -eq 0
	expect "packets at the responder" "$(rxe_counter 2 rcvd_pkts)" -eq $((100 + 2 * WINDOW))
	expect "lines in the log" "$(dmesg | grep -c 'retry would have repeated a message')" -gt 0
}

ktap_case "an ACK that crosses a timeout is repeated, for a SEND" repaired send
ktap_case "and for a WRITE with an immediate" repaired write-imm
ktap_case "a retry that is out of step fails its QP before it leaves" first_message send
ktap_run
