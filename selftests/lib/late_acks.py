# SPDX-License-Identifier: GPL-2.0
"""late_acks.py QUEUE: accept a netfilter queue's IPv4 packets, but ACKs only amid the next READ.

An ACK that no READ response follows goes on once the queue has been quiet for a moment.
"""

import socket
import struct
import sys

NETLINK_NETFILTER = 12
NLM_F_REQUEST = 1
NF_ACCEPT = 1
# Each is a message type and the attribute that it carries.
BIND = 0x302, 1
COPY = 0x302, 2
VERDICT = 0x301, 2
COMMAND_BIND = 1
COPY_PACKET = 2

# The packet's id is in the first attribute. Its headers, up to the QP number, are the last.
ID_OFFSET = 24
COPIED_BYTES = 32
OPCODE_FROM_END = -4
READ_MIDDLE = 0x0E
ACK = 0x11
QUIET_S = 0.02

queue = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_NETFILTER)


def send(kind, value):
    attribute = struct.pack("HH", 4 + len(value), kind[1]) + value
    body = struct.pack("!xxH", int(sys.argv[1])) + attribute
    queue.send(struct.pack("IHH8x", 16 + len(body), kind[0], NLM_F_REQUEST) + body)


def accept(packet_ids):
    while packet_ids:
        send(VERDICT, struct.pack("!I", NF_ACCEPT) + packet_ids.pop(0))


send(BIND, struct.pack("B3x", COMMAND_BIND))
send(COPY, struct.pack("!IB3x", COPIED_BYTES, COPY_PACKET))
print("ready", flush=True)

acks = []
while True:
    queue.settimeout(QUIET_S if acks else None)
    try:
        message = queue.recv(4096)
    except TimeoutError:
        accept(acks)
        continue
    packet_id = message[ID_OFFSET : ID_OFFSET + 4]
    if message[OPCODE_FROM_END] == ACK:
        acks.append(packet_id)
        continue
    accept([packet_id])
    if message[OPCODE_FROM_END] == READ_MIDDLE:
        accept(acks)
