#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A peer without the module sees plain RoCEv2, and a peer may come and go under traffic.
#
# A stock requester keeps to one operation here. When it retries a mix, rxe can take a duplicate
# ACK for the result of an atomic, with or without the module at the other end.
# machines: 6.12 6.12-engine

source "$(dirname "$0")/lib/lib.sh"

# only_roce FROM TO OPERATION: host 2 is stock. Loss comes before the capture, on its way to host 2.
only_roce()
{
	need_rxeflow
	path_setup loss 1%
	host_set 2 enable off
	capture_start wire 2 udp and src "${IP4[1]}"
	perf_run "$1" "$2" --op "$3" --size 8k --count 42 --verify
	capture_stop wire

	expect "packets that scapy finds valid" "$("$LIB/check_roce.py" "$TMP/wire.pcap")" \
		-eq "$(rxe_counter 2 rcvd_pkts)"
	expect "packets through the module" "$(counter 1 tx_standard_packets)" -gt 100
}

over_ipv6()
{
	local FAMILY=6

	need_rxeflow
	path_setup loss 1%
	host_set 2 enable off
	perf_run 1 2 --op write --size 8k --count 40 --verify --bidirectional
	expect "packets through the module" "$(counter 1 tx_standard_packets)" -gt 100
	expect "private packets" "$(counter 1 tx_extended_packets tx_control_packets)" -eq 0
}

go_back_n_stays_standard()
{
	need_rxeflow
	path_setup loss 1%
	host_set 2 recovery go-back-n
	perf_run 1 2 --op mix --size 8k --count 70 --verify --bidirectional
	expect "packets through the module" "$(counter 2 tx_standard_packets)" -gt 100
	expect "extended packets" "$(counter 1,2 tx_extended_packets)" -eq 0
}

each_peer_has_its_mode()
{
	need_rxeflow
	star_setup 3
	host_set 3 enable off
	perf_start traffic 2,3 1 --op mix --size 4k --interval 2ms --verify
	wait_until 10 has_mode 2 extended
	wait_until 10 has_mode 1 extended,standard
	finish_verified
	expect_timed "rxe's retries" "$(rxe_retries 1,2,3)" -eq 0
}

# peer_comes_and_goes OPERATION
peer_comes_and_goes()
{
	need_rxeflow
	path_setup
	start_extended --op "$1" --size 16k
	host_set 2 enable off
	wait_until 10 has_mode 1 standard
	expect_progress 1,2
	host_set 2 enable on
	wait_until 10 has_mode 1 extended
	expect_progress 1,2
	finish_verified
}

ktap_case "a stock responder sees only valid RoCEv2" only_roce 1 2 mix
ktap_case "a stock requester sees only valid RoCEv2" only_roce 2 1 read
ktap_case "a stock peer over IPv6" over_ipv6
ktap_case "recovery go-back-n stays standard" go_back_n_stays_standard
ktap_case "stock and extended peers at once" each_peer_has_its_mode
ktap_case "the peer comes and goes under WRITEs" peer_comes_and_goes write
ktap_case "the peer comes and goes under READs" peer_comes_and_goes read
ktap_run
