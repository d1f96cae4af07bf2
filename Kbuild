# SPDX-License-Identifier: GPL-2.0
subdir-ccflags-y := -I$(src)/drivers

obj-m += drivers/rxe_flow/
obj-m += drivers/sch_rxeflow/

# The engine is built with the others, and installed only on request.
ifndef RXEFLOW_NO_ENGINE
obj-m += drivers/rxe_engine/
endif

# A netdev with DCB, which only the kselftests use. DKMS has no selftests
# directory, and "make clean" would enter it even through "obj-".
ifdef RXEFLOW_TEST_MODULES
obj-m += selftests/dcbdev/
endif
