#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The Wireshark dissector, on captures of the module's own traffic. It must agree with the counters.
# tshark is slow to start, so the first case to run makes and dissects the captures of all.
# machines: 6.12 6.12-engine

source "$(dirname "$0")/lib/lib.sh"

SHARED=$TMP
CAPTURES=(split trimmed snapped-20 snapped-30 snapped-100 bad tokens)
FIELDS=(frame.interface_id ip.src ipv6.src _ws.lua.error _ws.malformed.expert
	infiniband.bth.{opcode,destqp,psn} infiniband.reth.dmalen
	rxeflow.{opcode,qpn,seq,attempt,more,join,malformed,bad_check,trimmed,cut_short}
	rxeflow.{token,hello.{reply,max_version,tokens}}
	rxeflow.feedback.{ack,missing,dscp,dscp_known,delaying,share,timestamp})

# record NAME: what crosses host 2's cable, until keep NAME.
record()
{
	capture_start "$1" 2 udp port 4791
}

keep()
{
	capture_stop "$1"
	mv "$TMP/$1.pcap" "$SHARED"
}

# Both hosts take 9000 bytes and the router 1500, so large packets go in pieces. Some are lost.
record_split()
{
	narrow_setup route
	record split
	perf_run 1 2 --op write --size 333 --count 20 --depth 1
	perf_get '.flows[0].peer_qpn' >"$SHARED/qpn"
	router_drop r ip saddr "${IP4[1]}" udp length gt 1000 numgen inc mod 10 == 4
	perf_run 1 2 --op write --size 4k --count 20 --psn 1000 --tclass 104
	keep split
	counter 2 rx_extended_packets rx_duplicates >"$SHARED/split-data"
}

# Copies of the capture keep only so many bytes after the UDP header, as with tcpdump's -s.
record_trimmed()
{
	local FAMILY=6 headers=$((14 + 40 + 8)) kept

	trimming_path_setup
	host_set 1,2 trim on
	trim_when udp length gt 1000 numgen inc mod 5 0
	record trimmed
	perf_run 1 2 --op send --size 4k --count 10 --depth 2
	keep trimmed
	counter 2 rx_trimmed >"$SHARED/trims"
	for kept in 20 30 100; do
		editcap -s $((headers + kept)) "$SHARED/trimmed.pcap" "$SHARED/snapped-$kept.pcap"
	done
}

record_bad()
{
	local kind

	star_setup 2
	record bad
	for kind in truncated unknown_opcode multicast_qp wrong_check noise; do
		"$LIB/malformed.py" "${IP4[1]}" "${IP4[2]}" 17 "$kind"
	done | jq -s add >"$SHARED/bad-sent"
	keep bad
}

# The module sends these only around a reconnection or a stall, so they are made up.
record_tokens()
{
	"$LIB/token_capture.py" >"$SHARED/tokens.pcap"
}

# A packet becomes an object, whose keys are the last words of its fields' names.
dissect()
{
	local files=("${CAPTURES[@]/#/$SHARED/}")

	mergecap -a -I none -w "$TMP/merged" "${files[@]/%/.pcap}"
	install -D "$SELFTESTS/../userspace/wireshark/rxeflow.lua" "$TMP/plugins/rxeflow.lua"
	chmod -R a+rX "$TMP"
	# Wireshark runs no Lua for root. The directory takes the place of any installed plugins.
	WIRESHARK_PLUGIN_DIR=$TMP/plugins HOME=$TMP setpriv --reuid 65534 --regid 65534 \
		--clear-groups tshark -n -r "$TMP/merged" -T json "${FIELDS[@]/#/-e}" |
		jq -c '.[]._source.layers | with_entries(
			.key |= (sub("^infiniband.*[.]"; "ib_") | split(".")[-1]) |
			.value |= (if length == 1 then .[0] else . end))' >"$TMP/packets"
	mv "$TMP/packets" "$SHARED"
}

# look_at CAPTURE: choose what the two functions below see.
look_at()
{
	local recording

	need_commands python3 tshark editcap mergecap setpriv
	if [[ ! -e $SHARED/packets ]]; then
		need_rxeflow
		for recording in record_split record_trimmed record_bad record_tokens; do
			(
				open_scope
				"$recording"
			)
		done
		dissect
	fi
	jq -c --arg name "$1" 'select($ARGS.positional[.interface_id | tonumber] == $name)' \
		--args "${CAPTURES[@]}" <"$SHARED/packets" >"$TMP/chosen"
	expect "Lua errors in $1" "$(count .error)" -eq 0
}

# packets JQ_FILTER: over the array of all.
packets()
{
	jq -rcs 'def data: .opcode == "0xe8" or .opcode == "0xec";
		def set: . == "1" or . == "True";
		def outbound: .src == "198.18.1.1" or .src == "2001:db8:1::1";'"$1" "$TMP/chosen"
}

# count JQ_CONDITION
count()
{
	packets "map(select($1)) | length"
}

