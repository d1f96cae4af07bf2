# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # SENDERS, SINK and SWITCHES are for the caller
# Fabrics that trim, and fabrics with several paths.

UPLINK_RATE=25mbit
UPLINK_BUFFER=32000
# Not the hosts' trimmable DSCP, so that the switch trims only what trim_when picks.
DOOMED_DSCP=12
# For nftables: extended mode's data packets.
NFT_DATA='udp dport 4791 @th,64,8 { 0xe8, 0xec }'

# host_delay N: half of the path's round trip. On the host, it leaves the ports' qdiscs free.
host_delay()
{
	tc qdisc add dev "${DEV[$1]}" root netem delay 1ms
}

# nft_share PERCENT: a match for that share of the packets, at random.
nft_share()
{
	jq -nr "\"numgen random mod 1000000 < \($1 * 10000 | round)\""
}

# trimming_path_setup: the path, with a switch port towards each host.
trimming_path_setup()
{
	need_switch
	star_setup 2
	host_delay 1
	host_delay 2
	switch_set r all rate "$LINE_RATE" trim on trimmable-dscp "$DOOMED_DSCP" trim-threshold 0
}

# trim_when NFT_MATCH...: that switch trims the data packets that match, and no others.
trim_when()
{
	on r nft -f - <<-EOF
	table inet trims {
		chain choose {
			type filter hook forward priority 0
			$NFT_DATA $* jump doom
		}
		chain doom {
			ip dscp set $DOOMED_DSCP
			ip6 dscp set $DOOMED_DSCP
		}
	}
	EOF
}

# trimming_incast_setup COUNT: the incast, through a shallow port that marks and then trims.
trimming_incast_setup()
{
	SENDERS=$(seq -s, "$1")
	SINK=$(($1 + 1))
	need_switch
	star_setup "$SINK"
	switch_set r "${PORT[SINK]}" rate "$LINE_RATE" buffer 24000 ecn 4000 16000 20% trim on
}

# leaf_spine_setup COUNT: stock routers. Odd hosts are on leaf a, even ones on leaf b.
#
#	1 --\     /-- l1 -- s1 -- l5 --\     /-- 2
#	     -- a --- ..       ..      --- b --
#	3 --/     \-- l4 -- s4 -- l8 --/     \-- 4
leaf_spine_setup()
{
	local leaves=(b a) k n

	SWITCHES=a,b,s1,s2,s3,s4
	router_add a
	router_add b
	for ((n = 1; n <= $1; n++)); do
		host_add "$n" "${leaves[n % 2]}"
		host_delay "$n"
	done
	for k in 1 2 3 4; do
		router_add "s$k"
		link_add "$k" a "s$k"
		link_add $((k + 4)) "s$k" b
		route_add "s$k" "$(seq -s, 1 2 "$1")" "$k"
		route_add "s$k" default $((k + 4))
		qdisc_set a "l$k" tbf rate "$UPLINK_RATE" burst 3000 limit "$UPLINK_BUFFER"
		qdisc_set b "l$((k + 4))" tbf rate "$UPLINK_RATE" burst 3000 limit "$UPLINK_BUFFER"
	done
	route_add a default 1 2 3 4
	route_add b default 5 6 7 8
}

# uplinks_set KEY VALUE...: make switch ports of the leaves' links to the spines.
uplinks_set()
{
	switch_set a l1,l2,l3,l4 rate "$UPLINK_RATE" "$@"
	switch_set b l5,l6,l7,l8 rate "$UPLINK_RATE" "$@"
}

# lossless_leaf_spine: PFC on every port. The hosts' delay comes between a pause and its effect.
lossless_leaf_spine()
{
	local router

	for router in ${SWITCHES//,/ }; do
		switch_set "$router" all rate "$LINE_RATE" buffer 256000 prio-pfc 3:on pfc-delay 2ms
	done
	uplinks_set
}

# spine_rule K NFT_STATEMENT...: do that to the data packets that cross spine K.
spine_rule()
{
	on "s$1" nft -f - <<-EOF
	table ip spine {
		chain change {
			type filter hook postrouting priority 0
			$NFT_DATA ${*:2}
		}
	}
	EOF
}

# allreduce_run OPTION...: a ring of all the hosts, in their order. perf_get reads its report.
allreduce_run()
{
	local ring=${IP4[*]}

	timeout --foreground -s KILL "$PERF_LIMIT_S" \
		rxeflow-perf allreduce "${ring// /,}" -j "$@" >"$TMP/perf.out"
}
