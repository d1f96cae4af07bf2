# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Loading modules, and leaving loaded only those that were.

is_loaded()
{
	[[ -d /sys/module/$1 ]]
}

unload_if_loaded()
{
	! is_loaded "$1" || rmmod "$1"
}

# need_module NAME [PARAMETER...]: load it until the case ends, unless it is loaded already.
need_module()
{
	is_loaded "$1" && return
	[[ $1 != rdma_rxe ]] || only_with engine need_module rxe_flow
	modprobe "$@"
	defer unload_if_loaded "$1"
}

# own_module NAME: for a case that loads and unloads NAME itself. Someone else's copy would lose
# its settings, so the case is skipped if there is one.
own_module()
{
	! is_loaded "$1" || skip "$1 is already loaded"
	defer unload_if_loaded "$1"
}

# The engine holds rxe_flow for as long as it is loaded.
unload_rxeflow()
{
	only_with engine rmmod rdma_rxe
	rmmod rxe_flow
}

need_rxeflow()
{
	need_module rxe_flow
	need_module rdma_rxe
}

# Whose rdma_rxe is installed: stock or engine.
DRIVER=stock
[[ $(modinfo -F depends rdma_rxe 2>/dev/null) != *rxe_flow* ]] || DRIVER=engine

# The payload of a full packet in extended mode, at MTU 1500. The engine cuts 4 KiB in three.
# shellcheck disable=SC2034 # for the tests
PACKET_BYTES=$([[ $DRIVER == stock ]] && echo 1024 || echo 1366)

# only_with stock|engine COMMAND...: for what has no meaning with the other driver.
only_with()
{
	[[ $DRIVER != "$1" ]] || "${@:2}"
}

# stock_case NAME COMMAND...: a ktap_case about rxe_flow's dealings with stock rxe.
stock_case()
{
	only_with stock ktap_case "$@"
}
