/* SPDX-License-Identifier: GPL-2.0 */
/* The newest kernel's interfaces, supplied on older ones. */
#ifndef RXF_COMPAT_H
#define RXF_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
#error "rxeflow needs Linux 6.1 or later"
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 12, 0)
#include <asm/unaligned.h>
#else
#include <linux/unaligned.h>
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
/* Under a name of ours, because some stable kernels have it and some do not. */
#define hrtimer_setup rxf_hrtimer_setup
static inline void
hrtimer_setup(struct hrtimer *timer,
	      enum hrtimer_restart (*function)(struct hrtimer *),
	      clockid_t clock_id, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock_id, mode);
	timer->function = function;
}
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 7, 0)
#include <net/netlink.h>
/* Takes a constant range, as generated netlink policies give it. */
#undef NLA_POLICY_FULL_RANGE
#define NLA_POLICY_FULL_RANGE(nla_type, limits)                       \
	{                                                             \
		.type = nla_type,                                     \
		.validation_type = NLA_VALIDATE_RANGE_PTR,            \
		.range = (struct netlink_range_validation *)(limits), \
	}
#endif

/* Before that, only the crypto API used the CPU's instructions for it. */
#define RXF_CRC32_IS_ACCELERATED (LINUX_VERSION_CODE >= KERNEL_VERSION(6, 14, 0))
#if RXF_CRC32_IS_ACCELERATED
#define rxf_crc32c crc32c
#else
#define rxf_crc32c __crc32c_le
#endif

/* Earlier versions check the key again when they repeat an empty READ's response. */
#define RXF_RXE_FORGETS_EMPTY_READ_KEY (LINUX_VERSION_CODE >= KERNEL_VERSION(6, 3, 0))

/* Work queues were per-CPU unless they said otherwise. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 17, 0)
#define WQ_PERCPU 0
#endif

/* For skb_gso_segment(). */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 4, 10)
#include <net/gso.h>
#endif

/* Socket look-ups were told their table for as long as there was UDP-Lite. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define RXF_UDP_LOOKUP(lookup, net, ...) lookup(net, __VA_ARGS__, &udp_table, NULL)
#elif LINUX_VERSION_CODE < KERNEL_VERSION(7, 1, 0)
#define RXF_UDP_LOOKUP(lookup, net, ...) \
	lookup(net, __VA_ARGS__, net->ipv4.udp_table, NULL)
#else
#define RXF_UDP_LOOKUP(lookup, net, ...) lookup(net, __VA_ARGS__, NULL)
#endif

#include <linux/udp.h>
#ifdef udp_assign_bit
#define rxf_udp_set_gro(sk, on) udp_assign_bit(GRO_ENABLED, sk, on)
#else
#define rxf_udp_set_gro(sk, on) (udp_sk(sk)->gro_enabled = (on))
#endif

#ifndef __uninitialized
#define __uninitialized
#endif

/* An error text that ends with the least size that would have been accepted. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define RXF_SET_ERR_LEAST(extack, text, ...) NL_SET_ERR_MSG(extack, text)
#else
#define RXF_SET_ERR_LEAST(extack, text, bytes) \
	NL_SET_ERR_MSG_FMT(extack, text " (least: %llu)", bytes)
#endif

#endif /* RXF_COMPAT_H */
