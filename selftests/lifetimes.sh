#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# QPs, processes, links, devices, namespaces, settings and the module itself change or go away,
# each while packets are held by pacing, by a pause and for resending. Everything must end in
# bounded time, with nothing left held and no byte wrong.
#
# With packets held for resending, stale.sh has the reconnections and attach.sh the refused unloads.
# The whole matrix takes minutes, so each event meets only its first hold unless EXHAUSTIVE=1.

source "$(dirname "$0")/lib/lib.sh"
source "$SELFTESTS/lib/lifetimes.sh"
source "$SELFTESTS/lib/networks.sh"

# By operation, the host that sends its data. Host 1 is always the requester.
declare -A SENDER=([write]=1 [send]=1 [read]=2)
SET_UP=(path_setup)

# start_held HOLD OPERATION [OPTION...]: verified traffic, whose data waits at host $holder.
start_held()
{
	holder=${SENDER[$2]}
	need_rxeflow
	"${SET_UP[@]}"
	start_extended --op "$2" --size 16k --depth 4 --interval 10ms "${@:3}"
	hold_packets "$1" "$holder"
	wait_until 10 is_holding "$1" "$holder"
}

expect_new_connection()
{
	perf_run 1 2 --op mix --size 4k --count 14 --verify
}

# reconnected HOLD OPERATION STATE: the same QP numbers and PSNs again. Pauses come and go here,
# because each new connection has to deliver something.
reconnected()
{
	local holder=${SENDER[$2]}

	need_rxeflow
	path_setup
	if [[ $1 == pause ]]; then
		host_set "$holder" speed 100mbit dscp 26 prio-pfc 3:on
		pause_start "$holder" 10000 55
		wait_until 10 counter_reaches "$holder" rx_prio3_pause 1
	else
		hold_packets "$1" "$holder"
	fi
	PERF_COMMAND=reconnect perf_run 1 2 --op "$2" --via "$3" --size 4k --rounds 5 --count 4 \
		--after 40ms
	expect "rounds" "$(perf_get .rounds)" -eq 5
	expect "messages interrupted" "$(perf_get .interrupted)" -gt 0
	only_with stock expect "packets purged" "$(counter "$holder" purged_packets)" -gt 0
}

# killed HOLD OPERATION: the kernel destroys the client's QP, and the server then destroys its own.
killed()
{
	start_held "$@"
	kill_now traffic
	wait_until 10 holds_nothing 1 2
	release_packets "$1" "$holder"
	expect_new_connection
}

# expect_flushed_by HOLD COMMAND...: the packets go with the link.
expect_flushed_by()
{
	local before

	before=$(counter "$holder" purged_packets)
	"${@:2}"
	wait_until 10 holds_no_packets "$holder"
	# Between two losses, nothing need be held.
	[[ $1 == resending ]] ||
		only_with stock expect "packets purged" "$(counter "$holder" purged_packets)" -gt "$before"
}

link_down()
{
	start_held "$@" --timeout 1s
	expect_flushed_by "$1" ip link set "${DEV[holder]}" down
	release_packets "$1" "$holder"
	host_link_up "$holder"
	finish_cut_off traffic
	wait_until 10 holds_nothing 1 2
	expect_new_connection
}

device_deleted()
{
	start_held "$@" --timeout 1s
	spawn removal rdma link del "${RXE[holder]}"
	finish_removal "$holder" traffic
	[[ $1 == pacing ]] || release_packets "$1" "$holder"
	host_rxe "$holder"
	expect_new_connection
}

netdev_deleted()
{
	start_held "$@" --timeout 1s
	spawn removal ip link del "${DEV[holder]}"
	finish_removal "$holder" traffic
}

# The rxe device and the port stay, on the VLAN's parent.
vlan_deleted()
{
	local SET_UP=(network_setup vlan)

	start_held "$@" --timeout 1s
	expect_flushed_by "$1" ip link del "${DEV[holder]}.10"
	stop "server-$(address 2)"
	finish_cut_off traffic
	wait_until 10 holds_nothing 1 2
}

namespace_deleted()
{
	start_held "$@" --timeout 1s
	remove_router
	finish_removal "$holder" traffic
}

every_setting()
{
	local changes

	start_held "$1" write --bidirectional --size 4k --timeout 60s
	save_settings 1
	setting_changes >"$TMP/changes"
	expect "settings to change" "$(wc -l <"$TMP/changes")" \
		-eq "$(grep -cE '^ +[a-z]' "$TMP/settings-1")"
	while read -r changes; do
		try_setting 1 "$changes"
		restore_settings 1
		# Only these let the packets go.
		[[ ! $changes =~ ^(enable|recovery|cc|speed|dscp|prio-pfc|max-|rp-max|pfc-storm) ]] ||
			wait_until 10 is_holding "$1" 1
	done <"$TMP/changes"
	release_packets "$1" 1
	expect_progress 1,2 100
	finish_verified
}

one_end_restarted()
{
	local n

	start_held "$@"
	for n in $((3 - holder)) "$holder"; do
		wait_until 10 is_holding "$1" "$holder"
		host_set "$n" enable off
		expect "mode" "$(flows "$n" '.[0].mode')" = standard
		host_set "$n" enable on
	done
	release_packets "$1" "$holder"
	expect_recovery
}

expect_recovery()
{
	expect_progress 1,2 200
	wait_until 10 has_mode 1 extended
	wait_until 10 has_mode 2 extended
	finish_verified
}

# unreliable HOLD TRANSPORT FUNCTION: these packets keep their QP alive while they are held, and
# point at their netdev.
unreliable()
{
	"$3" "$1" send --transport "$2" --size 1k --interval 2ms
}

# event NAME HOLD[,HOLD...] FUNCTION [ARG...]
event()
{
	local hold

	for hold in ${2//,/ }; do
		ktap_case "$1, held for $hold" "$3" "$hold" "${@:4}"
		[[ ${EXHAUSTIVE-} == 1 ]] || break
	done
}

event "a WRITE's QP is reconnected through the error state" pacing,pause reconnected write error
event "a SEND's QP is reconnected through a bare reset" pause,pacing reconnected send reset
event "a READ's QP is reconnected through a bare reset" pause,pacing reconnected read reset
event "the writer is killed" pause,pacing killed write
event "the responder's QP is destroyed mid-READ" resending,pacing,pause killed read
event "the link goes down" pacing,pause,resending link_down send
event "the rxe device is deleted" pause,resending,pacing device_deleted write
event "the netdev is deleted mid-READ" pacing,pause,resending netdev_deleted read
event "the namespace is deleted" resending,pacing,pause namespace_deleted write
event "every setting changes" pacing,pause,resending every_setting
event "each end restarts mid-READ" resending,pacing,pause one_end_restarted read
event "a UC sender is killed" pause unreliable uc killed
event "a UD sender's netdev is deleted" pause,pacing unreliable ud netdev_deleted
event "a UD sender's VLAN is deleted" pause,pacing unreliable ud vlan_deleted
event "a UC sender's link goes down" pause unreliable uc link_down
ktap_run
