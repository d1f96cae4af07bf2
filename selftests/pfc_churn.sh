#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# machines: 6.12-smp
# PFC on real CPUs, where pauses, refunds and changes of settings race with each other.
#
# Hosts 1 and 2 send to 3 through two switches. The ports are slow, so that they are the bottleneck
# even when the CPUs are.

source "$(dirname "$0")/lib/lib.sh"

PORT_SETTINGS=(rate 2mbit buffer 256000 prio-pfc 3:on pfc-xoff 8000 pfc-storm-tout 0)
TRAFFIC=(--verify --size 8k --depth 4 --timeout 60s)

# setup RECOVERY
setup()
{
	need_rxeflow
	two_switches 1 2,3
	switch_set a all "${PORT_SETTINGS[@]}"
	switch_set b all "${PORT_SETTINGS[@]}"
	host_set 1,2,3 speed 2mbit dscp 26 prio-pfc 3:on cc none recovery "$1" pfc-storm-tout 0
}

fabric_is_empty()
{
	[[ $(switch_counter a,b all 'rx_prio3_buffer_bytes|tx_prio3_backlog_bytes') == 0 ]]
}

lossless()
{
	setup "$1"
	perf_run 1,2 3 "${TRAFFIC[@]}" --count 32
	expect "pauses at the far host" "$(counter 1 rx_prio3_pause)" -gt 0
	expect "pauses at the near host" "$(counter 2 rx_prio3_pause)" -gt 0
	expect "discards" "$(switch_counter a,b all "$ALL_DISCARDS")" -eq 0
	wait_until 10 fabric_is_empty
}

churn()
{
	local port

	setup selective
	# The receiver pauses too, at the least backlog.
	host_set 3 pfc-xoff 2000 pfc-xon 1000
	perf_start traffic 1,2 3 "${TRAFFIC[@]}"
	for port in p2 l1 p3; do
		on b rxeflow switch del dev "$port"
		host_set 1,3 prio-pfc 3:off
		switch_set b "$port" "${PORT_SETTINGS[@]}"
		switch_set a l1 prio-pfc 3:off
		host_set 1,3 prio-pfc 3:on
		switch_set a l1 prio-pfc 3:on
		expect_progress 3 50
	done
	perf_finish traffic
	wait_until 10 fabric_is_empty
}

ktap_case "nothing is lost, in standard mode" lossless go-back-n
ktap_case "nothing is lost, in extended mode" lossless selective
ktap_case "ports and settings come and go under traffic" churn
ktap_run
