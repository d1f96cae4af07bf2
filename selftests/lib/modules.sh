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

need_rxeflow()
{
	need_module rxe_flow
	need_module rdma_rxe
}

# Whose rdma_rxe is installed: stock or engine.
DRIVER=stock
[[ $(modinfo -F depends rdma_rxe 2>/dev/null) != *rxe_flow* ]] || DRIVER=engine

# only_with stock|engine COMMAND...: for what has no meaning with the other driver.
only_with()
{
	[[ $DRIVER != "$1" ]] || "${@:2}"
}
