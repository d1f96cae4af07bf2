#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The congestion controllers: choosing one, what each does to a shared port, and what flows tell.

source "$(dirname "$0")/lib/lib.sh"

TRACING=/sys/kernel/tracing

# incast CC: the warm-up covers two drains, before which flows may be unequal.
incast()
{
	need_rxeflow
	incast_setup 4 "$(fabric_for "$1")"
	host_set "$SENDERS,$SINK" cc "$1" speed "$LINE_RATE"
	perf_run "$SENDERS" "$SINK" --qps 2 --size 16k --warmup 500ms --duration 400ms --verify
	expect "the fewest bytes of a flow" "$(perf_get '[.flows[].bytes] | min')" -gt 0
	expect_timed "percent dropped" "$(dropped_percent "$SINK")" -le 2
	expect_timed "Jain's index" "$(perf_get .jain)" -ge 0.9
	expect_timed "rxe's retries" "$(rxe_retries "$SENDERS,$SINK")" -eq 0
}

auto_with_a_stock_peer()
{
	need_rxeflow
	incast_setup 4
	host_set "$SENDERS" cc rcc
	host_set "$SINK" enable off
	perf_start traffic "$SENDERS" "$SINK" --size 16k --verify
	expect_progress "$SINK" 3000
	expect "the controller" "$(busiest 1 cc) $(busiest 1 cc_reason)" = "auto standard-mode"
	expect "the round trip" "$(busiest 1 rtt_ns)" -gt 0
	perf_finish traffic
	expect_timed "percent dropped" "$(dropped_percent "$SINK")" -le 2
}

switching_under_traffic()
{
	local cc

	need_rxeflow
	path_setup loss 0.5%
	host_set 1,2 speed "$LINE_RATE"
	perf_start traffic 1 2 --op mix --size 16k --bidirectional --verify
	for cc in dcqcn rcc none rogue auto rcc dcqcn; do
		host_set 1,2 cc "$cc"
		wait_until 10 busiest_has 1 cc "$cc"
		expect_progress 2 200
	done
	perf_finish traffic
}

# RCC shares out 98% of the receiver's speed. That is half of the port's, so no queue adds delay.
rcc_shares_follow_the_flows()
{
	local speed whole

	need_rxeflow
	need_full_ports
	speed=$((${LINE_RATE%mbit} / 2))
	whole=$((speed * 980000))
	incast_setup 2
	host_set 1,2,3 cc rcc
	host_set 3 speed "${speed}mbit"
	perf_start first 1 3 --size 16k
	wait_until 10 busiest_has 1 rate_bps "$whole"
	perf_start second 2 3 --size 16k
	wait_until 10 busiest_has 1 rate_bps $((whole / 2))
	wait_until 10 busiest_has 2 rate_bps $((whole / 2))
	perf_finish first
	wait_until 10 busiest_has 2 rate_bps "$whole"
	perf_finish second
}

rcc_tells_two_bottlenecks_apart()
{
	need_rxeflow
	need_full_ports
	two_bottlenecks_setup
	host_set 1,2,3,4,5 cc rcc speed "$LINE_RATE"
	perf_start traffic - 4 "${FLOWS[@]}" --size 16k --verify
	wait_until 10 busiest_has 1 cc_phase in-network
	expect_timed "the last hop's other flow" "$(busiest 3 cc_phase)" = last-hop
	perf_finish traffic
}

# limited_by LIMIT CC DELAY PERF_OPTION...: CPUs that fall behind never fill a window, nor the PSNs.
limited_by()
{
	local PATH_DELAY=$3 rtt_ms

	need_rxeflow
	path_setup
	host_set 1,2 cc "$2" speed 20mbit
	perf_start traffic 1 2 "${@:4}"
	expect_progress 2 200
	wait_timed 10 busiest_has 1 limit "$1"
	rtt_ms=$(busiest 1 'min_rtt_ns / 1e6 | floor')
	expect "the round trip in ms" "$rtt_ms" -ge $((2 * ${3%ms}))
	expect_timed "the round trip in ms" "$rtt_ms" -eq $((2 * ${3%ms}))
	perf_finish traffic
}

# traced EVENT: how often it names the QP of the last perf_run.
traced()
{
	grep -c "rxe_flow_$1: .* peer_qpn=$(perf_get .flows[0].peer_qpn) " "$TMP/trace"
}

tracepoints()
{
	local instance=$TRACING/instances/rxeflow-$$

	need_rxeflow
	path_setup loss 2%
	if [[ ! -d $TRACING/instances ]]; then
		mount -t tracefs tracefs "$TRACING"
		defer umount "$TRACING"
	fi
	mkdir "$instance"
	defer rmdir "$instance"
	echo 1 >"$instance/events/rxe_flow/enable"
	perf_run 1 2 --count 20
	cp "$instance/trace" "$TMP/trace"

	expect "rate changes" "$(traced rate)" -gt 10
	expect "losses" "$(traced loss)" -gt 0
	expect "resends" "$(traced resend)" -gt 0
	expect "resends of both hosts" "$(grep -c rxe_flow_resend: "$TMP/trace")" \
		-ge "$(counter 1 resent_packets)"
}

for cc in auto rogue dcqcn rcc; do
	ktap_case "$cc shares a port with few drops" incast "$cc"
done
ktap_case "auto stands in for RCC with a stock peer" auto_with_a_stock_peer
ktap_case "the controller changes under traffic" switching_under_traffic
ktap_case "RCC's shares follow the flows" rcc_shares_follow_the_flows
ktap_case "RCC tells two bottlenecks apart" rcc_tells_two_bottlenecks_apart
ktap_case "flows shows a limit by the application" limited_by application rogue 1ms \
	--size 4k --interval 5ms
ktap_case "flows shows a limit by the window" limited_by window rogue 1ms
ktap_case "flows shows a limit by the rate" limited_by rate dcqcn 1ms
stock_case "flows shows a limit by rxe's PSNs" limited_by psn rogue 10ms
ktap_case "tracepoints tell of rates, losses and resends" tracepoints
ktap_run
