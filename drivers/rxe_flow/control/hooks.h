/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RXF_HOOKS_H
#define RXF_HOOKS_H

int rxf_hooks_register(void);
void rxf_hooks_unregister(void);

#endif /* RXF_HOOKS_H */
