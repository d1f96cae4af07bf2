# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # FORGERIES is for the caller
# Forged packets, blackouts and failing allocations. SEED makes the forgeries repeatable.

# The kinds that lib/forged.py makes.
FORGERIES=(epochs gaps pieces marked trimmed feedback hellos cnps standard)
FAULT_KNOBS=(/sys/kernel/debug/{failslab,fail_page_alloc})

# forge FROM TO KIND[,KIND...] COUNT [QPN...]: TO's router sends it COUNT packets of each kind that
# claim to come from host FROM. They are for those QPs, or else for all that TO has flows for.
forge()
{
	local from=$1 to=$2 kinds=$3 count=$4 qpns=("${@:5}")

	need_commands python3
	((${#qpns[@]})) || mapfile -t qpns < <(flows "$to" '.[].lqpn // empty')
	on "${ROUTER[to]}" "$LIB/forged.py" --seed "${SEED:-1}" --count "$count" \
		ip "$(address "$from")" "$(address "$to")" "$kinds" "${qpns[@]:-0}"
}

# forge_answers [--wrong-icrc] KIND=PSN...: the router answers host 1's only QP as host 2.
forge_answers()
{
	need_commands python3
	on r "$LIB/forged.py" answers "$(address 2)" "$(address 1)" "$(flows 1 '.[0].lqpn')" "$@"
}

# forge_pauses N COUNT: MAC control frames of every shape, from host N's router.
forge_pauses()
{
	need_commands python3
	on "${ROUTER[$1]}" "$LIB/forged.py" --seed "${SEED:-1}" --count "$2" pauses "${PORT[$1]}"
}

# path_blackout SECONDS: nothing crosses the path, which is clean afterwards.
path_blackout()
{
	path_shape loss 100%
	sleep "$1"
	path_shape
}

# Print the first and the last address of the module's code.
module_code()
{
	awk -v names="$1" '$2 ~ /^[tT]$/ && $4 ~ names { print "0x" $1 }' /proc/kallsyms | sort |
		sed -n '1p;$p' | xargs
}

# fail_allocations PERCENT: of those made with the module on the stack, until allow_allocations.
# Stock rxe's are spared, since it fails a QP for one. Call it again after reloading the module.
fail_allocations()
{
	local knobs start end ours=rxe_flow spared=(0 0)

	# The engine calls ib_uverbs, which loses a completion event if it cannot allocate one.
	if [[ $DRIVER == engine ]]; then
		ours+='|rdma_rxe'
		read -ra spared < <(module_code ib_uverbs)
	fi
	read -r start end < <(module_code "$ours")
	defer allow_allocations
	for knobs in "${FAULT_KNOBS[@]}"; do
		[[ -e $knobs/require-start ]] || skip "the kernel cannot fail a module's allocations"
		echo "$start" >"$knobs/require-start"
		echo "$end" >"$knobs/require-end"
		echo "${spared[0]}" >"$knobs/reject-start"
		echo "${spared[1]}" >"$knobs/reject-end"
		echo 12 >"$knobs/stacktrace-depth"
		echo 0 >"$knobs/verbose"
		echo N >"$knobs/ignore-gfp-wait"
		echo -1 >"$knobs/times"
		[[ ! -e $knobs/min-order ]] || echo 0 >"$knobs/min-order"
		echo "$1" >"$knobs/probability"
	done
}

allow_allocations()
{
	local knobs

	for knobs in "${FAULT_KNOBS[@]}"; do
		[[ ! -e $knobs ]] || echo 0 >"$knobs/probability"
	done
}
