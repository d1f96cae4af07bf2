/* SPDX-License-Identifier: GPL-2.0 */
/* Where the RDMA core's interface to its drivers differs between kernels. */
#ifndef RXN_COMPAT_H
#define RXN_COMPAT_H

#include <rdma/ib_umem.h>
#include <rdma/uverbs_ioctl.h>

#include "common/compat.h"

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define RXN_NEWER_CAPS 0
#else
#define RXN_NEWER_CAPS \
	(IB_DEVICE_FLUSH_GLOBAL | IB_DEVICE_FLUSH_PERSISTENT | IB_DEVICE_ATOMIC_WRITE)
#endif

/* The last parameter of create_cq(), and the udata in it. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 11, 0)
#define rxn_cq_request ib_udata
#define rxn_cq_udata(request) (request)
#else
#define rxn_cq_request uverbs_attr_bundle
#define rxn_cq_udata(request) ((request) ? &(request)->driver_udata : NULL)
#endif

#define RXN_CORE_REPORTS_LINK (LINUX_VERSION_CODE >= KERNEL_VERSION(6, 14, 0))

/* The last parameters of reg_user_mr(). */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 17, 0)
#define RXN_REG_MR_REST struct ib_udata *udata
#define RXN_REG_MR_HAS_HINTS false
#else
#define RXN_REG_MR_REST struct ib_dmah *hints, struct ib_udata *udata
#define RXN_REG_MR_HAS_HINTS (!!hints)
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(7, 1, 0)
#define resize_user_cq resize_cq
#define rxn_cq_size int
#else
#define rxn_cq_size unsigned int
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(7, 2, 0)
#define ib_umem_get_va ib_umem_get
#endif

#endif /* RXN_COMPAT_H */
