/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rxe_flow

#if !defined(RXF_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define RXF_TRACE_H

#include <linux/tracepoint.h>

#include "tx.h"

/* Each event names its flow as `rxeflow flows` does: peer, and both QPs. */

TRACE_EVENT(rxe_flow_rate,
	    TP_PROTO(const struct rxf_conn *conn, const struct rxf_tx *tx),
	    TP_ARGS(conn, tx),
	    TP_STRUCT__entry(__array(u8, peer, sizeof(struct in6_addr))
			     __field(u32, qpn)
			     __field(u32, peer_qpn)
			     __field(u64, rate_bps)
			     __field(u32, window_bytes)
			     __field(u32, rtt_ns)),
	    TP_fast_assign(memcpy(__entry->peer, &conn->peer->addrs.remote,
				  sizeof(__entry->peer));
			   __entry->qpn = conn->local_qpn;
			   __entry->peer_qpn = conn->remote_qpn;
			   __entry->rate_bps = tx->cc.rate_bps;
			   __entry->window_bytes = tx->cc.window_bytes;
			   __entry->rtt_ns = tx->sender.rtt.smoothed_ns;),
	    TP_printk("peer=%pI6c qpn=%u peer_qpn=%u rate_bps=%llu window_bytes=%u rtt_ns=%u",
		      __entry->peer, __entry->qpn, __entry->peer_qpn,
		      __entry->rate_bps, __entry->window_bytes, __entry->rtt_ns)
);

TRACE_EVENT(rxe_flow_loss,
	    TP_PROTO(const struct rxf_conn *conn,
		     const struct rxf_cc_sample *sample),
	    TP_ARGS(conn, sample),
	    TP_STRUCT__entry(__array(u8, peer, sizeof(struct in6_addr))
			     __field(u32, qpn)
			     __field(u32, peer_qpn)
			     __field(u32, lost_bytes)
			     __field(u32, trimmed_bytes)
			     __field(u32, inflight_bytes)),
	    TP_fast_assign(memcpy(__entry->peer, &conn->peer->addrs.remote,
				  sizeof(__entry->peer));
			   __entry->qpn = conn->local_qpn;
			   __entry->peer_qpn = conn->remote_qpn;
			   __entry->lost_bytes = sample->lost_bytes;
			   __entry->trimmed_bytes = sample->trimmed_bytes;
			   __entry->inflight_bytes = sample->inflight_bytes;),
	    TP_printk("peer=%pI6c qpn=%u peer_qpn=%u lost_bytes=%u trimmed_bytes=%u inflight_bytes=%u",
		      __entry->peer, __entry->qpn, __entry->peer_qpn,
		      __entry->lost_bytes, __entry->trimmed_bytes,
		      __entry->inflight_bytes)
);

TRACE_EVENT(rxe_flow_resend,
	    TP_PROTO(const struct rxf_conn *conn, u32 seq, u32 psn, bool probe),
	    TP_ARGS(conn, seq, psn, probe),
	    TP_STRUCT__entry(__array(u8, peer, sizeof(struct in6_addr))
			     __field(u32, qpn)
			     __field(u32, peer_qpn)
			     __field(u32, seq)
			     __field(u32, psn)
			     __field(bool, probe)),
	    TP_fast_assign(memcpy(__entry->peer, &conn->peer->addrs.remote,
				  sizeof(__entry->peer));
			   __entry->qpn = conn->local_qpn;
			   __entry->peer_qpn = conn->remote_qpn;
			   __entry->seq = seq;
			   __entry->psn = psn;
			   __entry->probe = probe;),
	    TP_printk("peer=%pI6c qpn=%u peer_qpn=%u seq=%u psn=%u probe=%d",
		      __entry->peer, __entry->qpn, __entry->peer_qpn,
		      __entry->seq, __entry->psn, __entry->probe)
);

#endif /* RXF_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
