#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# rxeflow-perf mesh: every pair gets its figures or its error, and servers probe only their peers.

source "$(dirname "$0")/lib/lib.sh"

# hosts N...: their addresses, as a list.
hosts()
{
	local n

	for n; do
		address "$n"
	done | paste -sd,
}

# serve N OPTION...
serve()
{
	spawn "server-$1" rxeflow-perf server --bind "$(address "$1")" "${@:2}"
	wait_until 10 grep -qs listening "$TMP/server-$1.out"
}

# serve_all N...: servers that have each other as peers.
serve_all()
{
	local n

	for n; do
		serve "$n" --peers "$(hosts "$@")"
	done
}

# mesh STATUS ARGUMENT...: ten probes for each pair, and the report in $TMP/perf.out.
mesh()
{
	local status=0

	rxeflow-perf mesh --duration 100ms "${@:2}" >"$TMP/perf.out" 2>"$TMP/perf.err" || status=$?
	((status == $1)) || fail "status $status, expected $1: $(cat "$TMP"/perf.{out,err})"
}

# pair FROM TO JQ_FILTER
pair()
{
	perf_get ".pairs[] | select(.from == \"$(address "$1")\" and .to == \"$(address "$2")\") | $3"
}

# expect_row FROM RESULTS: each target's error, or "ok" if its probes were answered.
expect_row()
{
	local result='.error // if .latency_us.samples > 0 then "ok" else "empty" end'

	expect "from host $1" \
		"$(perf_get "[.pairs[] | select(.from == \"$(address "$1")\") | $result] | join(\" \")")" \
		= "$2"
}

expect_said()
{
	grep -qF -e "$1" "$TMP/perf.err" || fail "it did not say '$1': $(<"$TMP/perf.err")"
	ktap_judged
}

# The test's hosts share one machine. With --bind, all but host 1 probe through their servers.
all_pairs()
{
	local FAMILY=$1

	need_rxeflow
	star_setup 3
	port_qdisc 3 netem delay 30ms
	serve_all 1 2 3
	mesh 0 "$(hosts 1 2 3)" --bind "$(address 1)" -j
	expect_row 1 "ok ok"
	expect_row 2 "ok ok"
	expect_row 3 "ok ok"
	expect "probes from 2 to 1" "$(pair 2 1 .latency_us.samples)" -eq 10
	expect_timed "median from 2 to 1" "$(pair 2 1 .latency_us.p50)" -lt 30000
	expect "least from 3 to 2" "$(pair 3 2 .latency_us.min)" -ge 30000
	# A path longer than the interval gets fewer probes, which do not wait for each other.
	expect_timed "median from 2 to 3" "$(pair 2 3 .latency_us.p50)" -lt 45000
}

probes_on_the_wire()
{
	star_setup 2
	serve_all 1 2
	[[ ! -d /sys/module/rxe_flow ]] || host_set 1,2 enable off
	# 512 bytes behind UDP and BTH, and before the ICRC.
	capture_start probes 1 'udp port 4791 and udp[4:2] = 536 and ip[1] = 104'
	mesh 0 "$(hosts 1 2)" --bind "$(address 1)" --tclass 104
	capture_stop probes
	expect "probes and answers" "$(tcpdump -nr "$TMP/probes.pcap" 2>/dev/null | wc -l)" -eq 40
	expect "rows of the table" \
		"$(grep -cE '^198\S+ +198\S+ +10( +[0-9.]+[mu]s){4}  ok$' "$TMP/perf.out")" -eq 2
}

# Host 3 has no server, 4 is cut off, 5 loses only RDMA, and the server of 6 hangs.
dead_hosts()
{
	local took_ms

	need_rxeflow
	star_setup 6
	serve_all 1 2 3 4 5 6
	stop server-3
	port_qdisc 4 netem loss 100%
	router_drop r ip daddr "${IP4[5]}"
	kill -STOP "${PID[server-6]}"
	defer kill -CONT "${PID[server-6]}"

	took_ms=$(elapsed_ms mesh 1 "$(hosts 3 4 5 6 1 2)" --bind "$(address 1)" --timeout 5s -j)
	expect_row 1 "refused unreachable stalled connection ok"
	expect_row 2 "refused unreachable stalled connection ok"
	expect_row 5 "refused unreachable connection stalled stalled"
	expect_row 3 "not_probed not_probed not_probed not_probed not_probed"
	expect "pairs that were not probed" "$(perf_get .errors.not_probed)" -eq 15
	expect "probes from 2 to 1" "$(pair 2 1 .latency_us.samples)" -gt 5
	expect "timeouts waited for, one after another" $((took_ms / 5000)) -eq 1
}

only_local()
{
	star_setup 3
	serve 2
	serve 3
	mesh 0 "$(hosts 1 2 3)" --local --bind "$(address 1)" -j
	expect "pairs" "$(perf_get '.pairs | length')" -eq 2
	expect_row 1 "ok ok"

	serve 1
	mesh 0 "$(hosts 1 2 3)" --local -j
	expect "pairs of all the machine's addresses" "$(perf_get '.pairs | length')" -eq 6
}

# Host 3 must hear nothing from host 2.
guard_third_party()
{
	capture_start third 3 src host "${IP4[2]}"
}

expect_third_party_spared()
{
	capture_stop third
	expect "packets from 2 to 3" "$(tcpdump -nr "$TMP/third.pcap" 2>/dev/null | wc -l)" -eq 0
}

no_probing_by_default()
{
	star_setup 3
	serve 1
	serve 2
	serve 3
	guard_third_party
	mesh 1 "$(hosts 1 2 3)" --bind "$(address 1)" -j
	expect_row 1 "ok ok"
	expect_row 2 "not_probed not_probed"
	expect_said --peers

	# Nor does a client get a server to send there by giving another's GID for its own.
	expect_failure rxeflow-perf client "${IP4[2]}" --bind "${IP4[1]}" --count 1 --bidirectional \
		--device "${RXE[3]}" --gid-index "$(gid_index 3)" 2>"$TMP/perf.err"
	expect_said "GID is neither"
	expect_third_party_spared
}

only_peers()
{
	star_setup 3
	serve_all 1 2
	serve 3
	guard_third_party
	mesh 1 "$(hosts 1 2 3)" --bind "$(address 1)" -j
	expect_row 2 "ok not_probed"
	expect_third_party_spared

	mesh 1 "$(hosts 1 2)" --bind "$(address 3)" -j
	expect_row 2 "not_probed"
	expect_said "${IP4[3]} is not among"
}

# Names come from a hosts file of the command's own, so no resolver is asked.
prometheus_text()
{
	local odd='a"b\c{d}' escaped='a\"b\\c{d}' line

	need_commands promtool
	star_setup 2
	serve 1
	serve 2
	printf '%s %s\n' "${IP4[1]}" one "${IP4[2]}" "$odd" >"$TMP/hosts"
	echo 'hosts: files' >"$TMP/nsswitch.conf"
	printf '%s\n' '# The rack' "one, $odd" 'nowhere # retired' >"$TMP/list"
	# shellcheck disable=SC2016 # for the inner shell
	expect_failure unshare --mount sh -ec '
		mount --bind "$0/hosts" /etc/hosts
		mount --bind "$0/nsswitch.conf" /etc/nsswitch.conf
		rxeflow-perf mesh "@$0/list" --duration 100ms --prometheus' "$TMP" >"$TMP/metrics"

	promtool check metrics <"$TMP/metrics"
	for line in "up{from=\"one\",to=\"$escaped\"} 1" 'up{from="one",to="nowhere"} 0' \
		'error{from="one",to="nowhere",error="unresolved"} 1' \
		"rtt_seconds_count{from=\"$escaped\",to=\"one\"} 10"; do
		grep -qxF "rxeflow_mesh_$line" "$TMP/metrics" || fail "no $line: $(<"$TMP/metrics")"
	done
}

# refused TEXT ARGUMENT...
refused()
{
	mesh 2 "${@:2}"
	expect_said "$1"
}

wrong_command_lines()
{
	star_setup 2
	refused "at least 2 hosts" "$(hosts 1)"
	refused "listed twice" "$(hosts 1 2 1)"
	refused "at most 256 hosts" "$(seq -s, -f '198.18.1.%g' 0 255),${IP4[2]}"
	refused "No such file" "@$TMP/absent"
	refused "longer than" @/dev/zero
	refused "interval must be" "$(hosts 1 2)" --interval 0
	refused "either json or prometheus" "$(hosts 1 2)" -j --prometheus
}

ktap_case "all pairs over IPv4" all_pairs 4
ktap_case "all pairs over IPv6" all_pairs 6
ktap_case "512-byte probes in their traffic class, and the table" probes_on_the_wire
ktap_case "dead hosts hold up no others" dead_hosts
ktap_case "only this machine's pairs" only_local
ktap_case "a server sends to no third party by default" no_probing_by_default
ktap_case "a server deals only with its peers" only_peers
ktap_case "Prometheus text, with names that stay text" prometheus_text
ktap_case "wrong command lines" wrong_command_lines
ktap_run
