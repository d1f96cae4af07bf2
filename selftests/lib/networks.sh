# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # NETWORKS and FAMILY are for the caller
# The path from host 1 to host 2, built in each of the ways that real networks are.

NETWORKS=(ipv6 link-local vlan bond bridge macvlan jumbo conntrack ipsec ipsec-ipv6 ipsec-tunnel)

# network_setup KIND: like path_setup, and sets FAMILY where the kind needs IPv6.
network_setup()
{
	"network_${1//-/_}"
	path_shape
}

# override VARIABLE VALUE: until clean-up reaches this point, so that it undoes what was set up.
override()
{
	defer printf -v "$1" %s "${!1}"
	printf -v "$1" %s "$2"
}

# netdev_add NAME IP_LINK_ARGUMENT...
netdev_add()
{
	ip link add name "$@"
	defer remove_netdev "$1"
}

# host_strip N: take the addresses, routes and neighbours off both ends of host N's cable.
host_strip()
{
	local n=$1

	printf '%s\n' "link set ${DEV[n]} down" "address flush dev ${DEV[n]}" | ip -batch -
	printf '%s\n' "link set ${PORT[n]} down" "address flush dev ${PORT[n]}" |
		ip -n "${NS[${ROUTER[n]}]}" -batch -
}

# host_raise N DEVICE [PORT]: give the stripped host its addresses again, on devices stacked on
# its cable.
host_raise()
{
	local n=$1

	ip link set "${DEV[n]}" up
	ip -n "${NS[${ROUTER[n]}]}" link set "${PORT[n]}" up
	host_rules del "$n"
	DEV[n]=$2 PORT[n]=${3:-${PORT[n]}}
	host_addresses "$n"
	host_rules add "$n"
}

# stacked_setup FUNCTION: both hosts, each with what FUNCTION N stacks on its cable.
stacked_setup()
{
	local n

	router_add r
	for n in 1 2; do
		host_cable "$n" r
		host_strip "$n"
		"$1" "$n"
		host_rxe "$n"
	done
}

# rxe sits on a VLAN's parent.
stack_vlan()
{
	local n=$1 parent=${DEV[$1]} port=${PORT[$1]}

	netdev_add "$parent.10" link "$parent" type vlan id 10
	ip -n "${NS[r]}" link add "$port.10" link "$port" type vlan id 10
	host_raise "$n" "$parent.10" "$port.10"
	override "DEV[$n]" "$parent"
	PORT[n]=$port
}

# Two cables, rxthN and rxtsN, and either end listens on both. BOND_MODE may name another mode.
stack_bond()
{
	local n=$1 bond=(type bond mode "${BOND_MODE:-active-backup}" all_slaves_active 1)

	netdev_add "rxts$n" type veth peer "s$n" netns "${NS[r]}"
	netdev_add "rxtb$n" address "${MAC[n]}" "${bond[@]}"
	ip -batch - <<-EOF
	link set ${DEV[n]} master rxtb$n
	link set rxts$n master rxtb$n
	EOF
	ip -n "${NS[r]}" -batch - <<-EOF
	link add b$n address ${PORT_MAC[n]} ${bond[*]}
	link set ${PORT[n]} master b$n
	link set s$n master b$n
	EOF
	host_raise "$n" "rxtb$n" "b$n"
}

stack_bridge()
{
	local n=$1

	netdev_add "rxtb$n" address "${MAC[n]}" type bridge
	ip link set "${DEV[n]}" master "rxtb$n"
	host_raise "$n" "rxtb$n"
}

stack_macvlan()
{
	local n=$1

	MAC[n]=${MAC[n]%01}02
	netdev_add "rxtm$n" address "${MAC[n]}" link "${DEV[n]}" type macvlan mode bridge
	host_raise "$n" "rxtm$n"
}

stack_vxlan()
{
	local n=$1 dev=${DEV[$1]} port=${PORT[$1]} near=198.19.$1.1 far=198.19.$1.2

	ip address add "$near/24" dev "$dev"
	ip -n "${NS[r]}" address add "$far/24" dev "$port"
	netdev_add "rxtx$n" address "${MAC[n]}" type vxlan id "$n" dstport 4789 remote "$far" dev "$dev"
	ip -n "${NS[r]}" link add "x$n" address "${PORT_MAC[n]}" \
		type vxlan id "$n" dstport 4789 remote "$near" dev "$port"
	host_raise "$n" "rxtx$n" "x$n"
}

network_vxlan()
{
	need_module vxlan
	stacked_setup stack_vxlan
}

network_vlan()
{
	need_module 8021q
	stacked_setup stack_vlan
}

network_bond()
{
	need_module bonding max_bonds=0
	stacked_setup stack_bond
}

network_bridge()
{
	stacked_setup stack_bridge
}

