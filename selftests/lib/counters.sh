# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Counters of the module, of rxe and of qdiscs. HOSTS is N[,N...], and the values are summed.

# counter HOSTS NAME...: the module's counters. A name that it lacks is an error.
counter()
{
	local n

	for n in ${1//,/ }; do
		rxeflow -j stats dev "${DEV[n]}"
	done | jq -es '[.[][].counters[$ARGS.positional[]] // error("no such counter")] | add' \
		--args "${@:2}"
}

# counter_reaches HOSTS NAME VALUE: for wait_until.
counter_reaches()
{
	local value

	value=$(counter "$1" "$2") && ((value >= $3))
}

# flows N [JQ_FILTER]: host N's flows.
flows()
{
	rxeflow -j flows dev "${DEV[$1]}" | jq -r "${2:-.}"
}

# has_mode N standard|extended: whether host N has RC flows, all of them in that mode.
has_mode()
{
	[[ $(flows "$1" '[.[] | select(.type == "rc").mode] | unique | join(",")') == "$2" ]]
}

# monitor_start NAME COMMAND...: spawn an "rxeflow monitor", and wait until it listens.
monitor_start()
{
	spawn "$@"
	wait_until 10 grep -qs wait_for_more_packets "/proc/${PID[$1]}/wchan"
}

# rxe_counter HOSTS NAME...: rxe's own counters, as "rdma statistic" names them.
rxe_counter()
{
	local n name value sum=0

	for n in ${1//,/ }; do
		for name in "${@:2}"; do
			read -r value <"/sys/class/infiniband/${RXE[n]}/ports/1/hw_counters/$name"
			sum=$((sum + value))
		done
	done
	echo "$sum"
}

# rxe_retries HOSTS: every sign that rxe saw a packet lost, repeated or out of order.
rxe_retries()
{
	rxe_counter "$1" completer_retry_err rcvd_seq_err out_of_seq_request duplicate_request
}

# has_no_flows HOSTS: nor any packets. For wait_until.
has_no_flows()
{
	(($(counter "$1" flows held_bytes) == 0))
}

# qdisc_stat ROUTER PORT NAME: "packets", "drops" or another figure of the port's root qdisc.
qdisc_stat()
{
	tc -n "${NS[$1]}" -s -j qdisc show dev "$2" root | jq -e ".[0].$3"
}

# port_stat N NAME: the same for the port that leads to host N.
port_stat()
{
	qdisc_stat "${ROUTER[$1]}" "${PORT[$1]}" "$2"
}
