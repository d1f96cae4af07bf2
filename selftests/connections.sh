#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A connection is untouched by those that went before it, however soon it follows them.

source "$(dirname "$0")/lib/lib.sh"
source "$(dirname "$0")/lib/verbs.sh"

# new_clients OPERATION: a server reuses one QP, always at PSN 0. Each client sends once, and is
# replaced from 0 to 12 ms after its completion. Stock rxe has nothing on the wire by then.
new_clients()
{
	local round script=()

	for ((round = 0; round < 120; round++)); do
		script+=("connect a0 b0 depth=3; $1 a0 64; wait"
			"sleep $((round * 37 % 120 * 100))us; destroy a0; reset b0")
	done
	verbs_setup
	verbs "${script[@]}"
	verbs_finish
}

# quick_reconnections [NETEM...]: work is cut short, and the same QP or a new one follows at PSN 0.
# It waits only for the packets in the router, which no RoCE host could tell from new ones.
quick_reconnections()
{
	local operation round script=() connect='connect a0 b0 depth=7'

	for operation in write send read; do
		for ((round = 0; round < 40; round++)); do
			script+=("$connect; $operation a0 64; sleep $((round * 37 % 60 * 200))us"
				'destroy a0; reset b0; drain')
			((round % 5 == 4)) || continue
			script+=("$connect; $operation a0 3000 count=4; sleep $((round * 150))us"
				'error a0 b0; reset a0 b0; drain'
				"$connect; $operation a0 3000 count=2; wait"
				'destroy a0; reset b0; drain')
		done
	done
	verbs_setup "$@"
	verbs "${script[@]}"
	verbs_finish
}

# old_qp_remains STATEMENTS: they leave a0 in some state. Then its peer is reused for another QP.
old_qp_remains()
{
	local n=1 operation

	verbs_setup
	verbs 'connect a0 b0 timeout=12 retry=2; write a0 4k count=4; wait; sleep 20ms' "$1"
	for operation in write read send; do
		verbs "reset b0; drain; connect a$n b0 psn=$((n * 0x300000)) retry=6" \
			"$operation a$n 4k; wait a$n; write b0 4k; wait b0; query a$n b0"
		n=$((n + 1))
	done
	verbs_finish
}

# Seven timeouts are half a second, and stock rxe needs an eighth of that.
many_new_qps()
{
	verbs_setup
	verbs 'reserve 64 128k 0; connect a0-1499 b0-1499 timeout=14 retry=6 depth=1' \
		'read a0-1499 64 shuffled; wait'
	verbs_finish
}

# The timeout is four round trips, so stock rxe needs no retry.
receiver_has_no_flow_left()
{
	need_rxeflow
	path_setup
	host_set 2 max-flows 1
	verbs_start
	verbs_introduce_hosts
	verbs 'connect a0-2 b0-2 timeout=11 retry=1' \
		'send a0 64; wait; write a1 16k; wait; read a2 16k; wait; send b0 64; wait'
	verbs_finish
	[[ ${STOCK-} == 1 ]] || expect "QPs over the limit" "$(counter 2 flow_limit_hits)" -gt 0
}

# Host 2 paces each flow at about 230 packets a second. The router counts the packets of its WRITE
# that come at over twice that rate, which a slow CPU cannot bring about.
large_read_leaves_pacing_alone()
{
	need_rxeflow
	path_setup limit 10000
	host_set 1 enable off
	host_set 2 cc dcqcn speed 2mbit max-memory 512kb
	on r nft -f - <<-EOF
	table ip pacing {
		counter written {}
		counter early {}
		chain watch {
			type filter hook forward priority 0
			iifname ${PORT[2]} udp dport 4791 @th,64,8 6-8 counter name written \
				limit rate over 500/second burst 24 packets counter name early
		}
	}
	EOF
	verbs_start
	verbs 'reserve 768k 1m 0; connect a0-1 b0-1 timeout=21; patience 30s' \
		'write b1 64k; wait'
	expect "early packets with no READ" "$(router_count early)" -eq 0

	verbs 'read a0 768k; midway a0; sleep 50ms; write b1 64k; wait b1'
	expect "packets of the WRITEs" "$(router_count written)" -ge 128
	expect "packets over max-memory" "$(counter 2 memory_limit_hits)" -gt 0
	expect "early packets beside the READ" "$(router_count early)" -eq 0
	host_set 2 speed 100mbit
	verbs wait
	verbs_finish
}

router_count()
{
	local listing

	listing=$(on r nft list counter ip pacing "$1")
	[[ $listing =~ packets\ ([0-9]+) ]]
	echo "${BASH_REMATCH[1]}"
}

# Stock rxe's longest packet is 1,084 bytes here, and no ICMP error tells of the limit. A WRITE
# that got through only after timeouts would use up its one retry.
silent_size_limit()
{
	verbs_setup
	router_drop r meta length gt 1090
	verbs_introduce_hosts
	verbs 'connect a0 b0 timeout=14 retry=1' "$1 a0 64k count=4; wait; sleep 200ms" \
		"$1 a0 64k count=4; wait"
	verbs_finish
}

ktap_case "a server's QP is reused for new clients' WRITEs" new_clients write
ktap_case "a server's QP is reused for new clients' SENDs" new_clients send
ktap_case "quick reconnections with work outstanding" quick_reconnections
ktap_case "quick reconnections under loss" quick_reconnections loss 10%
ktap_case "an idle QP still names the peer" old_qp_remains 'query a0'
ktap_case "a QP in the error state still names the peer" old_qp_remains 'error a0'
ktap_case "a QP that rxe failed still names the peer" old_qp_remains \
	'expect a0 remote-access; write a0 64 bad-key; wait a0'
ktap_case "1,500 new QPs each READ once" many_new_qps
stock_case "a QP beyond the receiver's max-flows" receiver_has_no_flow_left
stock_case "a READ beyond max-memory leaves another flow paced" large_read_leaves_pacing_alone
ktap_case "WRITEs where long packets vanish" silent_size_limit write
ktap_case "READs where long packets vanish" silent_size_limit read
ktap_run
