# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What only the benchmark needs: hosts with TCP or Soft-iWARP in place of rxe, or on a real NIC.

RIVALS=build/rivals
RIVAL_PORT=18600

set_sysctl()
{
	defer sysctl -qw "$1=$(sysctl -n "$1")"
	sysctl -qw "$1=$2"
}

# use_tcp ALGORITHM: the hosts added from now on get no RDMA device.
use_tcp()
{
	TRANSPORT=tcp
	set_sysctl net.ipv4.tcp_congestion_control "$1"
	# A run must learn nothing from the one before it.
	set_sysctl net.ipv4.tcp_no_metrics_save 1
	# The shared checkout is slow, and the instruction clock leaps while a page comes from there.
	cp "$RIVALS/rival" "$TMP"

	host_rxe()
	{
		:
	}
}

# use_iwarp ALGORITHM: they get a Soft-iWARP device.
use_iwarp()
{
	use_tcp "$1"
	TRANSPORT=iwarp
	if ! is_loaded siw; then
		modprobe -a libcrc32c iw_cm
		insmod "$RIVALS/siw.ko"
	fi

	host_rxe()
	{
		rdma link add "${RXE[$1]}" type siw netdev "${DEV[$1]}"
		defer remove_rxe "${RXE[$1]}"
	}
}

# use_engine: the hosts added from now on run the engine, and later runs stock rxe again.
use_engine()
{
	local lib module

	# The lab puts it there. On a real host, "make modules" has built it.
	lib=/lib/modules/$(uname -r) module=$lib/engine.ko
	[[ -e $module ]] ||
		module=build/modules/$(basename "$(realpath "$lib/build")")/drivers/rxe_engine/rdma_rxe.ko
	rmmod rdma_rxe
	defer modprobe rdma_rxe
	insmod "$module"
	defer rmmod rdma_rxe
}

# plain_nic: no device segments, and hosts 1 and 2 have GRO.
plain_nic()
{
	local n off=(tx-udp-segmentation off tx-gso-list off tso off)

	for n in 1 2; do
		ethtool -K "${DEV[n]}" "${off[@]}" gro on
		on r ethtool -K "${PORT[n]}" "${off[@]}"
	done >/dev/null
}

addresses()
{
	local n

	for n in ${1//,/ }; do
		echo "${IP4[n]}"
	done
}

# rival_serve N[,N...] OP BYTES: serve on those hosts, in place of any earlier server.
rival_serve()
{
	local servers

	mapfile -t servers < <(addresses "$1" | sort -u)
	stop rival
	rm -f "$TMP/rival.err"
	spawn rival "$TMP/rival" serve "$TRANSPORT" "$2" "$3" "$RIVAL_PORT" "${servers[@]}"
	wait_until 10 grep -qs listening "$TMP/rival.err"
}

# rival_run N[,N...] TO OP BYTES MILLISECONDS: a flow from each host of the list. Prints arrivals.
rival_run()
{
	local servers

	mapfile -t servers < <(addresses "$1")
	timeout --foreground "$PERF_LIMIT_S" "$TMP/rival" run "$TRANSPORT" "$3" "$4" "$RIVAL_PORT" \
		"$5" "${IP4[$2]}" "${servers[@]}"
}

# pair_setup N: this machine is host N of the two in BENCH_HOSTS.
pair_setup()
{
	read -r 'IP4[1]' 'IP4[2]' <<<"$BENCH_HOSTS"
	HERE=$1
	DEV[HERE]=$(ip -j route get "${IP4[3 - HERE]}" | jq -r '.[0].dev') RXE[HERE]=rxt$HERE
	host_rxe "$HERE"
}

# drop_arrivals PERCENT: of the RoCEv2 packets that reach this host of a pair, before GRO could
# join them.
drop_arrivals()
{
	ethtool -K "${DEV[HERE]}" gro off
	defer ethtool -K "${DEV[HERE]}" gro on
	nft -f - <<-EOF
	table inet rxt_drops {
		chain input {
			type filter hook prerouting priority 0
			udp dport 4791 numgen random mod 100 lt $1 drop
		}
	}
	EOF
	defer nft delete table inet rxt_drops
}

# Prints how many packets host 1 of a pair sent, as requester and as responder, if all are valid.
judge_own_packets()
{
	local op

	capture_start own 1 src "${IP4[1]}" and udp port 4791
	for op in write-imm read send fetch-add; do
		rxeflow-perf client "${IP4[2]}" --op "$op" --size 3001 --count 2 --bidirectional >&2
	done
	capture_stop own
	"$LIB/check_roce.py" "$TMP/own.pcap"
}

# drop_every N: the path's router drops every Nth packet of each direction, of any protocol.
drop_every()
{
	on r nft -f - <<-EOF
	table inet faults {
		chain drops {
			type filter hook forward priority 0
			oifname ${PORT[1]} numgen inc mod $1 == $(($1 - 1)) drop
			oifname ${PORT[2]} numgen inc mod $1 == $(($1 - 1)) drop
		}
	}
	EOF
}
