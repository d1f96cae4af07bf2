#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# DCQCN's packets, as scapy and tshark see them, and what they do to a flow.

source "$(dirname "$0")/lib/lib.sh"

CNP_OPCODE=0x81
LINE_RATE_BPS=100000000

# dcqcn_pair KEY VALUE...: hosts 1 and 2 on the path.
dcqcn_pair()
{
	need_rxeflow
	path_setup
	host_set 1,2 cc dcqcn speed "$LINE_RATE" "$@"
}

# Every ECN-capable packet arrives with CE.
mark_all()
{
	on r nft -f - <<-EOF
	table inet marks {
		chain congested {
			type filter hook forward priority 0
			udp dport 4791 ip ecn ect0 ip length > 500 ip ecn set ce
			udp dport 4791 ip6 ecn ect0 ip6 length > 500 ip6 ecn set ce
		}
	}
	EOF
}

# cnp_format RECOVERY
cnp_format()
{
	local qpn sent

	need_commands tshark
	dcqcn_pair recovery "$1" rp-min-rate 10mbit
	mark_all
	capture_start wire 1 dst "${IP4[1]}" and udp and "udp[8] = $CNP_OPCODE"
	perf_run 1 2 --size 16k --count 10 --verify
	capture_stop wire
	qpn=$(perf_get .flows[0].qpn)
	sent=$(counter 2 np_cnp_sent)

	expect "CNPs sent" "$sent" -gt 5
	expect "CNPs that equal scapy's" "$("$LIB/cnp.py" check "$TMP/wire.pcap" "$qpn")" -eq "$sent"
	expect "CNPs taken" "$(counter 1 rp_cnp_handled rp_cnp_ignored)" -eq "$sent"
	expect "tshark's reading" "$(tshark -r "$TMP/wire.pcap" -Y '!_ws.malformed' -T fields \
		-E separator=, -e ip.dsfield.dscp -e infiniband.bth.opcode -e infiniband.bth.destqp |
		uniq -c | xargs)" = "$(printf '%d 48,%d,0x%06x' "$sent" "$CNP_OPCODE" "$qpn")"
}

cnps_are_rate_limited()
{
	local limit

	dcqcn_pair rp-min-rate 50mbit np-min-time-between-cnps 20ms
	mark_all
	perf_run 1 2 --size 16k --count 100
	limit=$(perf_get '.seconds / 0.02 + 2')
	expect "marks" "$(counter 2 np_ecn_marked_roce_packets)" -ge $((1600 * 1024 / PACKET_BYTES))
	expect "CNPs" "$(counter 2 np_cnp_sent)" -le "$limit"
	expect "CNPs" "$(counter 2 np_cnp_sent)" -ge 5
}

# send_cnp QPN [OPTION]: as if from host 2 to host 1.
send_cnp()
{
	on r python3 "$LIB/packets.py" frames "${PORT[1]}" \
		"$("$LIB/cnp.py" make "${@:2}" "${IP4[2]}" "${IP4[1]}" "${MAC[1]}" "$1")"
}

rate_of()
{
	flows 1 ".[] | select(.lqpn == $1).rate_bps"
}

knows_two_qps()
{
	[[ $(flows 1 'map(.lqpn // empty) | length') == 2 ]]
}

# The peer is stock, as a NIC would be. The increase timer is too slow to undo the cut meanwhile.
foreign_cnp()
{
	local slowed other

	dcqcn_pair rp-time-reset 1s rp-threshold 31 rp-rate-to-set-on-first-cnp 10mbit
	host_set 2 enable off
	perf_start traffic 1 2 --qps 2 --size 1k --interval 20ms --verify
	wait_until 10 knows_two_qps
	read -r other slowed <<<"$(flows 1 'map(.lqpn) | join(" ")')"

	send_cnp "$other" --corrupt
	send_cnp "$slowed"
	wait_until 10 counter_reaches 1 rp_cnp_handled 1
	expect "the named flow's rate" "$(rate_of "$slowed")" -eq 10000000
	expect "the other flow's rate" "$(rate_of "$other")" -eq "$LINE_RATE_BPS"
	expect "CNPs handled" "$(counter 1 rp_cnp_handled)" -eq 1
	perf_finish traffic
}

