#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# machines: 6.12 6.1 7
# The generic netlink family, as its spec describes it. The cases are in lib/netlink_checks.py.
# KERNEL_TOOLS names the source of Linux 6.12, for its tools/net/ynl.

source "$(dirname "$0")/lib/lib.sh"

YNL=${KERNEL_TOOLS:-/usr/src/linux}/tools/net/ynl

setup()
{
	[[ -d $YNL/lib ]] || skip "KERNEL_TOOLS does not name a kernel source"
	need_commands python3
	need_rxeflow
	star_setup 2
}

run_check()
{
	PYTHONPATH=$YNL expect_success python3 -B "$LIB/netlink_checks.py" "$1" "${DEV[1]}" "${RXE[1]}"
}

check()
{
	setup
	run_check "$1"
}

flow_dump()
{
	export QPS=${QPS:-200}

	setup
	perf_start traffic 1 2 --qps "$QPS" --size 64 --depth 1 --interval 1s
	wait_until 30 counter_reaches 1 flows "$QPS"
	wait_until 30 counter_reaches 2 flows "$QPS"
	run_check flows
	perf_finish traffic
}

ktap_case "ports are got by either name, and dumped" check get
ktap_case "each setting takes its limits, alone, and no more" check ranges
ktap_case "the command agrees with the spec" check tool_agrees
ktap_case "a request applies whole or not at all" check whole_or_nothing
ktap_case "a wrong port is refused with a text" check port_names
ktap_case "malformed messages are refused with a text" check malformed
ktap_case "an unprivileged user reads but cannot change" check unprivileged
ktap_case "a dump in small parts has every counter once" check stats
ktap_case "only a real change is an event" check events
ktap_case "a dump in small parts has every flow once" flow_dump
ktap_run
