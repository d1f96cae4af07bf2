/* SPDX-License-Identifier: GPL-2.0 */
/* A flow: what one QP sends to one peer, and its receiving half beside it. */
#ifndef RXF_FLOW_H
#define RXF_FLOW_H

#include <linux/hrtimer.h>

#include "rxe_flow/cc/notify.h"
#include "peer.h"
#include "port.h"
#include "report.h"
#include "roce/psn.h"
#include "roce/read.h"
#include "rxe_flow/recovery/meter.h"
#include "rxe_flow/recovery/pacer.h"
#include "rxe_flow/recovery/receiver.h"
#include "rxe_flow/recovery/sender.h"

/* Until the QP has been asked: the ACK timeout that most programs choose. */
#define RXF_DEFAULT_ACK_TIMEOUT_NS (4096U << 14)

struct rxf_flow_key {
	struct rxf_addrs addrs;
	/* The remote QP. UD has none, so the local one and the DSCP stand in. */
	u32 qpn;
};

#define RXF_KEY_UD BIT(31)
#define RXF_KEY_UC BIT(30)
#define RXF_KEY_DSCP_SHIFT 24
#define RXF_KEY_QPN_MASK GENMASK(23, 0)

/* rxe's requester and responder are independent, and so are their queues. */
enum rxf_lane {
	RXF_REQUESTS, /* and all of UC and UD */
	RXF_RESPONSES,
	RXF_LANES,
};

/* The packets that the flow has taken from rxe. See held.c. */
struct rxf_held {
	struct sk_buff_head queue[RXF_LANES]; /* not yet sent or numbered */
	struct sk_buff_head waiting; /* requests behind those; see reads.c */
	u32 count[RXF_LANES]; /* all these, and the ones retained for resending */
	u32 purges; /* so that a drainer can tell what it missed */
	u32 overflow; /* queued packets that must leave without waiting */
};

/* rxe's own retries. See retry.c. */
struct rxf_retry {
	struct rxf_requester requester;
	struct rxf_responder responder;
	u64 issued_ns; /* of the last request */
	u64 quarantine_ns; /* until then no request leaves and no response counts */
	bool restarted; /* and no request has been issued since */
	bool suppressing[RXF_LANES];
	bool repeating[RXF_LANES]; /* the round has retained twins to meet */
};

/* Answers that wait for rxe's retry. See refusal.c. */
struct rxf_refusal {
	struct sk_buff_head deferred;
	u64 until_ns; /* the retry is awaited until then */
	u32 unready_psn; /* of the last refusal, if @unready */
	bool unready; /* that was an RNR NAK */
};

/* An ACK that may have crossed rxe's timeout. See overdue.c. */
struct rxf_overdue {
	struct sk_buff *ack; /* a copy, or NULL */
	u64 heard_ns; /* of the last response that rxe saw */
	u64 until_ns; /* a retry until then may have been crossed; 0: none */
	u32 from_psn; /* it would begin no lower */
	u32 ack_psn;
	bool owed; /* it has begun */
};

/* Large READs. See reads.c. */
struct rxf_reading {
	struct rxf_reads reads;
	u64 since_ns; /* of the connection's first request; 0: none yet */
	bool overheard; /* results came before that */
};

/* What is known of the QP, and since when. See watch.c. */
struct rxf_watch {
	struct list_head node; /* under the port's wait_lock */
	u64 verified_ns;
	u64 recheck_ns; /* not before this, after a check that disagreed */
	u64 closed_ns; /* when the QP was first found gone or failed */
	u64 retry_ns; /* its ACK timeout as it is; 0: it never retries */
	u32 qpn; /* 0: not found yet. Written under work_mutex too */
	u32 mtu; /* 0: not known yet */
	u32 ack_timeout_ns; /* as the module's own waits take it */
	u32 doomed_psn; /* follows the last request that was dropped, if @doomed */
	u8 read_depth;
	u8 strikes;
	bool catching_up; /* on its strays; cleared under their queue's lock */
	bool queued;
	bool searched;
	bool search_far;
	bool suspect; /* nothing may leave before the next good check */
	bool doomed; /* rxe is out of step: requests and their answers are dropped */
	bool condemned; /* and the QP has been failed for it */
};

/* Whether the flow sends in extended mode. See mode.c. */
struct rxf_mode {
	u64 refused_ns; /* only an agreement later than this counts */
	u64 silent_ns; /* since when an answer is overdue; 0: none is */
	u64 stalled_ns; /* the same, once that has been reported */
	u64 pressed_ns; /* when standard mode last had something to offer */
	u64 knock_ns; /* the next is no sooner; see pmtu.c */
	u32 config_serial; /* these two as the flow last adapted to them */
	u32 peer_serial;
	u64 line_rate_bps; /* these two as the controller was started with */
	u32 packet_bytes;
	u8 knocks;
	u8 failures; /* fallbacks since the last feedback */
	u8 reason; /* enum rxe_flow_reason */
	u8 cc; /* enum rxe_flow_cc, in effect */
	u8 cc_reason;
	u8 dscp_at_peer; /* with RXF_DSCP_KNOWN */
	bool extended;
};

