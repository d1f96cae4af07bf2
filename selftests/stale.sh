#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# No packet that the module holds may outlive its connection.

source "$(dirname "$0")/lib/lib.sh"

# reconnect OPTION...: the same QP numbers and PSNs again, after a break mid-transfer. Heavy loss
# makes sure that packets are waiting to be resent, and waiting behind holes, at each break.
reconnect()
{
	need_rxeflow
	path_setup
	router_drop r numgen random mod 100 lt 10
	PERF_COMMAND=reconnect perf_run 1 2 --size 16k --rounds 8 --count 8 --after 40ms "$@"
	expect "rounds" "$(perf_get .rounds)" -eq 8
	expect "messages interrupted" "$(perf_get .interrupted)" -gt 0
	expect "packets resent" "$(counter 1,2 resent_packets)" -gt 0
}

holds_nothing()
{
	[[ $(counter 1,2 held_bytes flows) == 0 ]]
}

# The sender dies while the path is dead. What it left behind must not appear when the path returns.
killed_in_a_blackout()
{
	need_rxeflow
	path_setup
	start_extended --op write
	router_drop r
	expect "bytes held" "$(counter 1 held_bytes)" -gt 0
	kill -KILL "${PID[traffic]}"
	stop traffic
	# Several ACK timeouts.
	sleep 0.3
	capture_start late 2 udp and greater 1000
	router_pass r
	wait_until 30 holds_nothing
	capture_stop late
	expect "late data packets" "$(tcpdump -nr "$TMP/late.pcap" 2>/dev/null | wc -l)" -eq 0
}

# The module's worker gets no CPU while the first packets of a new connection arrive.
late_worker()
{
	local received

	need_rxeflow
	path_setup
	# While this lasts, a new connection starts in extended mode.
	perf_start idle 1 2 --size 1k --interval 1000s
	wait_until 10 has_mode 1 extended
	received=$(rxe_counter 2 rcvd_pkts)
	router_drop r
	perf_start traffic 1 2 --size 1k --count 1 --verify --ack-timeout 0
	# A few of its probes get onto a long path.
	port_qdisc 2 netem delay 500ms
	router_pass r
	sleep 0.1
	router_drop r
	starve_workers 0.6
	wait_until 10 counter_reaches 2 rx_stale 1
	expect "packets at rxe" "$(rxe_counter 2 rcvd_pkts)" -eq "$received"
	router_pass r
	reap traffic
}

for operation in write read send; do
	ktap_case "$operation, reconnected through the error state" \
		reconnect --op "$operation" --via error
	ktap_case "$operation, reconnected through a bare reset" \
		reconnect --op "$operation" --via reset
done
ktap_case "a new connection that idles gets nothing of the old" \
	reconnect --op write --via reset --quiet 100ms
ktap_case "a reconnection after an ACK timeout" reconnect --op write --via reset --pause 150ms
ktap_case "a dead sender's packets expire" killed_in_a_blackout
ktap_case "a packet does not wait long for its flow" late_worker
ktap_run
