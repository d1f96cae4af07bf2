#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""malformed.py SOURCE TARGET QPN KIND: send bad private packets, and print how many.

The format is that of Documentation/protocol.md.
"""

import random
import socket
import struct
import sys
import zlib

ROCE_PORT = 4791
DATA, FEEDBACK, HELLO, RETURNED, LATE_FIRST, CHALLENGE = range(0xE8, 0xEE)
DATA_HAS_FEEDBACK = 0x02
ROCE_PACKET = bytes(32)


def header(opcode, qpn, rest, flags=0):
    checked = struct.pack("!I", qpn) + rest
    crc = zlib.crc32(checked, opcode << 8 | flags)
    return struct.pack("!BBH", opcode, flags, (crc ^ crc >> 16) & 0xFFFF) + checked


def data_header(qpn, feedback=b"", opcode=DATA):
    flags = DATA_HAS_FEEDBACK if feedback else 0
    return header(opcode, qpn, struct.pack("!IIIHH", 1, 1, 0, 0, 0) + feedback, flags)


def feedback_block(bitmap_claimed, bitmap_sent):
    return bytes(26) + bytes([bitmap_claimed, 0]) + bytes(bitmap_sent)


def one_of_each(qpn):
    """Pairs of a sound header and what follows it."""
    return [
        (data_header(qpn), ROCE_PACKET),
        (header(FEEDBACK, qpn, feedback_block(4, 4)), b""),
        (header(HELLO, qpn, bytes([1, 1]) + bytes(6)), b""),
        (header(RETURNED, qpn, bytes(8)), b""),
        (data_header(qpn, opcode=LATE_FIRST), ROCE_PACKET),
        (header(CHALLENGE, qpn, bytes(8)), b""),
    ]


def truncated(qpn):
    return [head[:length] for head, _ in one_of_each(qpn) for length in range(len(head))]


def unknown_opcode(qpn):
    return [header(opcode, qpn, bytes(40)) for opcode in range(CHALLENGE + 1, 0x100)]


def wrong_check(qpn):
    return [
        head[:index] + bytes([head[index] ^ 0x04]) + head[index + 1 :] + rest
        for head, rest in one_of_each(qpn)
        for index in range(1, 16)
    ]


def wrong_length(qpn):
    return [
        header(FEEDBACK, qpn, feedback_block(100, 4)),
        header(FEEDBACK, qpn, feedback_block(255, 255)),
        data_header(qpn, feedback_block(100, 0)) + ROCE_PACKET,
        data_header(qpn),
        data_header(qpn) + bytes(4),
        data_header(qpn) + bytes(8000),
    ]


def multicast_qp(_):
    return [head + rest for head, rest in one_of_each(0xFFFFFF)]


def unknown_qp(qpn):
    return [head + rest for head, rest in one_of_each(qpn + 1000) if head[0] != HELLO]


def noise(_):
    generator = random.Random(1)
    return [
        bytes([generator.randint(DATA, CHALLENGE)]) + generator.randbytes(generator.randrange(200))
        for _ in range(200)
    ]


source, target, live_qpn, kind = sys.argv[1:]
packets = globals()[kind](int(live_qpn))
with socket.socket(socket.AF_INET6 if ":" in source else socket.AF_INET, socket.SOCK_DGRAM) as out:
    out.bind((source, 0))
    for packet in packets:
        out.sendto(packet, (target, ROCE_PORT))
print(len(packets))