/* When packets leave. See send.c and gate.c. */
struct rxf_gate {
	struct rxf_pacer pacer;
	struct list_head node; /* under the port's wait_lock, while paused */
	u64 paused_ns; /* the priority's total, as last seen */
	u64 turn_ns; /* booked on the port's line; 0: nothing is */
	u64 backoff_ns; /* the interface's queue was full */
	u64 asked_ns; /* of the last request with AckReq */
	u32 booked_bytes;
	u32 corked_for; /* packets that a batch is waiting for; 0: none is */
	u32 unasked; /* requests since then */
	struct rxf_icrc_patch patch;
	u8 limit; /* enum rxe_flow_limit */
	u8 lane; /* goes first next time */
	u8 tos; /* as sent */
	u8 prio;
	u8 parked_prio;
	bool running;
};

/* The receiving half. See deliver.c and control.c. */
struct rxf_inbound {
	struct rxf_receiver receiver;
	struct sk_buff_head ready; /* in order, for rxe */
	struct sk_buff *joining; /* the pieces so far of a split packet */
	struct sk_buff_head control; /* answers that are ready to leave */
	struct rxf_notify notify;
	struct rxf_rcc_member member;
	u32 credit; /* bytes received and not yet spent on answers */
	u8 dscp; /* of the last arrival, with RXF_DSCP_KNOWN */
	bool pressing; /* a ready one asks for an ACK, or is not mid-message */
	bool delivering;
};

/*
 * Found under RCU. Only the port's workers remove a flow; whoever then takes
 * its lock finds it dead and leaves it alone. The lock is taken with bottom
 * halves off, and never held while a packet is sent or delivered.
 */
struct rxf_flow {
	struct rxf_flow_key key;
	struct rhash_head hash_node;
	struct rxf_port *port;
	struct rxf_peer *peer;
	u32 id;
	u8 type; /* enum rxe_flow_qp_type */

	spinlock_t lock; /* everything below */
	bool dead;
	struct hrtimer timer;
	u64 timer_ns; /* when it will fire; U64_MAX: it is not armed */
	u64 active_ns; /* of the last packet either way */

	/* From rxe's last packet. */
	const void *socket; /* names the QP; compared, never followed */
	u16 source_port;
	u8 tos;
	u8 ttl;

	struct rxf_held held;
	struct rxf_retry retry;
	struct rxf_refusal refusal;
	struct rxf_overdue overdue;
	struct rxf_reading reading;
	struct rxf_watch watch;
	struct rxf_mode mode;
	struct rxf_gate gate;
	struct rxf_cc cc;
	struct rxf_sender sender; /* standard mode uses its clocks too */
	struct rxf_meter meter;
	struct rxf_inbound in;
	struct rxf_flow_stats stats;
	struct rcu_head rcu;
};

/* One stay under a flow's lock, with the settings and the time it works by. */
struct rxf_visit {
	struct rxf_flow *flow;
	struct rxf_port *port;
	const struct rxf_config *config;
	const struct rxf_settings *settings;
	u64 now_ns;
	u64 wake_ns; /* while sending: when the flow must be visited next */
	bool late; /* the lock has been let go since now_ns */
	bool adapted; /* the settings or the peer had changed */
};

int rxf_flow_module_init(void);
void rxf_flow_module_exit(void);
int rxf_flows_init(struct rxf_port *port);
void rxf_flows_destroy(struct rxf_port *port);

/* Finds or makes a flow. Needs RCU. Returns NULL at a limit, and counts it. */
struct rxf_flow *rxf_flow_get(struct rxf_port *port,
			      const struct rxf_flow_key *key, u8 type);

/*
 * Packets come in runs, so each CPU remembers the flows of its last ones. An
 * entry is read under RCU, set during a visit, and cleared before its flow is
 * freed.
 */
struct rxf_recent {
	struct rxf_flow *out;
	struct rxf_flow *in;
};

DECLARE_PER_CPU(struct rxf_recent, rxf_recent);

/* Needs the port's work_mutex, and may sleep. */
void rxf_flow_remove(struct rxf_flow *flow);

/*
 * Takes the lock, unless the flow is dead. Needs RCU and bottom halves off.
 * rxf_flow_leave() then delivers and sends whatever has become due, and unlocks.
 */
bool rxf_flow_enter(struct rxf_visit *visit, struct rxf_flow *flow);
void rxf_flow_leave(struct rxf_visit *visit);

/* Ends a visit after which nothing can have become due. */
static inline void rxf_flow_unlock(struct rxf_visit *visit)
{
	__acquire(&visit->flow->lock);
	spin_unlock(&visit->flow->lock);
}

/* Makes sure that the flow is visited no later than @when_ns. */
void rxf_flow_wake_at(struct rxf_flow *flow, u64 when_ns);

static inline bool rxf_flow_is_rc(const struct rxf_flow *flow)
{
	return flow->type == RXE_FLOW_QP_TYPE_RC;
}

static inline enum rxf_lane rxf_lane_of(const struct rxf_roce *roce)
{
	return rxf_roce_is_rc(roce) && roce->kind != RXF_ROCE_REQUEST ?
		       RXF_RESPONSES : RXF_REQUESTS;
}

/* What Ethernet, IP and UDP add to a payload. */
static inline u32 rxf_flow_overhead(const struct rxf_flow *flow)
{
	return ETH_HLEN + rxf_ip_len(flow->peer->v4) + sizeof(struct udphdr);
}

#endif /* RXF_FLOW_H */
