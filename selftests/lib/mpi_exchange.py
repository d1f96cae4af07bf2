#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""mpi_exchange.py DEVICE DEVICE: two ranks exchange 1 byte to 1 MiB, and check what they get."""

import importlib
import os
import random
import sys

# The import starts MPI, which reads this.
os.environ["UCX_NET_DEVICES"] = sys.argv[1 + int(os.environ["OMPI_COMM_WORLD_RANK"])] + ":1"
MPI = importlib.import_module("mpi4py.MPI")

world = MPI.COMM_WORLD
other = 1 - world.rank
for size in (1 << shift for shift in range(21)):
    arrived = bytearray(size)
    world.Sendrecv(random.Random(size + world.rank).randbytes(size), other, recvbuf=arrived)
    if arrived != random.Random(size + other).randbytes(size):
        world.Abort(1)
