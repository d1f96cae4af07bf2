#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Print a pcap file of hellos, a challenge and late first packets. Nothing is sent.

The format is that of Documentation/protocol.md.
"""

import struct
import sys
import zlib

DATA, FEEDBACK, HELLO, RETURNED, LATE_FIRST, CHALLENGE = range(0xE8, 0xEE)
HAS_FEEDBACK, MORE, JOIN = 0x02, 0x04, 0x08
FEATURE_TOKENS = 0x01
PARTIAL, LAST_HOP_FULL, DELAYING = 0x01, 0x02, 0x04
QPN, TOKEN = 17, 77
ROCE_PORT = 4791
SEND_ONLY = 0x04
LINKTYPE_RAW = 101


def header(opcode, rest, flags=0):
    checked = struct.pack("!I", QPN) + rest
    crc = zlib.crc32(checked, opcode << 8 | flags)
    return struct.pack("!BBH", opcode, flags, (crc ^ crc >> 16) & 0xFFFF) + checked


def data(opcode, epoch, seq_or_token, flags=0, feedback=b""):
    return header(opcode, struct.pack("!II6xH", epoch, seq_or_token, 0xC000) + feedback, flags)


def feedback_block(flags):
    return struct.pack("!24xB3x", flags)


def send(psn):
    return struct.pack("!BxHII", SEND_ONLY, 0xFFFF, QPN, psn) + b"\xaa" * 68


def record(payload, kept=None):
    """A switch that trims the payload to `kept` bytes leaves the UDP length as it was."""
    udp = struct.pack("!4H", 0xC000, ROCE_PORT, 8 + len(payload), 0) + payload[:kept]
    addresses = bytes([198, 18, 1, 1, 198, 18, 2, 1])
    packet = struct.pack("!BxH4xBB2x", 0x45, 20 + len(udp), 64, 17) + addresses + udp
    return struct.pack("<8xII", len(packet), len(packet)) + packet


records = [
    record(header(HELLO, struct.pack("!BB2xI", 1, 1, 0))),
    record(header(HELLO, struct.pack("!BB2xI", 1, 1, FEATURE_TOKENS))),
    record(header(CHALLENGE, struct.pack("!II", 100, TOKEN))),
    record(data(LATE_FIRST, 100, TOKEN) + send(1)),
    record(data(LATE_FIRST, 200, TOKEN, HAS_FEEDBACK, feedback_block(DELAYING)) + send(2)),
    record(data(DATA, 300, 301, JOIN) + send(3)[40:]),
    record(data(LATE_FIRST, 300, TOKEN, MORE) + send(3)[:40]),
    record(data(LATE_FIRST, 400, TOKEN) + send(4), kept=16),
    record(header(FEEDBACK, feedback_block(PARTIAL | LAST_HOP_FULL))),
]
file_header = struct.pack("<IHH8xII", 0xA1B2C3D4, 2, 4, 0xFFFF, LINKTYPE_RAW)
sys.stdout.buffer.write(file_header + b"".join(records))
