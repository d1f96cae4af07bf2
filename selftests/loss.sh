#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Selective repeat: every RC operation survives loss, and rxe never learns of it.
# machines: 6.12 6.12-engine

source "$(dirname "$0")/lib/lib.sh"

clean_path()
{
	need_rxeflow
	path_setup
	start_extended --op mix
	expect_progress 1,2 2000
	finish_verified
	expect_timed "packets thought lost" "$(counter 1,2 lost_packets)" -eq 0
	expect_timed "rxe's retries" "$(rxe_retries 1,2)" -eq 0
}

# repaired LOSS PACKETS OPTION...: every case expects 18 drops or more, so the chance of none is
# under one in ten million.
repaired()
{
	local loss=$1 packets=$2
	shift 2

	need_rxeflow
	path_setup
	start_extended "$@"
	path_shape loss "$loss"
	expect_progress 1,2 "$packets"
	finish_verified
	expect "packets dropped" "$(($(port_stat 1 drops) + $(port_stat 2 drops)))" -gt 0
	expect "packets resent" "$(counter 1,2 resent_packets)" -gt 0
	expect_timed "rxe's retries" "$(rxe_retries 1,2)" -eq 0
}

repaired_over_ipv6()
{
	FAMILY=6 repaired "$@"
}

# Go-back-N would resend a whole window for each loss. About 60 packets are dropped, so 20 is five
# standard deviations away.
only_the_lost_are_resent()
{
	local dropped

	need_rxeflow
	path_setup
	start_extended --op write
	port_qdisc 2 netem rate "$LINE_RATE" delay 1ms loss 2%
	expect_progress 2 3000
	finish_verified
	dropped=$(port_stat 2 drops)
	expect "packets dropped" "$dropped" -gt 20
	expect_timed "packets resent" "$(counter 1 resent_packets)" -le $((dropped * 3 / 2))
}

# Nothing follows a lone message to reveal its loss.
tail_loss()
{
	repaired 3% 600 --op send --size 512 --depth 1
	expect "tail probes" "$(counter 1,2 tail_probes)" -gt 0
}

lossy_from_the_start()
{
	need_rxeflow
	path_setup loss 10%
	perf_run 1 2 --op mix --size 4k --qps 8 --count 28 --verify
	expect "packets resent" "$(counter 1,2 resent_packets)" -gt 0
}

ktap_case "nothing is resent on a clean path" clean_path
for operation in write write-imm read send send-imm; do
	ktap_case "$operation at 2% loss" repaired 2% 1500 --op "$operation"
done
for operation in fetch-add compare-swap; do
	ktap_case "$operation at 2% loss" repaired 2% 1000 --op "$operation"
done
ktap_case "all operations both ways at 5% loss" repaired 5% 3000 --op mix --size 16k --bidirectional
ktap_case "16 QPs at 2% loss" repaired 2% 2000 --op mix --size 4k --qps 16 --depth 2
ktap_case "across the PSN's wrap" repaired 2% 8000 --op mix --psn $((0xffffff - 6000))
ktap_case "over IPv6" repaired_over_ipv6 2% 2000 --op mix
ktap_case "only lost packets are resent" only_the_lost_are_resent
ktap_case "a lost tail is probed for" tail_loss
ktap_case "loss during negotiation" lossy_from_the_start
ktap_run
