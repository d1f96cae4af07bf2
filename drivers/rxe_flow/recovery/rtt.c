// SPDX-License-Identifier: GPL-2.0
#include "rtt.h"

#include "rxe_flow/proto/wire.h"

/* Keeps every sum of a few round trips within 32 bits. */
#define MAX_SAMPLE_NS (500 * NSEC_PER_MSEC)
/* A route can change for a longer one. */
#define MIN_LIFETIME_NS (10ULL * NSEC_PER_SEC)
#define FIRST_PROBE_NS (10 * NSEC_PER_MSEC)
/* Both ends are software, and may be kept from the CPU for a moment. */
#define SCHEDULING_SLACK_NS (500 * NSEC_PER_USEC)
/* Probes thin out to this, so that the end of a blackout is found soon. */
#define MAX_BACKOFF_NS (32 * NSEC_PER_MSEC)
#define MAX_BACKOFF_SHIFT 5

u32 rxf_rtt_sample(struct rxf_rtt *rtt, u64 sent_ns, u64 held_ns, u64 now_ns)
{
	u32 sample, error;

	if (sent_ns < rtt->valid_from_ns || sent_ns + held_ns >= now_ns)
		return 0;
	sample = min_t(u64, now_ns - sent_ns - held_ns, MAX_SAMPLE_NS);

	if (sample < rtt->min_ns || now_ns >= rtt->min_expires_ns) {
		rtt->min_ns = sample;
		rtt->min_expires_ns = now_ns + MIN_LIFETIME_NS;
	}

	if (!rtt->smoothed_ns) {
		rtt->smoothed_ns = sample;
		rtt->variation_ns = sample / 2;
		return sample;
	}
	error = max(sample, rtt->smoothed_ns) - min(sample, rtt->smoothed_ns);
	rtt->variation_ns = (3 * rtt->variation_ns + error) / 4;
	rtt->smoothed_ns = (7 * rtt->smoothed_ns + sample) / 8;
	return sample;
}

u64 rxf_rtt_probe_ns(const struct rxf_rtt *rtt, u32 probes)
{
	u64 wait = max_t(u64, FIRST_PROBE_NS, 2ULL * rtt->expected_ns);
	u64 backed_off;

	if (rtt->smoothed_ns)
		wait = (u64)rtt->smoothed_ns + RXF_FEEDBACK_DELAY_NS +
		       max_t(u64, 4 * rtt->variation_ns, SCHEDULING_SLACK_NS);

	backed_off = wait << min_t(u32, probes, MAX_BACKOFF_SHIFT);
	return max(wait, min_t(u64, backed_off, MAX_BACKOFF_NS));
}
