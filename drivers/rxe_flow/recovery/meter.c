// SPDX-License-Identifier: GPL-2.0
#include "meter.h"

#include "rxe_flow/proto/header.h"

void rxf_meter_sent(struct rxf_meter *meter, u32 psn, u32 span, bool answered,
		    u64 now_ns)
{
	if (!meter->started) {
		meter->unacked_psn = psn;
		meter->fresh_psn = psn;
		meter->started = true;
	}
	meter->next_psn = rxf_psn_add(psn, span);

	if (rxf_psn_diff(psn, meter->fresh_psn) < 0)
		return;
	meter->fresh_psn = meter->next_psn;

	if (answered && meter->timed < RXF_METER_TIMED) {
		meter->timed_psn[meter->timed] = psn;
		meter->sent_ns[meter->timed++] = now_ns;
	}
}

static void forget_oldest(struct rxf_meter *meter)
{
	int i;

	meter->timed--;
	for (i = 0; i < meter->timed; i++) {
		meter->timed_psn[i] = meter->timed_psn[i + 1];
		meter->sent_ns[i] = meter->sent_ns[i + 1];
	}
}

u32 rxf_meter_acked(struct rxf_meter *meter, u32 psn, struct rxf_rtt *rtt,
		    u32 *rtt_ns, u64 now_ns)
{
	u32 before = rxf_meter_inflight(meter);
	u32 unacked = rxf_psn_add(psn, 1);

	*rtt_ns = 0;
	if (!meter->started || rxf_psn_diff(unacked, meter->unacked_psn) <= 0 ||
	    rxf_psn_diff(unacked, meter->fresh_psn) > 0)
		return 0;
	meter->unacked_psn = unacked;

	while (meter->timed && rxf_psn_diff(psn, meter->timed_psn[0]) >= 0) {
		if (psn == meter->timed_psn[0])
			*rtt_ns = rxf_rtt_sample(rtt, meter->sent_ns[0], 0,
						 now_ns);
		forget_oldest(meter);
	}
	return before - rxf_meter_inflight(meter);
}

void rxf_meter_rewind(struct rxf_meter *meter, u32 psn)
{
	meter->unacked_psn = psn;
	meter->next_psn = psn;
	meter->timed = 0;
}

u32 rxf_meter_inflight(const struct rxf_meter *meter)
{
	/* After a rewind, an ACK can run ahead of the retry. */
	return max(rxf_psn_diff(meter->next_psn, meter->unacked_psn), 0);
}
