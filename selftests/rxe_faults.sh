#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Programs that stock rxe gets wrong, and that must be right with the module at both ends.
# machines: 6.12 6.1 7 6.12-engine

source "$(dirname "$0")/lib/lib.sh"
source "$(dirname "$0")/lib/verbs.sh"

# in_both_modes STATEMENTS...: on the hosts' first connection, and on a later one.
in_both_modes()
{
	verbs_setup
	verbs "$@" 'destroy a0 b0'
	verbs_introduce_hosts
	verbs "$@"
	verbs_finish
}

# dark_way_back REQUESTS: the responder gets them again and again.
dark_way_back()
{
	in_both_modes "connect a0 b0; dark from-b; $1; sleep 300ms; pending a0; light" \
		"wait; query a0 b0; $1; wait; query a0 b0"
}

# Stock rxe sends the discarded work again, as empty WRITEs. The outage makes it retry among them.
bare_reset()
{
	in_both_modes 'connect a0 b0; dark; write a0 3k count=3; read a0 3k; send a0 64; sleep 2ms' \
		'pending a0; reset a0 b0; light; drain' \
		'connect a0 b0 psn=0x5000; dark; send a0 3k; write a0 3k; sleep 20ms; light' \
		'read a0 3k; fetch-add a0; wait; query a0 b0' \
		'write a0 16k count=4; midway a0; reset a0 b0; drain' \
		'connect a0 b0 psn=0x5000; send a0 3k; write a0 3k; read a0 3k; wait; query a0 b0'
}

# reset_during_read REQUEST: stock rxe's completer still expects the rest of the READ's responses.
reset_during_read()
{
	local cut='read a0 128k; midway a0'

	in_both_modes "connect a0 b0; $cut; reset a0 b0; drain" \
		"connect a0 b0 psn=0x5000; $1; wait; $1; read a0 3k; wait; query a0 b0" \
		"$cut; error a0 b0; wait; reset a0 b0; drain" \
		"connect a0 b0 psn=0x5000; $1; wait; $1; read a0 3k; wait; query a0 b0"
}

ktap_case "an empty READ and a WRITE, unanswered" dark_way_back 'read a0 0; write a0 64'
ktap_case "a READ and an empty WRITE, unanswered" dark_way_back 'read a0 64; write a0 0'
ktap_case "new work after a reset with work outstanding" bare_reset
ktap_case "an atomic after a reset during a READ" reset_during_read 'fetch-add a0'
ktap_case "a WRITE after a reset during a READ" reset_during_read 'write a0 3k'
ktap_run
