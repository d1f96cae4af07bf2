# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Switches made of sch_rxeflow, and plain packets and pause frames to try them with.
# PORTS is NAME[,NAME...], or "all".

# By name, once make_pause_frames has run.
declare -A FRAME=()

unload_switch()
{
	rmmod sch_rxeflow 2>/dev/null
}

# Call it before router_add. A deleted namespace takes a moment to let go of the module.
need_switch()
{
	is_loaded sch_rxeflow && return
	modprobe sch_rxeflow
	defer poll 10 unload_switch
}

switch_ports()
{
	if [[ $2 == all ]]; then
		ip -n "${NS[$1]}" -j link show type veth | jq -r '.[].ifname // empty'
	else
		echo "${2//,/ }"
	fi
}

# switch_set ROUTER PORTS KEY VALUE...
switch_set()
{
	local name

	for name in $(switch_ports "$1" "$2"); do
		on "$1" rxeflow switch set dev "$name" "${@:3}"
	done
}

# switch_get ROUTER PORT JQ_FILTER
switch_get()
{
	on "$1" rxeflow -j switch show dev "$2" | jq -r ".[0] | $3"
}

# switch_counter ROUTERS PORTS PATTERN: the sum of the counters whose whole names match.
switch_counter()
{
	local router

	for router in ${1//,/ }; do
		on "$router" rxeflow -j switch show
	done | jq -es --arg ports "$2" --arg pattern "^($3)\$" '
		add | (.[0].counters | keys | map(select(test($pattern)))) as $names
		| [.[] | select($ports == "all" or (.dev | IN($ports | split(",")[]))).counters[$names[]]]
		| add // error("no such counter")'
}

# switch_reaches ROUTERS PORTS PATTERN VALUE: for wait_until.
switch_reaches()
{
	local value

	value=$(switch_counter "$1" "$2" "$3") && ((value >= $4))
}

switch_is_empty()
{
	[[ $(qdisc_stat "$1" "$2" qlen) == 0 ]]
}

# bridge_hosts ROUTER N...: make the router a bridge between those hosts. It learns from them.
bridge_hosts()
{
	local router=$1 n peer
	shift

	ip -n "${NS[$router]}" link add br0 up type bridge
	for n; do
		ip -n "${NS[$router]}" link set "${PORT[n]}" master br0
	done
	for n; do
		for peer; do
			((peer != n)) || continue
			echo "route add ${IP4[peer]} dev ${DEV[n]} table $((FIRST_TABLE + n))"
			echo "neighbour add ${IP4[peer]} lladdr ${MAC[peer]} dev ${DEV[n]}"
		done
	done | ip -batch -
}

# send_udp FROM TO GROUP...: lib/packets.py describes the groups.
send_udp()
{
	python3 -S "$LIB/packets.py" udp "$(address "$1")" "$(address "$2")" "${@:3}"
}

# captured NAME FILTER...: how many packets of a stopped capture match.
captured()
{
	tcpdump -r "$TMP/$1.pcap" --count "${@:2}" 2>/dev/null | cut -d' ' -f1
}

# Call it outside the cases: scapy is slow to start.
make_pause_frames()
{
	local frames name hex

	frames=$(python3 "$LIB/pause_frames.py")
	while read -r name hex; do
		FRAME[$name]=$hex
	done <<<"$frames"
}

# frame_sender host|port N: set the array "sender" to a command that sends frames into host N's
# cable from that end.
frame_sender()
{
	sender=(python3 -S "$LIB/packets.py" frames)
	if [[ $1 == host ]]; then
		sender+=("${DEV[$2]}")
	else
		sender=(ip netns exec "${NS[${ROUTER[$2]}]}" "${sender[@]}" "${PORT[$2]}")
	fi
}

# send_frames host|port N NAME...
send_frames()
{
	local sender name

	frame_sender "$1" "$2"
	for name in "${@:3}"; do
		sender+=("${FRAME[$name]}")
	done
	"${sender[@]}"
}

# storm_start host|port N: pause priority 3 from that end, until "stop storm".
storm_start()
{
	local sender

	frame_sender "$1" "$2"
	spawn storm "${sender[@]}" "${FRAME[xoff]}" --every-ms 20
}

# hold_start N [PACKETS]: host N's receive path frees that many packets in 10 ms, or none, until
# "stop hold". It works by a raw socket, which sees only the requests of standard mode.
hold_start()
{
	spawn hold python3 -S "$LIB/packets.py" hold --release "${2:-0}" "${IP4[$1]}"
	wait_until 10 grep -qs holding "$TMP/hold.out"
}
