#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A flow keeps to one transmit queue, whichever CPU sends for it.
# machines: 6.12-smp 6.12-smp-engine

source "$(dirname "$0")/lib/lib.sh"

# Each CPU has a queue, and each queue a shaper.
two_queues()
{
	local queue

	ethtool -L "${DEV[1]}" tx 2
	tc qdisc add dev "${DEV[1]}" root handle 1: mq
	for queue in 0 1; do
		echo $((1 << queue)) >"/sys/class/net/${DEV[1]}/queues/tx-$queue/xps_cpus"
		tc qdisc add dev "${DEV[1]}" parent "1:$((queue + 1))" tbf rate 20mbit burst 3000 limit 1m
	done
	# A veth delivers on the CPU that sends, where a NIC would keep a flow on one.
	echo 1 | on r tee "/sys/class/net/${PORT[1]}/queues/rx-0/rps_cpus" >/dev/null
}

# Prints how many queues have sent more than the side channel does.
busy_queues()
{
	tc -s -j qdisc show dev "${DEV[1]}" | jq 'map(select(.kind == "tbf" and .bytes > 20000)) | length'
}

keeps_its_queue()
{
	local cpu

	(($(nproc) > 1)) || skip "needs two CPUs"
	need_rxeflow
	star_setup 2
	host_set 1,2 recovery "$1"
	two_queues
	perf_start traffic 1 2 --size 16k --verify --ack-timeout 18
	for cpu in 0 1 0 1 0 1; do
		taskset -apc "$cpu" "${PID[traffic]}" >/dev/null
		expect_progress 2 100
	done
	finish_verified
	expect "queues used" "$(busy_queues)" -eq 1
	expect "packets out of order" \
		$(($(counter 2 rx_out_of_order) + $(rxe_counter 2 out_of_seq_request))) -eq 0
	# A guest's CPU can stand still for long enough to draw a probe.
	expect "resends other than probes" "$(counter 1 resent_packets)" -eq "$(counter 1 tail_probes)"
}

ktap_case "in extended mode" keeps_its_queue selective
ktap_case "in standard mode" keeps_its_queue go-back-n
ktap_run
