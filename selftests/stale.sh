#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# No packet that the module holds may outlive its connection.
# machines: 6.12 6.12-engine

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

# The sender dies while the path is dead. Its packets are gone by the time its QP is, so the
# path returns at once.
killed_in_a_blackout()
{
	need_rxeflow
	path_setup
	start_extended --op write
	router_drop r
	wait_until 10 counter_reaches 1 tail_probes $(($(counter 1 tail_probes) + 1))
	expect "bytes held" "$(counter 1 held_bytes)" -gt 0
	capture_start late 2 udp and src "$(address 1)"
	kill -KILL "${PID[traffic]}"
	stop traffic
	router_pass r
	expect "flows and bytes left" "$(counter 1 flows held_bytes)" -eq 0
	# Longer than any wait between two probes.
	sleep 0.1
	capture_stop late
	expect "late packets" "$(tcpdump -nr "$TMP/late.pcap" 2>/dev/null | wc -l)" -eq 0
}

# A first packet that is resent must show that its sender is in touch with this connection.
first_packet_resent()
{
	need_rxeflow
	path_setup
	perf_run 1 2 --op send --size 64 --count 20 --depth 1
	# Data packets, but not late first ones.
	router_drop r iifname "${PORT[1]}" @th,64,8 0xe8
	perf_run 1 2 --op write --size 64 --count 1 --verify
	expect "challenges" "$(counter 2 rx_challenged)" -eq 1
	expect "rounds of go-back-N" "$(counter 1 rxe_rounds_passed)" -eq 0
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
ktap_case "a dead sender's packets go with its QP" killed_in_a_blackout
ktap_case "a late first packet is challenged, and then taken" first_packet_resent
ktap_run
