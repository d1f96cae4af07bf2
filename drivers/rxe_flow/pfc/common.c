// SPDX-License-Identifier: GPL-2.0
/* The code shared with sch_rxeflow. Kbuild cannot link one object twice. */
#include "common/kernel/pause_skb.c"
#include "common/pause_frame.c"
#include "common/pause_rx.c"
#include "common/pause_tx.c"
#include "common/prio_map.c"