network_macvlan()
{
	stacked_setup stack_macvlan
}

network_ipv6()
{
	FAMILY=6
	star_setup 2
}

network_jumbo()
{
	MTU=9000 star_setup 2
}

# link_local_serve [SUFFIX]: give host N the address fe80::N on its device of that suffix, and
# start the server. IP6 then has both as host 1 sees them. The server must not be stopped.
link_local_serve()
{
	local near=${DEV[1]}${1-} far=${DEV[2]}${1-}

	ip -batch - <<-EOF
	address add fe80::1/64 dev $near nodad
	address add fe80::2/64 dev $far nodad
	neighbour add fe80::2 lladdr ${MAC[2]} dev $near
	neighbour add fe80::1 lladdr ${MAC[1]} dev $far
	EOF
	override 'IP6[1]' "fe80::1%$near"
	override 'IP6[2]' "fe80::2%$near"
	spawn "server-${IP6[2]}" rxeflow-perf server --bind "fe80::2%$far"
	wait_until 10 grep -qs listening "$TMP/server-${IP6[2]}".{out,err}
}

# Here r is a bridge, so router_drop has no effect.
network_link_local()
{
	network_ipv6
	ip -n "${NS[r]}" -batch - <<-EOF
	link add name segment up type bridge
	link set ${PORT[1]} master segment
	link set ${PORT[2]} master segment
	EOF
	link_local_serve
}

# stateful_rules HOOK: for a firewall that lets only RoCEv2 and the side channel come from the hosts.
stateful_rules()
{
	cat <<-EOF
	table inet rxeflow_stateful {
		counter refused {}
		chain hosts {
			ct state established,related accept
			ct state new udp dport 4791 accept
			meta l4proto { tcp, icmpv6 } accept
			counter name refused drop
		}
		chain entry {
			type filter hook $1 priority filter
			iifname { ${DEV[1]}, ${DEV[2]}, ${PORT[1]}, ${PORT[2]} } jump hosts
		}
	}
	EOF
}

# Over IPv6, on the router and on both hosts.
network_conntrack()
{
	network_ipv6
	stateful_rules forward | on r nft -f -
	stateful_rules input | nft -f -
	defer nft delete table inet rxeflow_stateful
}

# ipsec_keys MODE: an ESP association each way. The hosts share one database.
ipsec_keys()
{
	local n id key=0x000102030405060708090a0b0c0d0e0f10111213

	for n in 1 2; do
		id=(src "$(address "$n")" dst "$(address $((3 - n)))" proto esp spi $((4791 + n)))
		ip xfrm state add "${id[@]}" mode "$1" aead 'rfc4106(gcm(aes))' "$key" 128
		defer ip xfrm state delete "${id[@]}"
	done
}

# ipsec_require MODE in|out [SELECTOR...]: ESP for what passes between the hosts.
ipsec_require()
{
	local n ends

	for n in 1 2; do
		ends=(src "$(address "$n")" dst "$(address $((3 - n)))")
		ip xfrm policy add "${ends[@]}" "${@:3}" dir "$2" \
			tmpl "${ends[@]}" proto esp mode "$1"
		defer ip xfrm policy delete "${ends[@]}" "${@:3}" dir "$2"
	done
}

# ipsec_protect MODE [SELECTOR...]
ipsec_protect()
{
	ipsec_keys "$1"
	ipsec_require "$1" out "${@:2}"
	ipsec_require "$1" in "${@:2}"
}

network_ipsec()
{
	star_setup 2
	ipsec_protect transport
}

network_ipsec_ipv6()
{
	network_ipv6
	ipsec_protect transport
}

network_ipsec_tunnel()
{
	star_setup 2
	ipsec_protect tunnel
}

# router_count NAME HOOK NFT_MATCH...: count the packets that match at that hook of router r.
router_count()
{
	on r nft -f - <<-EOF
	table inet count_$1 {
		counter seen {}
		chain count {
			type filter hook $2 priority raw
			${*:3} counter name seen
		}
	}
	EOF
}

# router_counted NAME [packets|bytes]: bytes are counted from the IP header on.
router_counted()
{
	on r nft -j list counter inet "count_$1" seen | jq ".nftables[].counter.${2:-packets} // empty"
}

# expect_repair [OPTION...]: every operation crosses the path both ways at 2% loss, in extended
# mode and with right bytes, and rxe sees none of the loss.
expect_repair()
{
	local retries

	start_extended --op mix --size 8k --depth 4 --bidirectional "$@"
	retries=$(rxe_retries 1,2)
	path_shape loss 2%
	expect_progress 1,2 400
	wait_until 30 counter_reaches 1,2 resent_packets 5
	finish_verified
	expect_timed "rxe's retries" $(($(rxe_retries 1,2) - retries)) -eq 0
}
