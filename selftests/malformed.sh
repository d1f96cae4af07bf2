#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Malformed private packets are dropped and counted, and the flow that they name goes on.
# machines: 6.12 6.12-engine

source "$(dirname "$0")/lib/lib.sh"

# dropped COUNTER KIND...: each kind is a function of lib/malformed.py.
dropped()
{
	local name=$1 MTU=9000 kind qpn before sent
	shift

	need_commands python3
	need_rxeflow
	path_setup
	start_extended --op mix --size 4k --interval 10ms
	qpn=$(flows 2 '.[0].lqpn')
	for kind; do
		before=$(counter 2 "$name")
		sent=$("$LIB/malformed.py" "$(address 1)" "$(address 2)" "$qpn" "$kind")
		poll 2 counter_reaches 2 "$name" $((before + sent)) || true
		expect "$name after $kind" "$(counter 2 "$name")" -eq $((before + sent))
	done
	expect "flows" "$(counter 2 flows)" -eq 1
	expect_progress 2 20
	finish_verified
	expect_timed "rxe's retries" "$(rxe_retries 1,2)" -eq 0
	expect "restarts and fallbacks" "$(counter 1,2 restarts fallbacks)" -eq 0
}

dropped_over_ipv6()
{
	FAMILY=6 dropped "$@"
}

MALFORMED=(truncated unknown_opcode wrong_length multicast_qp noise)

ktap_case "malformed packets over IPv4" dropped rx_malformed "${MALFORMED[@]}"
ktap_case "malformed packets over IPv6" dropped_over_ipv6 rx_malformed "${MALFORMED[@]}"
ktap_case "a header that fails its check" dropped rx_bad_checksum wrong_check
ktap_case "a sound packet for no QP" dropped rx_unknown_flow unknown_qp
ktap_run
