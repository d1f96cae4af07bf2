# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2154 # a round sets network, configuration and load, and pick sets what it is told to
# What the soak does to a round's traffic. Events and endings act on host $n.

EVENTS=(setting setting restart_one_end refused_unload kill_neighbour forgeries forged_pauses
	failing_allocations blackout)
ENDINGS=(killed link_down device_deleted netdev_deleted namespace_deleted unloaded)
FAULTS=('loss 1%' 'loss 5%' 'reorder 10%' 'duplicate 10%' 'corrupt 2%'
	'loss 2% reorder 5% duplicate 2% corrupt 0.5%')
declare -A VISITORS=(
	[an RNR storm]='--op send --size 2k --count 30 --rx-depth 1 --rx-delay 3ms'
	[a short ACK timeout]='--op write --size 4k --count 10 --ack-timeout 10'
	[few retries]='--op write --size 8k --count 10 --retry 5'
	[a PSN wrap]='--op mix --size 8k --count 28 --psn 0xffffc0'
	[empty messages]='--op mix --size 0 --count 70'
	[immediates into an SRQ]='--op send-imm --size 2k --qps 4 --count 10 --srq'
	[64 QPs]='--op write --size 2k --qps 64 --count 2'
	[a large READ]='--op read --size 1m --count 1'
	[datagrams]='--transport ud --op send --count 50 --interval 1ms'
	[reconnections]='--size 8k --rounds 3 --count 4'
)
mapfile -t VISITOR_NAMES < <(printf '%s\n' "${!VISITORS[@]}" | LC_ALL=C sort)
mapfile -t SETTING_CHANGES < <(setting_changes)

# Sets hold and n. Loss comes from netem here, because the router cannot look into every network.
start_hold()
{
	pick hold pacing pause resending
	pick n 1 2
	note hold "$hold"
	if [[ $hold == resending ]]; then
		path_shape loss 10%
	else
		hold_packets "$hold" "$n"
	fi
	sleep 0.1
}

event_setting()
{
	local changes

	pick changes "${SETTING_CHANGES[@]}"
	log "host $n: $changes"
	try_setting "$n" "$changes"
}

event_restart_one_end()
{
	host_set "$n" enable off
	sleep 0.1
	host_set "$n" enable on
}

event_refused_unload()
{
	expect_failure rmmod rxe_flow
}

event_kill_neighbour()
{
	local operation

	pick operation write read send
	perf_start neighbour 1 2 --op "$operation" --size 16k
	kill_now neighbour
}

event_forgeries()
{
	local kind

	pick kind "${FORGERIES[@]}"
	note forgery "$kind"
	SEED=$RANDOM forge $((3 - n)) "$n" "$kind" 100
}

event_forged_pauses()
{
	SEED=$RANDOM forge_pauses "$n" 100
}

event_failing_allocations()
{
	fail_allocations 20
	sleep 0.3
	allow_allocations
}

event_blackout()
{
	path_blackout 0.3
}

event_fits()
{
	# The forger sends from a routed address.
	[[ $1 != forgeries || $network != link-local ]]
}

step_event()
{
	local event hold n

	until pick event "${EVENTS[@]}" && event_fits "$event"; do
		:
	done
	start_hold
	note event "${event//_/ }"
	"event_$event"
	stop "pauses-$n"
}

# Hard traffic comes and goes beside the round's own, over a faulty path.
# shellcheck disable=SC2034 # perf_run reads PERF_COMMAND
step_visitor()
{
	local visitor fault words PERF_COMMAND=client verify=(--verify)

	pick visitor "${VISITOR_NAMES[@]}"
	pick fault "${FAULTS[@]}"
	# Nothing removes a duplicate datagram, and rxeflow-perf counts it as an error.
	[[ $visitor != datagrams || $fault != *duplicate* ]] || fault='loss 5%'
	note visitor "$visitor"
	note fault "$fault"
	read -ra words <<<"$fault"
	path_shape "${words[@]}"
	[[ $visitor != reconnections ]] || PERF_COMMAND=reconnect verify=()
	read -ra words <<<"${VISITORS[$visitor]}"
	perf_run 1 2 "${verify[@]}" --timeout 30s "${words[@]}"
	record_verified
}

take_step()
{
	local kind

	pick kind event event visitor
	"step_$kind"
}

ending_killed()
{
	kill_now doomed
	wait_until 30 holds_nothing 1 2
}

ending_link_down()
{
	ip link set "${DEV[n]}" down
	wait_until 10 holds_no_packets "$n"
	finish_cut_off doomed
}

ending_device_deleted()
{
	spawn removal rdma link del "${RXE[n]}"
	finish_removal "$n" doomed
}

ending_netdev_deleted()
{
	spawn removal ip link del "${DEV[n]}"
	finish_removal "$n" doomed
}

ending_namespace_deleted()
{
	remove_router
	finish_removal "$n" doomed
}

ending_unloaded()
{
	kill_now doomed
	wait_until 30 holds_nothing 1 2
	# The engine takes its devices with it, which waits for the programs that have them open.
	only_with engine stop "server-$(address 2)"
	spawn unload unload_rxeflow
	reap unload 10
}

ending_fits()
{
	# rxe sits on a bond or a bridge there, which outlives its cables.
	[[ $1 != namespace_deleted || $network != @(bond|bridge) ]]
}

# End the round with something that traffic does not survive.
cut_off()
{
	local ending operation hold n

	until pick ending "${ENDINGS[@]}" && ending_fits "$ending"; do
		:
	done
	pick operation write read send
	record_counters
	perf_start doomed 1 2 --op "$operation" --size 16k --depth 4 --interval 10ms --verify \
		--timeout 1s
	start_hold
	note ending "${ending//_/ }"
	"ending_$ending"
}
