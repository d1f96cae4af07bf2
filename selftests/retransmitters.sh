#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Selective repeat and go-back-N both resend. Neither may defeat the other.

source "$(dirname "$0")/lib/lib.sh"

# blackout SECONDS OPERATION [NFT_MATCH...]: longer than the ACK timeout of 67 ms.
blackout()
{
	need_rxeflow
	path_setup
	start_extended --op "$2" --size 16k
	router_drop r "${@:3}"
	sleep "$1"
	router_pass r
	expect "ACK timeouts" "$(counter 1 rxe_rounds_passed rxe_rounds_suppressed)" -gt 0
	only_with stock expect "retries by rxe itself" "$(rxe_counter 1 completer_retry_err)" -eq 0
	expect_progress 1,2
	wait_until 10 has_mode 1 extended
	finish_verified
}

# Each message takes four ACK timeouts to cross, and rxe asks for an ACK only at its end.
slow_link()
{
	need_rxeflow
	PATH_RATE=2mbit path_setup
	host_set 2 enable "$2"
	perf_run 1 2 --op "$1" --count 8 --verify
	expect "verified bytes" "$(perf_get .verified_bytes)" -eq $((8 << 16))
	expect_timed "rxe's retries" "$(rxe_retries 1,2)" -eq 0
}

# receiver_not_ready [NETEM...]: rxe drops what selective repeat has delivered, so it must go again.
receiver_not_ready()
{
	need_rxeflow
	path_setup "$@"
	perf_run 1 2 --op send --size 4k --count 100 --rx-depth 2 --rx-delay 10ms --verify
	expect "RNR NAKs" "$(counter 1 rnr_naks)" -gt 0
	expect "extended packets" "$(counter 1 tx_extended_packets)" -gt 400
}

# An RNR retry that waited for an ACK timeout would outlast the program's patience here.
rnr_needs_no_timeout()
{
	need_rxeflow
	path_setup
	perf_run 1 2 --op send --size 4k --count 50 --rx-depth 1 --rx-delay 5ms --ack-timeout 0 --verify
	expect "RNR NAKs" "$(counter 1 rnr_naks)" -gt 0
	expect "extended packets" "$(counter 1 tx_extended_packets)" -gt 200
}

for operation in write read mix; do
	ktap_case "$operation through a blackout of 300 ms" blackout 0.3 "$operation"
done
ktap_case "a blackout of 3 s" blackout 3 mix
ktap_case "a blackout of the way back only" blackout 0.3 mix oifname p1
ktap_case "WRITE on a slow link without a timeout" slow_link write on
ktap_case "READ on a slow link without a timeout" slow_link read on
ktap_case "WRITE on a slow link to a stock peer without a timeout" slow_link write off
ktap_case "RNR" receiver_not_ready
ktap_case "RNR under loss" receiver_not_ready loss 2%
ktap_case "RNR with no ACK timeout" rnr_needs_no_timeout
ktap_run
