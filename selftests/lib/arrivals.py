# SPDX-License-Identifier: GPL-2.0
"""arrivals.py PCAP: the time, TTL and number within its epoch of each extended IPv4 data packet.

It reads tcpdump's file itself, because scapy would take minutes under emulation.
"""

import struct
import sys
from pathlib import Path

FILE_HEADER = 24
RECORD = struct.Struct("=III4x")
# From the Ethernet header on: the TTL, the opcode, the epoch and the sequence number.
FIELDS = struct.Struct("!22xB19xB7xII")
DATA = (0xE8, 0xEC)

capture = Path(sys.argv[1]).read_bytes()
offset = FILE_HEADER
lines = []
while offset < len(capture):
    seconds, microseconds, length = RECORD.unpack_from(capture, offset)
    ttl, opcode, epoch, seq = FIELDS.unpack_from(capture, offset + RECORD.size)
    if opcode in DATA:
        lines.append(f"{seconds}.{microseconds:06} {ttl} {(seq - epoch) % 2**32}")
    offset += RECORD.size + length
print("\n".join(lines))
