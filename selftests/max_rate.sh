#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# max-rate caps what a port's flows send together.
# machines: 6.12 6.12-engine

source "$(dirname "$0")/lib/lib.sh"

# caps FROM TO OPERATION KEY VALUE...: the data leaves host 1. Headers take up to 8% of the cap.
caps()
{
	need_rxeflow
	path_setup
	host_set 1 max-rate 8mbit "${@:4}"
	perf_run "$1" "$2" --op "$3" --qps 4 --size 16k --count 8 --verify
	expect "goodput in Mbit/s" "$(perf_get .goodput_mbps)" -le 8
	expect_timed "goodput in Mbit/s" "$(perf_get .goodput_mbps)" -ge 6
	expect_timed "rxe's retries" "$(rxe_retries 1,2)" -eq 0
}

# raised_under_traffic RATE: the turns that 32 flows have booked by then reach almost 3 s ahead.
raised_under_traffic()
{
	local before

	need_rxeflow
	path_setup
	start_extended --qps 32 --size 4k --depth 1
	host_set 1 max-rate 100kbit
	sleep 0.2
	before=$(rxe_counter 2 rcvd_pkts)
	sleep 0.5
	expect_timed "packets under the cap" $(($(rxe_counter 2 rcvd_pkts) - before)) -lt 20
	host_set 1 max-rate "$1"
	wait_timed 1 rxe_receives 2 $((before + 1000))
	finish_verified
}

for cc in auto rogue dcqcn rcc none; do
	ktap_case "it caps WRITEs under $cc" caps 1 2 write cc "$cc"
done
ktap_case "it caps SENDs in standard mode" caps 1 2 send recovery go-back-n
ktap_case "it caps READ responses" caps 2 1 read
ktap_case "it caps READ responses in standard mode" caps 2 1 read recovery go-back-n
ktap_case "raising it takes effect at once" raised_under_traffic 50mbit
ktap_case "lifting it takes effect at once" raised_under_traffic auto
ktap_run
