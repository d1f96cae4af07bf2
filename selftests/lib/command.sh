# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the tests of the rxeflow command itself.

# The one pause frame that these tests need, without the wait for scapy: priority 3, longest time.
# shellcheck disable=SC2034,SC2154 # the table is switch.sh's
printf -v 'FRAME[xoff]' '0180c200000102000000ffff880801010008%012dffff%068d' 0 0

# refuses STATUS TEXT COMMAND...: it exits so, says TEXT on standard error and prints nothing else.
refuses()
{
	local wanted=$1 text=$2 status=0 complaint
	shift 2

	complaint=$("$@" 2>&1 >"$TMP/stdout") || status=$?
	[[ $status == "$wanted" && $complaint == *"$text"* && ! -s $TMP/stdout ]] ||
		fail "$*: status $status, '$complaint'; expected $wanted, '$text'"
	ktap_judged
}

# shown DEVICE JQ_FILTER
shown()
{
	rxeflow -j show dev "$1" | jq -c ".[0] | $2"
}

# Root's files may be closed to others, so the program is run through a descriptor.
as_nobody()
{
	setpriv --reuid 65534 --regid 65534 --clear-groups /dev/fd/3 "$@" 3<"$(command -v rxeflow)"
}

# exits STATUS COMMAND...
exits()
{
	local status=0

	"${@:2}" || status=$?
	((status == $1)) || fail "${*:2}: status $status, expected $1"
	ktap_judged
}
