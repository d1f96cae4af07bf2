// SPDX-License-Identifier: GPL-2.0
#include "queue_pair.hpp"

#include "failure.hpp"

QueuePair::QueuePair(const Host &host, uint32_t depth) : host_(host)
{
    ibv_qp_init_attr init{
        .send_cq = host.cq.get(),
        .recv_cq = host.cq.get(),
        .cap = {.max_send_wr = depth, .max_recv_wr = depth, .max_send_sge = 1, .max_recv_sge = 1},
        .qp_type = IBV_QPT_RC,
    };

    qp_.reset(ibv_create_qp(host.pd.get(), &init));
    need(qp_ != nullptr, "ibv_create_qp");
}

void QueuePair::modify(ibv_qp_attr &attr, ibv_qp_state state, int mask)
{
    attr.qp_state = state;
    if (const int error = ibv_modify_qp(get(), &attr, mask | IBV_QP_STATE))
        throw Failure(Verdict::failed, "ibv_modify_qp to state {}: {}", static_cast<int>(state),
                      std::strerror(error));
}

void QueuePair::connect(const QueuePair &peer, const Attributes &attributes, uint32_t send_psn,
                        uint32_t receive_psn)
{
    ibv_qp_attr attr{};

    attributes_ = attributes;
    attr.port_num = 1;
    attr.qp_access_flags =
        IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;
    modify(attr, IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);

    attr.ah_attr.is_global = 1;
    attr.ah_attr.port_num = 1;
    attr.ah_attr.grh.dgid = peer.host_.gid;
    attr.ah_attr.grh.sgid_index = host_.gid_index;
    attr.ah_attr.grh.hop_limit = 64;
    attr.path_mtu = attributes.mtu;
    attr.dest_qp_num = peer.get()->qp_num;
    attr.rq_psn = receive_psn;
    attr.max_dest_rd_atomic = attributes.reads;
    attr.min_rnr_timer = attributes.rnr_timer;
    modify(attr, IBV_QPS_RTR,
           IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
               IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);

    attr.sq_psn = send_psn;
    attr.timeout = attributes.timeout;
    attr.retry_cnt = attributes.retry;
    attr.rnr_retry = attributes.rnr_retry;
    attr.max_rd_atomic = attributes.reads;
    modify(attr, IBV_QPS_RTS,
           IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
               IBV_QP_MAX_QP_RD_ATOMIC);
}

void QueuePair::move_to(ibv_qp_state state)
{
    ibv_qp_attr attr{};

    modify(attr, state, 0);
}

ibv_qp_state QueuePair::query() const
{
    const int mask = IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                     IBV_QP_MIN_RNR_TIMER | IBV_QP_PATH_MTU;
    const auto compare = [](const char *name, int given, int set) {
        if (given != set)
            throw Failure(Verdict::wrong, "ibv_query_qp gives {} {}, not {}", name, given, set);
    };
    ibv_qp_attr attr{};
    ibv_qp_init_attr init{};

    need_zero(ibv_query_qp(get(), &attr, mask, &init), "ibv_query_qp");
    compare("timeout", attr.timeout, attributes_.timeout);
    compare("retry_cnt", attr.retry_cnt, attributes_.retry);
    compare("rnr_retry", attr.rnr_retry, attributes_.rnr_retry);
    compare("min_rnr_timer", attr.min_rnr_timer, attributes_.rnr_timer);
    compare("path_mtu", attr.path_mtu, attributes_.mtu);
    return attr.qp_state;
}
