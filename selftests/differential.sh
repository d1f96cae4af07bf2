#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Drawn programs of verbs calls, on drawn networks. Stock rxe gets each of these right unless a loss
# exposes one of its own faults; the module always must. scripts/differential runs any other seeds.
# machines: 6.12 6.12-smp 6.1 7 6.12-engine 6.12-smp-engine

source "$(dirname "$0")/lib/lib.sh"
source "$(dirname "$0")/lib/verbs.sh"

# Between them: each mode, each fault of the path, IPv6, late receives, fences and large READs.
# None has so few retries that a slow CPU could use them up where that is not allowed.
SEEDS=(1 3 12 17 21 30)

# One case, since building the network costs as much as a seed.
fixed_seeds()
{
	local seed not_right=()

	need_rxeflow
	seeds_setup
	for seed in "${SEEDS[@]}"; do
		seed_run "$seed" | tee "$TMP/outcome"
		[[ $(<"$TMP/outcome") == "$seed right: "* ]] || not_right+=("$seed")
	done
	expect "seeds that are not right" "${not_right[*]:-none}" = none
}

ktap_case "seeds ${SEEDS[*]}" fixed_seeds
ktap_run
