# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The reference scenarios. Each has one router, named r.

LINE_RATE=100mbit

# need_full_ports: call first in a case whose queues must fill. Where the CPUs may fall behind, that
# takes links that are slower than they are.
need_full_ports()
{
	[[ ${UNTIMED-} != 1 ]] || LINE_RATE=20mbit
}

# star_setup COUNT: hosts 1 to COUNT, with nothing shaped.
star_setup()
{
	local n

	router_add r
	for ((n = 1; n <= $1; n++)); do
		host_add "$n" r
	done
}

# path_shape [NETEM...]: the path's rate and delay both ways, plus faults such as "loss 1%".
# It may be called again under traffic. PATH_RATE and PATH_DELAY override the defaults.
path_shape()
{
	local n

	for n in 1 2; do
		port_qdisc "$n" netem rate "${PATH_RATE:-$LINE_RATE}" delay "${PATH_DELAY:-1ms}" "$@"
	done
}

# path_setup [NETEM...]: hosts 1 and 2.
path_setup()
{
	star_setup 2
	path_shape "$@"
}

# bottleneck ROUTER PORT [ecn]: a port that drops from its tail, and with "ecn" marks before that.
bottleneck()
{
	qdisc_set "$1" "$2" handle 1: tbf rate "$LINE_RATE" burst 3000 limit 64000
	[[ ${3-} == ecn ]] || return 0
	tc -n "${NS[$1]}" qdisc add dev "$2" parent 1:1 handle 2: red limit 64000 \
		min 8000 max 32000 avpkt 1000 burst 9 probability 0.2 bandwidth "$LINE_RATE" ecn
}

# incast_setup COUNT [ecn]: the hosts in $SENDERS, 1 to COUNT, and host $SINK behind a bottleneck.
# shellcheck disable=SC2034 # for the caller
incast_setup()
{
	SENDERS=$(seq -s, "$1")
	SINK=$(($1 + 1))
	star_setup "$SINK"
	bottleneck r "${PORT[SINK]}" "${2-}"
}

# lanes_setup: the path, with a random half of the packets from 1 to 2 taking 500 us longer.
lanes_setup()
{
	need_module ifb numifbs=0
	path_setup
	ip -n "${NS[r]}" link add pacer up type ifb
	tc -n "${NS[r]}" -batch - <<-EOF
	qdisc add dev pacer root netem rate $LINE_RATE
	qdisc add dev ${PORT[1]} ingress
	filter add dev ${PORT[1]} ingress matchall action mirred egress redirect dev pacer
	qdisc replace dev ${PORT[2]} root handle 1: prio
	qdisc add dev ${PORT[2]} parent 1:1 netem delay 1ms
	qdisc add dev ${PORT[2]} parent 1:2 netem delay 1500us
	EOF
	on r nft -f - <<-EOF
	table inet lanes {
		chain choose {
			type filter hook forward priority 0
			oifname ${PORT[2]} meta priority set numgen random mod 2 map { 0: 1:1, 1: 1:2 }
		}
	}
	EOF
}

# shallow_setup N: the path, with host N's own qdisc too short for a burst from rxe.
shallow_setup()
{
	path_setup
	tc qdisc add dev "${DEV[$1]}" root tbf rate "$LINE_RATE" burst 3000 limit 20000
}

# narrow_setup route|icmp: hosts with 9000-byte links, and a router that forwards 1500 bytes. The
# hosts' routes say so, or else they have to learn it.
narrow_setup()
{
	local n family

	MTU=9000 star_setup 2
	narrow_path 1500
	[[ $1 == route ]] || return 0

	for n in 1 2; do
		for family in -4 -6; do
			ip "$family" route show table $((FIRST_TABLE + n)) | cut -d' ' -f1-5 |
				xargs -I{} echo route change {} table $((FIRST_TABLE + n)) mtu 1500 |
				ip "$family" -batch -
		done
	done
}

# narrow_path MTU: the most that the router forwards to hosts 1 and 2.
narrow_path()
{
	local n

	for n in 1 2; do
		printf 'route replace %s dev %s mtu lock %s\n' \
			"${IP4[n]}" "${PORT[n]}" "$1" "${IP6[n]}" "${PORT[n]}" "$1"
	done | ip -n "${NS[r]}" -batch -
}

# router_drop ROUTER [NFT_MATCH...]: drop forwarded RoCE packets that match, until router_pass.
# TCP still passes, so the two ends of a test program stay in touch.
router_drop()
{
	on "$1" nft -f - <<-EOF
	table inet faults {
		chain drops {
			type filter hook forward priority 0
			udp dport 4791 ${*:2} counter drop
		}
	}
	EOF
}

router_pass()
{
	on "$1" nft delete table inet faults
}
