#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A firewall that opens only UDP port 4791 is enough, and the module does not get around it.

source "$(dirname "$0")/lib/lib.sh"
source "$SELFTESTS/lib/networks.sh"

TABLE='inet rxeflow_selftest'
ZONE=4791
QUEUE=4791
LAST_PRIORITY=2147483647
IP_UDP_BYTES=28

# The hosts share one connection table. In a zone of their own, the packets that arrive at host 2
# get an entry only if the last hook of input confirms it, and the module shares that priority.
firewall_up()
{
	need_commands nft conntrack
	nft -f - <<-EOF
	table $TABLE {
		counter refused {}
		counter left {}
		chain zones {
			type filter hook prerouting priority raw
			iifname ${DEV[2]} udp dport 4791 ct zone set $ZONE
		}
		chain allowed {
			ct state invalid counter name refused drop
			udp dport 4791 accept
			meta l4proto udp counter name refused drop
		}
		chain input {
			type filter hook input priority filter
			iifname { ${DEV[1]}, ${DEV[2]} } jump allowed
		}
		chain output {
			type filter hook output priority filter
			oifname ${DEV[1]} udp dport 4791 counter name left
			oifname { ${DEV[1]}, ${DEV[2]} } jump allowed
		}
	}
	EOF
	defer nft delete table "$TABLE"
	defer forget_zone
}

# conntrack fails when there is nothing to delete.
forget_zone()
{
	conntrack -D --zone "$ZONE" &>/dev/null || true
}

# nft_counted NAME [packets|bytes]
nft_counted()
{
	nft -j list counter "$TABLE" "$1" | jq ".nftables[].counter.${2:-packets} // empty"
}

# payload COMMAND...: in bytes. The firewall counts a batch as one packet, with one set of headers.
payload()
{
	echo $(($("$@" bytes) - IP_UDP_BYTES * $("$@" packets)))
}

# in_order STEP STEP: hooks of equal priority run in an order that depends on who came first.
in_order()
{
	local sent

	own_module rxe_flow
	path_setup
	"$1"
	"$2"
	router_count wire prerouting iifname "${PORT[1]}" udp dport 4791
	start_extended --op mix --size 16k
	path_shape loss 2%
	expect_progress 1,2 1500
	finish_verified
	expect_timed "rxe's retries" "$(rxe_retries 1,2)" -eq 0
	expect "packets refused" "$(nft_counted refused)" -eq 0
	expect "resends" "$(counter 1 resent_packets)" -gt 0
	sent=$(payload router_counted wire)
	expect "bytes on the wire" "$sent" -gt 0
	expect "bytes that the firewall saw leave" "$(payload nft_counted left)" -ge "$sent"
}

# tracked STEP STEP: the standard packets before the negotiation have the same ports and leave an
# entry of their own, so the zone is emptied after it. Only confirmed entries are listed.
tracked()
{
	local standard

	own_module rxe_flow
	path_setup
	"$1"
	"$2"
	start_extended --size 4k --interval 2ms
	expect_progress 2 20
	standard=$(counter 2 rx_standard_packets)
	forget_zone
	expect_progress 2 20
	conntrack -L --zone "$ZONE" >"$TMP/connections" 2>/dev/null
	expect "standard packets meanwhile" $(($(counter 2 rx_standard_packets) - standard)) -eq 0
	expect "connections tracked" "$(grep -c dport=4791 "$TMP/connections" || true)" -eq 1
	finish_verified
}

# blocked CHAIN MATCH...
blocked()
{
	local chain=$1 before
	shift

	need_rxeflow
	path_setup
	firewall_up
	start_extended --op write --size 16k
	nft insert rule "$TABLE" "$chain" "$@" udp dport 4791 drop
	sleep 0.1
	before=$(rxe_counter 2 rcvd_pkts)
	sleep 0.3
	expect "packets that got past" $(($(rxe_counter 2 rcvd_pkts) - before)) -eq 0
	nft flush chain "$TABLE" "$chain"
	expect_progress 2
	finish_verified
}

# queued PRIORITY RECOVERY: host 1's packets visit a program, which puts ACKs amid a READ's responses.
# rxe then completes that READ with wrong data. Behind the module, the queue stands for a second CPU
# that overtakes the first on the way to rxe.
queued()
{
	own_module rxe_flow
	path_setup
	nft -f - <<-EOF
	table $TABLE {
		counter queued {}
		chain input {
			type filter hook input priority $1
			iifname ${DEV[1]} udp dport 4791 counter name queued queue num $QUEUE
		}
	}
	EOF
	defer nft delete table "$TABLE"
	spawn queue python3 -S "$LIB/late_acks.py" "$QUEUE"
	wait_until 10 grep -qs ready "$TMP/queue.out"
	need_rxeflow
	host_set 1,2 recovery "$2" cc none
	perf_run 1 2 --op mix --size 4k --count 21 --verify
	expect "messages" "$(perf_get .messages)" -eq 21
	(($1 == LAST_PRIORITY)) || expect "packets queued" "$(nft_counted queued)" -gt 20
}

ktap_case "connection tracking, then the module" in_order firewall_up need_rxeflow
ktap_case "the module, then connection tracking" in_order need_rxeflow firewall_up
ktap_case "private packets are tracked, if the tracking came first" tracked firewall_up need_rxeflow
ktap_case "private packets are tracked, if the module came first" tracked need_rxeflow firewall_up
ktap_case "a drop on input holds" blocked input iifname rxth2
ktap_case "a drop on output holds, and spares the QP" blocked output oifname rxth1
ktap_case "a user's queue before the module, in standard mode" queued 0 go-back-n
ktap_case "a user's queue before the module, in extended mode" queued 0 selective
ktap_case "nothing reorders responses behind the module" queued "$LAST_PRIORITY" go-back-n
ktap_run