# marks_slow_the_sender RECOVERY FAMILY FROM TO OPERATION: the data goes from host 1 to host 2.
marks_slow_the_sender()
{
	local FAMILY=$2

	dcqcn_pair recovery "$1" rp-min-rate 5mbit
	perf_start traffic "$3" "$4" --op "$5" --size 16k --verify
	wait_until 10 busiest_has 1 rate_bps "$LINE_RATE_BPS"
	mark_all
	wait_until 10 busiest_has 1 rate_bps 5000000
	expect "the flow's CNPs" "$(busiest 1 cnps)" -gt 0
	expect "CNPs from the data's sender" "$(counter 1 np_cnp_sent)" -eq 0
	on r nft delete table inet marks
	wait_until 10 busiest_has 1 cc_phase line-rate
	perf_finish traffic
}

rogue_asks_for_no_marks()
{
	dcqcn_pair
	host_set 1 cc rogue
	mark_all
	perf_run 1 2 --size 16k --count 10 --tclass 2
	expect "marks under RoGUE" "$(counter 2 np_ecn_marked_roce_packets)" -eq 0
	host_set 1 cc dcqcn rp-min-rate 10mbit
	perf_run 1 2 --size 16k --count 10
	expect "marks under DCQCN" "$(counter 2 np_ecn_marked_roce_packets)" \
		-ge $((160 * 1024 / PACKET_BYTES))
}

# In standard mode no feedback would report them.
auto_heeds_marks()
{
	dcqcn_pair
	host_set 1 cc auto recovery go-back-n
	mark_all
	perf_run 1 2 --size 16k --count 10
	expect "marks in standard mode" "$(counter 2 np_ecn_marked_roce_packets)" -eq 0
	host_set 1 recovery selective
	start_extended --size 16k
	expect_progress 2 1000
	expect "marks" "$(busiest 1 marks)" -gt 500
	expect "the window in bytes" "$(busiest 1 window_bytes)" -lt 11000
	finish_verified
}

# At this speed, a sender with the module would get one CNP in 200 ms.
cnps_suit_a_nic()
{
	need_rxeflow
	star_setup 2
	host_set 1 enable off
	host_set 2 speed 1mbit
	on r nft -f - <<-EOF
	table inet marks {
		chain congested {
			type filter hook forward priority 0
			udp dport 4791 ip length > 500 ip ecn set ce
		}
	}
	EOF
	perf_run 1 2 --size 16k --count 10 --verify
	expect "marks" "$(counter 2 np_ecn_marked_roce_packets)" -ge 160
	expect "CNPs" "$(counter 2 np_cnp_sent)" -ge 80
}

# backs_off_without_marks RECOVERY
backs_off_without_marks()
{
	need_rxeflow
	incast_setup 4
	host_set "$SENDERS,$SINK" cc dcqcn speed "$LINE_RATE" recovery "$1"
	perf_run "$SENDERS" "$SINK" --size 16k --duration 500ms --verify
	expect "CNPs" "$(counter "$SINK" np_cnp_sent)" -eq 0
	expect_timed "percent dropped" "$(dropped_percent "$SINK")" -lt 10
}

ktap_case "CNPs are standard, in standard mode" cnp_format go-back-n
ktap_case "CNPs are standard, in extended mode" cnp_format selective
ktap_case "CNPs are rate-limited" cnps_are_rate_limited
ktap_case "scapy's CNP slows the flow that it names, and a corrupt one none" foreign_cnp
ktap_case "marks slow WRITEs in standard mode, over IPv6" marks_slow_the_sender go-back-n 6 1 2 write
ktap_case "marks slow READ responses in standard mode" marks_slow_the_sender go-back-n 4 2 1 read
ktap_case "marks slow READ responses in extended mode" marks_slow_the_sender selective 4 2 1 read
ktap_case "DCQCN asks for marks, and RoGUE does not" rogue_asks_for_no_marks
ktap_case "auto asks for marks in extended mode, and heeds them" auto_heeds_marks
ktap_case "a sender without the module gets CNPs as often as from a NIC" cnps_suit_a_nic
ktap_case "DCQCN backs off without marks, in standard mode" backs_off_without_marks go-back-n
ktap_case "DCQCN backs off without marks, in extended mode" backs_off_without_marks selective
ktap_run
