#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# An installed system that has just booted with ./settings: use it, then remove rxeflow.
# scripts/install-test runs this, with INSTALLED_FROM set to "source", "packages" or "engine".
# The cases depend on their order.

source "$(dirname "$0")/../lib/lib.sh"

NIC=ens3
LATE=late-0
CLONE=/home/user/rxeflow
SETTINGS=/etc/rxeflow.conf
TCP_PORT=18600
ASKED_FOR=stock
[[ $INSTALLED_FROM != engine ]] || ASKED_FOR=engine

# setting DEVICE KEY
setting()
{
	rxeflow -j show dev "$1" | jq -r ".[0].$2"
}

no_jobs()
{
	[[ -z $(systemctl list-jobs --no-legend) ]]
}

settle()
{
	udevadm settle
	wait_until 60 no_jobs
}

add_netdev()
{
	ip link add "$1" type dummy
	defer remove_netdev "$1"
	settle
}

applied_at_boot()
{
	local failed

	expect "the service" "$(systemctl is-active rxeflow)" = active
	failed=$(systemctl list-units --failed --no-legend 'rxeflow*')
	expect "failed units" "$failed" = ''
	expect "cc" "$(setting "$NIC" cc)" = dcqcn
	expect "the driver" "$(setting "$NIC" driver)" = "$ASKED_FOR"
	expect "the rxe device" "$(setting "$NIC" ibdev)" = "rxe_$NIC"
}

applied_later()
{
	local round

	rxeflow set dev "$NIC" cc rcc
	for round in first second; do
		add_netdev "$LATE"
		expect "paths, the $round time" "$(setting "$LATE" paths)" = 4
		ip link del "$LATE"
		settle
	done
	expect "cc, which was set by hand" "$(setting "$NIC" cc)" = rcc
}

applied_on_renaming()
{
	add_netdev other0
	expect_failure rxeflow show dev other0
	ip link set other0 name "$LATE"
	defer remove_netdev "$LATE"
	settle
	expect "paths" "$(setting "$LATE" paths)" = 4
}

applied_on_reload()
{
	add_netdev "$LATE"
	rxeflow set dev "$NIC" cc none
	expect_failure rxeflow check "$SETTINGS"
	systemctl reload rxeflow
	rxeflow check "$SETTINGS"
}

bad_file_is_reported()
{
	cp "$SETTINGS" "$TMP/good"
	defer cp "$TMP/good" "$SETTINGS"
	printf 'dev %s cc rcc\npaths many\n' "$NIC" >"$SETTINGS"
	expect_failure systemctl reload rxeflow
	expect "cc" "$(setting "$NIC" cc)" = dcqcn
	journalctl --sync
	journalctl --no-pager -t rxeflow | grep "$SETTINGS.*2.*many"
}

not_applied_when_disabled()
{
	systemctl disable rxeflow
	defer systemctl enable rxeflow
	add_netdev "$LATE"
	expect_failure rxeflow show dev "$LATE"
}

perftest_under_loss()
{
	local n bw=(ib_write_bw --CPU-freq --tx-depth 8 --iters 40 -p "$TCP_PORT")

	rxeflow down "$NIC"
	expect_failure is_loaded rxe_flow
	router_add r
	for n in 1 2; do
		host_cable "$n" r
		rxeflow up "${DEV[n]}"
		defer rxeflow down "${DEV[n]}"
		RXE[n]=rxe_${DEV[n]}
	done
	path_shape loss 1%
	settle

	spawn server "${bw[@]}" -d "${RXE[2]}" -x "$(gid_index 2)"
	wait_until 10 is_listening "$TCP_PORT"
	spawn client "${bw[@]}" -d "${RXE[1]}" -x "$(gid_index 1)" 127.0.0.1
	reap client
	reap server
	expect "packets resent" "$(counter 1,2 resent_packets)" -gt 0

	spawn server rxeflow-perf server --clients 1
	rxeflow-perf client "${IP4[2]}" --bind "${IP4[1]}" --count 20 --verify
	reap server
}

switch_module_loads()
{
	add_netdev port0
	rxeflow switch set dev port0 rate 100mbit
	is_loaded sch_rxeflow
	rxeflow switch del dev port0
	rmmod sch_rxeflow
}

# For Secure Boot, which this guest does not have.
dkms_signs()
{
	expect "the signer" "$(modinfo -F signer rxe_flow)" = 'DKMS module signing key'
}

# expect_driver DRIVER: once the modules have been loaded anew.
expect_driver()
{
	rxeflow up "$NIC"
	expect "the driver" "$(setting "$NIC" driver)" = "$1"
	rxeflow down "$NIC"
}

engine_from_source()
{
	make -C "$CLONE" -o modules install-engine
	expect_driver engine
	make -C "$CLONE" uninstall-engine
	expect_driver stock
}

engine_package_removed()
{
	DEBIAN_FRONTEND=noninteractive apt-get -qy purge rxeflow-engine-dkms
	expect_driver stock
}

# Everything that is installed has one of these names, or is in a directory that has.
leftovers()
{
	find / -xdev \( -path "$CLONE" -o -path /opt/selftests \) -prune -o \
		\( -iname '*rxeflow*' -o -iname '*rxe_flow*' \) -print
	grep -ls -e rxe_flow -e rxeflow "/lib/modules/$(uname -r)"/modules.* /var/lib/dpkg/status ||
		true
	systemctl list-units --state=loaded,active,failed --no-legend 'rxeflow*'
}

removal_leaves_nothing()
{
	local left

	expect "files of ours" "$(leftovers | wc -l)" -gt 10
	if [[ $INSTALLED_FROM != source ]]; then
		DEBIAN_FRONTEND=noninteractive apt-get -qy purge rxeflow rxeflow-dkms
	else
		make -C "$CLONE" uninstall
		# Kept, because it was edited.
		rm "$SETTINGS"
	fi
	left=$(leftovers)
	expect "what is left" "$left" = ''
	expect_failure modprobe rxe_flow
	expect_failure modprobe sch_rxeflow
	modprobe rdma_rxe
}

systemctl is-system-running --wait >/dev/null || systemctl --failed | ktap_comment
settle

ktap_case "settings are applied at boot" applied_at_boot
ktap_case "and to a device added later, alone" applied_later
ktap_case "and to a device that is renamed" applied_on_renaming
ktap_case "and on reload" applied_on_reload
ktap_case "a bad file changes nothing, and the journal names the line" bad_file_is_reported
ktap_case "a disabled service leaves new devices alone" not_applied_when_disabled
ktap_case "rxeflow up, then perftest at 1% loss" perftest_under_loss
ktap_case "the switch's module loads on demand" switch_module_loads
[[ $INSTALLED_FROM != packages ]] || ktap_case "DKMS signs the modules" dkms_signs
[[ $INSTALLED_FROM != source ]] || ktap_case "the engine comes and goes" engine_from_source
[[ $INSTALLED_FROM != engine ]] || ktap_case "removing the engine brings stock rxe back" \
	engine_package_removed
ktap_case "removal leaves nothing" removal_leaves_nothing
ktap_run
