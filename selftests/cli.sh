#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The rxeflow command, as an operator uses it.
# machines: 6.12 6.12-engine

source "$(dirname "$0")/lib/lib.sh"
source "$(dirname "$0")/lib/command.sh"

hosts()
{
	need_rxeflow
	star_setup "$1"
}

usage()
{
	local command

	for command in up down set show apply check stats flows top doctor monitor switch; do
		[[ $(rxeflow help) == *"  $command "* ]] || fail "help lacks $command"
	done
	[[ $(rxeflow set help) == *"paths "*"1 to 256"* ]] || fail "help lacks the keys"
	[[ $(rxeflow --version) =~ ^rxeflow\ [0-9.]+$ ]] || fail "no version"

	refuses 2 'unknown command "sho"' rxeflow sho
	refuses 2 'unknown option "-x"' rxeflow -x show
	refuses 2 'expected "dev IF", not "lo"' rxeflow show lo
	refuses 2 'unexpected word "cc"' rxeflow show dev lo cc
	refuses 2 'after "up"' rxeflow up
	refuses 2 'expected KEY VALUE' rxeflow set dev lo
	refuses 2 'invalid paths "257": expected 1 to 256' rxeflow set dev lo paths 257
	refuses 2 'invalid interval "0"' rxeflow top interval 0
	refuses 2 'invalid count "0"' rxeflow top count 0
	refuses 2 'not both' rxeflow -j stats --prometheus
	refuses 1 'cannot write' bash -c 'rxeflow help >/dev/full'
}

defaults()
{
	hosts 1
	expect "defaults" "$(shown "${DEV[1]}" '[.enable, .recovery, .cc, .speed, .dscp, .trim,
		.paths]')" = '[true,"selective","auto","auto",0,false,1]'
	expect "driver" "$(shown "${DEV[1]}" .driver)" = "\"$DRIVER\""
	expect "driver, in text" "$(rxeflow show | tail -n 1 | xargs)" = "# driver $DRIVER"
	expect "code points" "$(shown "${DEV[1]}" '[.np_cnp_dscp, .trimmable_dscp, .trimmed_dscp]')" \
		= '[48,10,11]'
	expect "DSCP / 8" "$(shown "${DEV[1]}" '.dscp_prio == [range(64) / 8 | floor]')" = true
	expect "PFC" "$(shown "${DEV[1]}" '[(.prio_pfc | any), .pfc_prevention_tout, .pfc_storm_tout,
		.pfc_restore_time, .pfc_xoff, .pfc_xon]')" = '[false,100,200,200,262144,131072]'
	expect "limits" "$(shown "${DEV[1]}" '[.max_flows, .max_memory]')" = '[65536,268435456]'
}

set_and_show()
{
	local other words

	hosts 2
	other=$(rxeflow show dev "${DEV[2]}")
	rxeflow set dev "${DEV[1]}" cc dcqcn speed 2.5gbit dscp-prio 26:5 prio-pfc 3:on 4:on
	rxeflow set dev "${RXE[1]}" dscp-prio 27:6 prio-pfc 4:off 5:on
	expect "settings" "$(shown "${DEV[1]}" '[.cc, .speed, .dscp_prio[25:29],
		(.prio_pfc | indices(true))]')" = '["dcqcn",2500000000,[3,5,6,3],[3,5]]'
	[[ $(rxeflow show dev "${DEV[2]}") == "$other" ]] || fail "the other port changed"

	read -rd '' -a words < <(rxeflow show dev "${DEV[1]}") || true
	rxeflow set dev "${DEV[2]}" "${words[@]:2}"
	expect "the copy" "$(shown "${DEV[2]}" 'del(.dev, .ibdev)' | cksum)" \
		= "$(shown "${DEV[1]}" 'del(.dev, .ibdev)' | cksum)"
}

refusals()
{
	local before

	hosts 1
	host_cable 2 r
	before=$(rxeflow show)
	refuses 2 'invalid dscp "64"' rxeflow set dev "${DEV[1]}" cc rcc dscp 64
	refuses 1 'pfc-xon must be below pfc-xoff' rxeflow set dev "${DEV[1]}" cc rcc pfc-xon 1m
	refuses 1 "\"rxeflow up ${DEV[2]}\" adds one" rxeflow set dev "${DEV[2]}" cc rcc
	refuses 1 'is named "rxt-none"' rxeflow -j flows dev rxt-none
	refuses 1 'is named' rxeflow stats dev "$(printf %05000d 0)"
	refuses 1 'not permitted' as_nobody set dev "${DEV[1]}" cc rcc
	refuses 1 'not permitted' as_nobody up "${DEV[2]}"
	refuses 1 'not permitted' as_nobody down "${DEV[1]}"
	refuses 1 'not permitted' unshare --user --map-root-user rxeflow set dev "${DEV[1]}" cc rcc
	[[ $(as_nobody show) == "$before" ]] || fail "something changed"
}

odd_names()
{
	local name

	need_rxeflow
	for name in 1e3 'rxt"\x'; do
		ip link add name "$name" type veth peer name "rxt-peer${#name}"
		defer remove_netdev "$name"
		rxeflow up "$name"
		expect "names" "$(rxeflow -j stats dev "$name" | jq -r '.[0] | .dev + " " + .ibdev')" = \
			"$name rxe_$name"
	done
}

