#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# rxeflow-perf itself, which the other tests trust. It needs only rxe.

source "$(dirname "$0")/lib/lib.sh"

# expect_error NAME [REPORT]
expect_error()
{
	expect "ok" "$(perf_get .ok "${2:-perf}")" = false
	expect "$1 errors" "$(perf_get ".errors.$1 // 0" "${2:-perf}")" -gt 0
}

# expect_exit NAME STATUS TEXT: a spawned program ends like that, with TEXT on standard error.
expect_exit()
{
	local status=0

	wait_until 30 has_ended "$1"
	wait "${PID[$1]}" || status=$?
	expect "exit status of $1" "$status" -eq "$2"
	grep -q -e "$3" "$TMP/$1.err" || fail "$1 did not say '$3': $(<"$TMP/$1.err")"
}

every_operation()
{
	local op bytes

	star_setup 2
	# Three turns of mix hold 15 messages of 3001 bytes and 6 atomics.
	for op in write:63021 read:63021 send:63021 send-imm:63021 fetch-add:168 compare-swap:168 \
		mix:45063; do
		bytes=${op#*:}
		perf_run 1 2 --op "${op%:*}" --size 3001 --count 21 --verify --psn 0xfffff0
		expect "$op" "$(perf_get '[.messages, .bytes, .verified_bytes] | join(" ")')" = \
			"21 $bytes $bytes"
	done
}

both_ways_over_ipv6()
{
	local FAMILY=6

	star_setup 2
	perf_run 1 2 --op mix --size 3001 --count 21 --verify --bidirectional --qps 3 --srq
	expect "flows" "$(perf_get '.flows | length')" -eq 6
	expect "the last flow's source" "$(perf_get '.flows[5].from')" = "${IP6[2]}"
	expect "verified bytes" "$(perf_get .verified_bytes)" -eq $((6 * 45063))
}

extreme_shapes()
{
	star_setup 2
	perf_run 1 2 --op mix --size 0 --count 14 --verify
	expect "empty messages" "$(perf_get .messages)" -eq 14
	# More than one completion queue can hold.
	perf_run 1 2 --op send --size 64 --qps 200 --depth 200 --count 2 --verify
	expect "messages of many QPs" "$(perf_get .messages)" -eq 400
}

unreliable()
{
	star_setup 2
	perf_serve 2
	# Matching on length spares the start signal and anything else that is small.
	router_drop r meta length gt 1000 numgen inc mod 4 == 0
	perf_run 1 2 --transport "$1" --op send --size 1024 --count 40 --interval 200us --verify
	expect "lost" "$(perf_get .lost)" -eq 10
	expect "verified bytes" "$(perf_get .verified_bytes)" -eq $((30 * 1024))
}

slow_receiver()
{
	star_setup 2
	perf_run 1 2 --size 2k --count 10 --verify --rx-depth 1 --rx-delay 2ms
	expect "RNR NAKs" "$(rxe_counter 2 send_rnr_err)" -gt 0
	perf_try 1 2 --op send --size 2k --count 10 --rx-depth 1 --rx-delay 100ms --rnr-retry 0
	expect_error rnr_retry_exceeded
}

settings_reach_the_wire()
{
	star_setup 2
	on r nft -f - <<-EOF
	table inet only {
		chain marked_and_small {
			type filter hook forward priority 0
			udp dport 4791 ip dscp != 26 drop
			udp dport 4791 ip length > 400 drop
		}
	}
	EOF
	perf_run 1 2 --size 4k --count 4 --tclass 104 --mtu 256 --timeout 1s
	perf_try 1 2 --size 4k --count 4 --tclass 104 --retry 1 --ack-timeout 10
	expect_error retry_exceeded
}

reads_in_turn()
{
	path_setup
	perf_run 1 2 --op read --size 64 --count 8 --verify --reads 1
	expect "the last of eight, against eight round trips" "$(perf_get .latency_us.max)" -ge 16000
}

latency_modes()
{
	path_setup
	perf_run 1 2 --ping-pong --size 64 --count 20 --verify
	expect "round trips" "$(perf_get .latency_us.samples)" -eq 20
	expect "the shortest, against the path's delay" "$(perf_get .latency_us.min)" -ge 2000
	expect "bytes verified both ways" "$(perf_get .verified_bytes)" -eq $((2 * 20 * 64))
	perf_run 1 2 --op send --size 512 --interval 5ms --count 20
	expect "seconds for 20 paced messages" "$(perf_get .seconds)" -ge 0.095
}

join_and_leave()
{
	star_setup 3
	perf_run - 3 --size 1k --interval 1ms --duration 300ms --timeline 50ms \
		--flow "from=${IP4[1]}" --flow "from=${IP4[2]},start=100ms,stop=150ms,op=read"
	expect "bins" "$(perf_get '.flows[1].timeline_bytes | length')" -eq 6
	expect "bytes before the start and long after the stop" \
		"$(perf_get '.flows[1].timeline_bytes | .[0] + .[1] + .[5]')" -eq 0
	expect "bytes in between" "$(perf_get '.flows[1].timeline_bytes[2]')" -gt 0
	expect "the timelines' sum against the total" \
		"$(perf_get '([.flows[].timeline_bytes[]] | add) - .bytes | fabs')" -le 12
}

interrupted()
{
	path_setup
	perf_start traffic 1 2 --verify --bidirectional --size 8k
	expect_progress 1 100
	finish_verified
	expect "seconds" "$(perf_get .seconds traffic)" -lt 100
}

black_hole()
{
	path_setup
	router_drop r
	spawn server rxeflow-perf server --clients 1
	spawn perf rxeflow-perf client "${IP4[2]}" --bind "${IP4[1]}" -j --size 1k --timeout 300ms
	expect_exit perf 1 "nothing completed"
	expect_error stalled
	expect_exit server 1 "nothing completed"
}

# peer_dies VICTIM SURVIVOR
peer_dies()
{
	path_setup
	spawn server rxeflow-perf server --clients 1
	spawn client rxeflow-perf client "${IP4[2]}" --bind "${IP4[1]}" --duration 100s \
		--size 1k --interval 10ms --started "$TMP/started"
	wait_until 10 test -e "$TMP/started"
	kill -KILL "${PID[$1]}"
	expect_exit "$2" 1 "went away"
}

refusals()
{
	star_setup 2
	spawn usage rxeflow-perf client "${IP4[2]}" --depth 0
	expect_exit usage 2 "depth must be from 1"
	spawn alone rxeflow-perf client "${IP4[2]}" --bind "${IP4[1]}" --timeout 100ms
	expect_exit alone 1 "cannot connect"

	spawn server rxeflow-perf server --max-memory 4m --clients 2
	spawn greedy rxeflow-perf client "${IP4[2]}" --bind "${IP4[1]}" --size 8m
	expect_exit greedy 1 --max-memory
	spawn modest rxeflow-perf client "${IP4[2]}" --bind "${IP4[1]}" --count 1
	reap modest
}

workload()
{
	star_setup 3
	PERF_COMMAND=workload perf_run 1,2 3 --speed 100mbit --scale 0.01 --duration 200ms \
		--qps 2 --size 16k --verify
	expect "transfers" "$(perf_get .transfers)" -gt 50
	expect "unfinished" "$(perf_get '.transfers - .completed')" -eq 0
	expect "unverified bytes" "$(perf_get '.bytes - .verified_bytes')" -eq 0
	expect "long transfers" "$(perf_get .fct_us.long.samples)" -gt 0
}

allreduce()
{
	star_setup 3
	rxeflow-perf allreduce "${IP4[1]},${IP4[2]},${IP4[3]}" --size 100000 --count 2 -j \
		>"$TMP/perf.out"
	expect "steps" "$(perf_get .steps)" -eq 4
	expect "verified bytes" "$(perf_get .verified_bytes)" -eq $((3 * 2 * 100000))
}

reconnect()
{
	path_setup
	PERF_COMMAND=reconnect perf_run 1 2 --via "$1" --op "$2" --size 4k --rounds 3 --after 5ms
	expect "rounds" "$(perf_get .rounds)" -eq 3
	expect "messages interrupted" "$(perf_get .interrupted)" -gt 0
}

# RoCE packets take 30 ms and TCP none, so the old connection's packets arrive in the new one.
stale_packets_are_caught()
{
	star_setup 2
	[[ ! -d /sys/module/rxe_flow ]] || host_set 1,2 enable off
	tc -n "${NS[r]}" -batch - <<-EOF
	qdisc replace dev ${PORT[2]} root handle 1: prio
	qdisc add dev ${PORT[2]} parent 1:3 netem delay 30ms
	filter add dev ${PORT[2]} parent 1: protocol ip u32 match ip protocol 17 0xff flowid 1:3
	EOF
	PERF_COMMAND=reconnect perf_try 1 2 --op "$1" --size 2k --rounds 1 --after 1ms
	expect_error "$2"
	PERF_COMMAND=reconnect perf_run 1 2 --op "$1" --size 2k --rounds 1 --after 1ms --pause 50ms
}

ktap_case "every operation, verified across PSN wrap" every_operation
ktap_case "both ways over IPv6 with a shared receive queue" both_ways_over_ipv6
ktap_case "empty messages and many QPs" extreme_shapes
ktap_case "UC losses are counted" unreliable uc
ktap_case "UD losses are counted" unreliable ud
ktap_case "a slow receiver provokes RNR" slow_receiver
ktap_case "traffic class, MTU and retry count take effect" settings_reach_the_wire
ktap_case "one READ at a time" reads_in_turn
ktap_case "ping-pong and paced messages" latency_modes
ktap_case "a flow joins and leaves" join_and_leave
ktap_case "a signal ends the run with a report" interrupted
ktap_case "a black hole fails both ends" black_hole
ktap_case "the client notices a dead server" peer_dies server client
ktap_case "the server notices a dead client" peer_dies client server
ktap_case "refusals say why, and the server goes on" refusals
ktap_case "an open-loop workload" workload
ktap_case "a ring all-reduce" allreduce
ktap_case "reconnecting through the error state" reconnect error write
ktap_case "reconnecting through a bare reset" reconnect reset mix
ktap_case "a stale WRITE is caught" stale_packets_are_caught write sequence_mismatch
ktap_case "a stale READ is caught" stale_packets_are_caught read data_mismatch
ktap_run
