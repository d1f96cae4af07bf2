# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Cases, assertions and KTAP output.

KSFT_SKIP=4
KTAP_NAMES=()
KTAP_COMMANDS=()

# ktap_case NAME COMMAND...: add a case, unless CASES is a regular expression that NAME misses.
ktap_case()
{
	local name=$1
	shift

	[[ $name =~ ${CASES:-.} ]] || return 0
	KTAP_NAMES+=("$name")
	KTAP_COMMANDS+=("${*@Q}")
}

skip()
{
	echo "$*" >"${KTAP_SKIP_REASON:-/dev/stderr}"
	exit "$KSFT_SKIP"
}

need_commands()
{
	local program

	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

# Note that the case has judged something. A file, because that may happen in a subshell.
ktap_judged()
{
	[[ ! -v KTAP_JUDGED ]] || : >"$KTAP_JUDGED"
}

# expect WHAT VALUE OPERATOR LIMIT: "=" compares text; -eq, -ne, -lt, -le, -gt and -ge compare
# numbers, which may have fractions.
expect()
{
	local what=$1 value=$2 operator=$3 limit=$4 number='^-?[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?$'
	local whole='^(0|[1-9][0-9]{0,14})$'
	local -A symbols=([-eq]='==' [-ne]='!=' [-lt]='<' [-le]='<=' [-gt]='>' [-ge]='>=')

	if [[ $operator == = ]]; then
		[[ $value == "$limit" ]]
	elif [[ $value =~ $whole && $limit =~ $whole ]]; then
		test "$value" "$operator" "$limit"
	else
		[[ $value =~ $number && $limit =~ $number ]] &&
			awk "BEGIN { exit !($value ${symbols[$operator]} $limit) }"
	fi || fail "$what is '$value', expected $operator $limit"
	ktap_judged
	log "$what: $value"
}

# expect_timed WHAT VALUE OPERATOR LIMIT: for what holds only if the CPUs keep up with the links
# and timers. With UNTIMED=1 the value is printed and not judged. Never for data or for progress.
expect_timed()
{
	if [[ ${UNTIMED-} == 1 ]]; then
		log "$1: $2 (not judged against $3 $4)"
	else
		expect "$@"
	fi
}

# wait_timed SECONDS COMMAND...: wait_until, for a state that needs the same as expect_timed.
# With UNTIMED=1 the command is tried once, and its answer is printed.
wait_timed()
{
	if [[ ${UNTIMED-} != 1 ]]; then
		wait_until "$@"
		ktap_judged
	elif "${@:2}"; then
		log "${*:2}: yes (not judged)"
	else
		log "${*:2}: no (not judged)"
	fi
}

# expect_failure COMMAND...
expect_failure()
{
	! "$@" || fail "succeeded: $*"
	ktap_judged
}

# expect_success COMMAND...: for a program that does the judging, such as diff.
expect_success()
{
	"$@" || fail "status $? from $*"
	ktap_judged
}

# Print what the kernel has logged since the case began.
kernel_log()
{
	dmesg | awk -v mark="$KTAP_LOG_MARK" 'found; index($0, mark) { found = 1 } END { exit !found }' ||
		fail "the start of the case is not in the kernel's log"
}

ktap_comment()
{
	local line

	while IFS= read -r line || [[ -n $line ]]; do
		echo "# $line"
	done
}

# Give each case its own random numbers, and the same ones in every run with this SEED.
ktap_seed()
{
	local i code

	KTAP_RANDOM=${SEED:-1}
	for ((i = 0; i < ${#1}; i++)); do
		printf -v code %d "'${1:i:1}"
		KTAP_RANDOM=$(((KTAP_RANDOM * 31 + code) % 2 ** 32))
	done
}

# Advance KTAP_RANDOM. Bash's RANDOM is left alone, since the soak makes its choices from that.
ktap_draw()
{
	KTAP_RANDOM=$(((KTAP_RANDOM * 1664525 + 1013904223) % 2 ** 32))
}

# Sets "status". Bash ignores errexit inside a condition, so the case must not run in one.
ktap_run_case()
{
	set +e
	trap - ERR
	(
		set -e
		open_scope
		((EUID == 0)) || skip "needs root"
		KTAP_JUDGED=$TMP/judged KTAP_LOG_MARK="rxeflow selftest: a case begins in $TMP"
		echo "<7>$KTAP_LOG_MARK" >/dev/kmsg
		ktap_seed "$1"
		eval "$1"
		[[ -e $KTAP_JUDGED ]] || fail "the case judged nothing"
	) 2>&1 | ktap_comment
	status=${PIPESTATUS[0]}
	set -e
}

# Run the cases, each in a subshell that any failing command ends, and exit as a kselftest does.
ktap_run()
{
	local i status result=0 KTAP_SKIP_REASON=$TMP/skipped

	echo 'KTAP version 1'
	echo "1..${#KTAP_NAMES[@]}"
	for i in "${!KTAP_NAMES[@]}"; do
		: >"$KTAP_SKIP_REASON"
		ktap_run_case "${KTAP_COMMANDS[i]}"
		if ((status == 0)); then
			echo "ok $((i + 1)) ${KTAP_NAMES[i]}"
		elif ((status == KSFT_SKIP)) && [[ -s $KTAP_SKIP_REASON ]]; then
			echo "ok $((i + 1)) ${KTAP_NAMES[i]} # SKIP $(<"$KTAP_SKIP_REASON")"
			((result)) || result=$KSFT_SKIP
		else
			echo "not ok $((i + 1)) ${KTAP_NAMES[i]}"
			result=1
		fi
	done
	exit "$result"
}