namespaces()
{
	hosts 1
	monitor_start outside rxeflow -j monitor
	monitor_start inside ip netns exec "${NS[r]}" rxeflow monitor

	expect "ports in another namespace" "$(on r rxeflow -j show)" = '[]'
	expect "counters there" "$(on r rxeflow -j stats)" = '[]'
	refuses 1 'is named' on r rxeflow set dev "${RXE[1]}" cc none

	host_set 1 cc rcc
	wait_until 10 grep -q rcc "$TMP/outside.out"
	expect_failure has_ended inside
	expect "events there" "$(<"$TMP/inside.out")" = ''
}

up_and_down()
{
	own_module rxe_flow
	need_module rdma_rxe
	defer modprobe rdma_rxe
	[[ -z $(rdma link) ]] || skip "there are other RDMA devices"
	router_add r
	host_cable 1 r
	host_cable 2 r
	only_with engine unload_rxeflow
	refuses 1 'module is not loaded; "rxeflow up IF"' rxeflow show
	refuses 1 'is named "rxt-none"' rxeflow up rxt-none
	expect_failure is_loaded rxe_flow

	only_with stock rmmod rdma_rxe
	expect "the new device" "$(rxeflow -j up "${DEV[1]}" | jq -r '.[0].ibdev')" = "rxe_${DEV[1]}"
	host_set 1 cc rcc
	rxeflow up "${DEV[1]}"
	rxeflow up "${DEV[2]}"
	expect "ports" "$(rxeflow -j show | jq -c 'map(.cc)')" = '["rcc","auto"]'

	rxeflow down "${DEV[1]}"
	rxeflow down "${DEV[1]}"
	expect "ports" "$(rxeflow -j show | jq -r '.[].dev')" = "${DEV[2]}"

	monitor_start monitor rxeflow monitor
	rxeflow down "rxe_${DEV[2]}"
	expect_failure is_loaded rxe_flow
	expect_failure is_loaded rdma_rxe
	wait_until 10 grep -q 'module was unloaded' "$TMP/monitor.err"
	rxeflow down "${DEV[2]}"
}

down_in_use()
{
	hosts 2
	perf_start traffic 1 2 --size 512 --interval 10ms --verify
	refuses 1 "${RXE[1]} is in use by" rxeflow down "${DEV[1]}"
	refuses 1 "rxeflow-perf (pid " rxeflow down "${RXE[2]}"
	expect_progress 2 10
	perf_finish traffic
}

# No context exists to give the holder away, but older kernels wait for it all the same.
down_held_open()
{
	local uverbs status=0

	hosts 1
	defer modprobe rdma_rxe
	uverbs=$(grep -lx "${RXE[1]}" /sys/class/infiniband_verbs/uverbs*/ibdev)
	uverbs=${uverbs%/ibdev}
	spawn holder bash -c "exec sleep 1000 <>/dev/infiniband/${uverbs##*/}"
	wait_until 10 grep -qx sleep "/proc/${PID[holder]}/comm"

	timeout 30 rxeflow down "${DEV[1]}" 2>"$TMP/complaint" || status=$?
	((status == 0)) || grep 'will go when that closes it' "$TMP/complaint"
	timeout 30 rxeflow down "${DEV[1]}"
	stop holder
	wait_until 10 test ! -e "/sys/class/infiniband/${RXE[1]}"
}

flows_and_stats()
{
	need_rxeflow
	path_setup
	expect "flows before traffic" "$(rxeflow -j flows dev "${DEV[1]}")" = '[]'
	monitor_start monitor rxeflow -j monitor dev "${DEV[1]}"
	host_set 2 paths 2
	perf_start traffic 1 2 --size 4k --interval 10ms
	wait_until 10 grep -q peer-negotiated "$TMP/monitor.out"
	expect_progress 2 40

	expect "the flow" \
		"$(flows 1 '.[] | "\(.type) \(.local) \(.remote) \(.mode) \(.cc)"')" \
		= "rc ${IP4[1]} ${IP4[2]} extended auto"
	expect "its peer's QP" "$(flows 1 '.[].rqpn')" -eq "$(flows 2 '.[].lqpn')"
	expect "its round trip in ns" "$(flows 1 '.[].min_rtt_ns')" -ge 2000000
	rxeflow flows dev "${DEV[1]}" | grep -E "^dev ${DEV[1]} .* mode extended .* rtt [0-9.]+ms "
	rxeflow stats dev "${DEV[1]}" | grep -E '^ +tx_extended_packets [1-9]'
	expect "ports in the events" "$(jq -r .dev "$TMP/monitor.out" | sort -u)" = "${DEV[1]}"
	perf_finish traffic
}

flow_reasons()
{
	hosts 2
	host_set 1 cc rcc
	host_set 2 enable off
	perf_start traffic 1 2 --size 4k --interval 10ms
	expect_progress 2 40
	expect "mode and controller" \
		"$(flows 1 '.[] | "\(.mode) \(.mode_reason) \(.cc) \(.cc_reason)"')" \
		= "standard peer-stock auto standard-mode"
	perf_finish traffic
}

ktap_case "help, and errors of usage" usage
ktap_case "the defaults" defaults
ktap_case "set changes only what is named, and takes what show prints" set_and_show
ktap_case "a refusal gives the reason and changes nothing" refusals
ktap_case "odd device names stay strings" odd_names
ktap_case "a namespace sees only its own ports and events" namespaces
ktap_case "up and down can be repeated" up_and_down
ktap_case "down refuses a device in use" down_in_use
ktap_case "down does not hang on an open device file" down_held_open
ktap_case "flows, stats and monitor follow traffic" flows_and_stats
ktap_case "flows says why a setting is not in effect" flow_reasons
ktap_run