# "expert" is there if a dissector has thrown.
expect_all_sound()
{
	expect "packets at fault" "$(count '.malformed or .bad_check or .expert')" -eq 0
}

negotiation_and_data()
{
	local qpn

	look_at split
	qpn=$(<"$SHARED/qpn")
	expect_all_sound
	expect "plain RoCEv2 before the hello" "$(count '(.opcode | not) and .ib_dmalen == "333"')" -gt 0
	expect "hellos" "$(count '.opcode == "0xea" and .max_version == "1"')" -ge 2
	expect "hellos without tokens" "$(count '.max_version == "1" and (.tokens | set | not)')" -eq 0
	expect "replies among them" "$(count '.reply | set')" -ge 1
	expect "data" "$(count 'data and outbound')" -eq "$(<"$SHARED/split-data")"
	expect "whole packets, with their inner QP" "$(count "data and outbound and .qpn == \"$qpn\"
		and .ib_destqp == \"$(printf 0x%06x "$qpn")\" and .ib_dmalen == \"333\"")" -gt 10
}

pieces()
{
	look_at split
	expect "first pieces" "$(count '(.more | set) and (.join | set | not)')" -ge 20
	expect "PSNs of the packets joined from pieces" \
		"$(packets 'map(select(.ib_dmalen == "4096").ib_psn | tonumber) | unique | join(" ")')" \
		= "$(seq -s' ' 1000 1019)"
}

feedback()
{
	local missing='([.[].missing // empty] | flatten)'

	look_at split
	expect "feedback packets" "$(count '.opcode == "0xe9" and .ack')" -gt 0
	expect "feedback with a timestamp" "$(count '.timestamp and (.share | not)')" -gt 0
	expect "feedback that rides on data" "$(count 'data and .ack')" -gt 0
	expect "feedback on DSCP 26" "$(count '(.dscp_known | set) and .dscp == "26"')" -gt 0
	expect "numbers reported missing" "$(packets "$missing | length")" -gt 0
	expect "those of them never resent" \
		"$(packets "$missing"' - map(select(data and .attempt != "0").seq) | length')" -eq 0
}

trimming()
{
	look_at trimmed
	expect_all_sound
	expect "trims" "$(<"$SHARED/trims")" -gt 0
	expect "trimmed packets" "$(count .trimmed)" -eq "$(<"$SHARED/trims")"
	expect "numbers of the returned headers" \
		"$(packets 'map(select(.opcode == "0xeb").seq) | sort')" \
		= "$(packets 'map(select(.trimmed).seq) | sort')"
	expect "stumps taken for RoCEv2" "$(count '.trimmed and .ib_opcode')" -eq 0
}

# The capture ends in the private header, in the BTH and in the payload.
snapped()
{
	local full kept

	look_at trimmed
	full=$(count 'data and outbound and .ib_psn')
	expect "full data packets" "$full" -gt 0
	for kept in 20 30 100; do
		look_at "snapped-$kept"
		expect_all_sound
		expect "trimmed packets" "$(count .trimmed)" -eq "$(<"$SHARED/trims")"
		expect "cut short, yet numbered" "$(count 'data and outbound and .cut_short and .seq')" \
			-eq "$full"
	done
	expect "with their PSN" "$(count 'data and outbound and .ib_psn')" -eq "$full"
}

bad_packets()
{
	look_at bad
	# Of each of the six opcodes, one is truncated to nothing.
	expect "packets" "$(count .opcode)" -eq $(($(<"$SHARED/bad-sent") - 6))
	expect "packets passed as sound" "$(count '.opcode and (.malformed or .bad_check | not)')" -eq 0
	expect "failed checks" "$(count .bad_check)" -ge 90
}

tokens()
{
	look_at tokens
	expect_all_sound
	expect "hellos' tokens" "$(packets 'map(.tokens // empty | set)')" = "[false,true]"
	expect "challenges" "$(packets 'map(select(.opcode == "0xed") | [.token, .seq])')" \
		= '[["77",null]]'
	expect "numbers and tokens of late first packets" \
		"$(packets 'map(select(.opcode == "0xec") | "\(.seq):\(.token)") | join(" ")')" \
		= "100:77 200:77 300:77 400:77"
	expect "inner PSNs, whole, behind feedback and joined" \
		"$(packets 'map(.ib_psn // empty) | join(" ")')" = "1 2 3"
	expect "trimmed" "$(packets 'map(select(.trimmed).seq) | join(" ")')" = 400
	expect "feedback's delaying" "$(packets 'map(.delaying // empty | set)')" = "[true,false]"
	expect "feedback with a share" "$(count '.share and (.timestamp | not)')" -eq 2
}

ktap_case "plain RoCEv2, hellos and data" negotiation_and_data
ktap_case "pieces are joined, in any order" pieces
ktap_case "feedback names what is missing" feedback
ktap_case "trimmed and returned headers" trimming
stock_case "captures that are cut short" snapped
ktap_case "malformed packets" bad_packets
ktap_case "tokens, challenges and delayed responses" tokens
ktap_run
