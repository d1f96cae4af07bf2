#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# UC and UD pass through the module unharmed, and are never resent.
# machines: 6.12 6.1 7 6.12-engine

source "$(dirname "$0")/lib/lib.sh"

MESSAGES=300

# send_unreliably TRANSPORT SIZE [NETEM...]
send_unreliably()
{
	need_rxeflow
	path_setup "${@:3}"
	perf_run 1 2 --transport "$1" --op send --size "$2" --interval 1ms --count "$MESSAGES" --verify
	expect "standard packets" "$(counter 1 tx_standard_packets)" -ge "$MESSAGES"
	# rxeflow-perf also sends a message or two on an RC QP.
	expect "extended packets" "$(counter 1 tx_extended_packets)" -lt 10
}

all_arrive()
{
	send_unreliably "$1" "$2"
	expect "verified bytes" "$(perf_get .verified_bytes)" -eq $((MESSAGES * $2))
}

all_arrive_over_ipv6()
{
	FAMILY=6 all_arrive "$@"
}

# The chance that none of 300 packets is lost is one in five million.
losses_stay_lost()
{
	send_unreliably "$1" "$2" loss 5%
	expect "lost messages" "$(perf_get .lost)" -gt 0
	expect "verified bytes" "$(perf_get .verified_bytes)" -gt 0
}

ktap_case "UC arrives whole" all_arrive uc 4096
ktap_case "UD arrives whole" all_arrive ud 1024
ktap_case "UD arrives whole over IPv6" all_arrive_over_ipv6 ud 1024
ktap_case "UC is not resent" losses_stay_lost uc 4096
ktap_case "UD is not resent" losses_stay_lost ud 1024
ktap_run
