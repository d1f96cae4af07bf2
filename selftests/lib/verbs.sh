# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Scripts of verbs calls between hosts 1 and 2. "rxeflow-verbs help" gives their language.

# Set the array "runner" to the command that runs a script from its standard input.
verbs_runner()
{
	runner=(rxeflow-verbs run "$(address 1)" "$(address 2)" "/run/netns/${NS[r]}"
		"${PORT[1]}" "${PORT[2]}")
}

# Start the program, whose QPs then last from one call of "verbs" to the next.
verbs_start()
{
	local runner

	need_commands rxeflow-verbs
	verbs_runner
	mkfifo "$TMP"/verbs.{in,out}
	# Open for reading too, so that writing to a program that has failed raises no SIGPIPE.
	exec {VERBS_IN}<>"$TMP/verbs.in"
	"${runner[@]}" <"$TMP/verbs.in" >"$TMP/verbs.out" &
	# shellcheck disable=SC2034 # for stop
	PID['verbs']=$!
	defer stop verbs
	exec {VERBS_OUT}<"$TMP/verbs.out"
}

# verbs STATEMENTS...: run them, and fail the case if anything differs from the model. Sets
# VERBS_ELAPSED_US to the time since the statement "mark".
verbs()
{
	local answer

	printf '%s\n' "$@" sync >&"$VERBS_IN"
	read -r answer <&"$VERBS_OUT" || true
	[[ $answer == ok\ * ]] || fail "${answer:-rxeflow-verbs has died}"
	# shellcheck disable=SC2034 # for the benchmark
	VERBS_ELAPSED_US=${answer#ok }
}

# End the program, which then checks all of its memory.
verbs_finish()
{
	local answer

	echo end >&"$VERBS_IN"
	read -r answer <&"$VERBS_OUT" || true
	log "$answer"
	expect "the verdict" "${answer%%:*}" = right
}

# verbs_setup [NETEM...]: the module, the path and the program.
verbs_setup()
{
	need_rxeflow
	path_setup "$@"
	verbs_start
}

# The first connection between two hosts starts in standard mode. After this one, others do not.
verbs_introduce_hosts()
{
	verbs 'connect a9999 b9999; write a9999 b9999 64; wait; sleep 100ms' \
		'write a9999 b9999 64; wait; sleep 20ms'
}

# The hosts for seed_run. Their links carry every path MTU.
seeds_setup()
{
	need_commands rxeflow-verbs
	MTU=9000 path_setup
}

# seed_run SEED: run its script on its network, and print "SEED VERDICT: DETAIL [NETWORK]".
seed_run()
{
	# The seed also chooses the packets that netem hits.
	# shellcheck disable=SC2034
	local seed=$1 KTAP_RANDOM=$1 FAMILY mode netem n runner outcome

	rxeflow-verbs draw "$seed" >"$TMP/script"
	{
		read -r _ _ FAMILY
		read -r _ _ mode
		read -ra netem
	} <"$TMP/script"

	# New devices and qdiscs, so that a seed meets nothing of the one before it.
	for n in 1 2; do
		rdma link del "${RXE[n]}"
		rdma link add "${RXE[n]}" type rxe netdev "${DEV[n]}"
		tc -n "${NS[r]}" qdisc del dev "${PORT[n]}" root
		port_qdisc "$n" "${netem[@]:1}"
	done
	if [[ ${STOCK-} == 1 ]]; then
		host_set 1,2 enable off
	elif [[ $mode == go-back-n ]]; then
		host_set 1,2 recovery go-back-n
	elif [[ $mode == stock-responder ]]; then
		host_set 2 enable off
	fi

	verbs_runner
	outcome=$("${runner[@]}" <"$TMP/script") || true
	echo "$seed ${outcome:-broken: rxeflow-verbs died} [IPv$FAMILY, $mode, ${netem[*]:4}]"
}
