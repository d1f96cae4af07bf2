# SPDX-License-Identifier: GPL-2.0
"""The controllers at the speeds of a data centre, in ns-3."""
