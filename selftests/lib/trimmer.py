# SPDX-License-Identifier: GPL-2.0
"""Trims the frames that are diverted to one device as other switches do, and sends them on.

What is left of the RoCEv2 packet is overwritten, so that any use of it would show.
"""

import argparse
import socket
import struct

ETH_P_ALL = 3
SOL_PACKET = 263
PACKET_QDISC_BYPASS = 20
ETHERNET = 14
UDP = 8
PRIVATE_HEADER = 24
TRIMMED_DSCP = 11
ROCE_PORT = (4791).to_bytes(2)

# Bytes kept after the IP header, and whether the IP and the UDP header are corrected.
STYLES = {
    "ultra-ethernet": (24, True, False),
    "sonic": (222, False, False),
    "damaged": (222, False, False),
    "dscp-only": (222, True, True),
}


def checksum(header):
    return -sum(struct.unpack("!10H", header)) % 0xFFFF


def trim(packet, style):
    """Takes and returns an IP packet. None if it is not RoCEv2."""
    kept, fix_ip, fix_udp = STYLES[style]
    ipv4 = packet[0] >> 4 == 4
    udp = 20 if ipv4 else 40
    if packet[udp + 2 : udp + 4] != ROCE_PORT:
        return None
    packet = bytearray(packet[: udp + UDP + PRIVATE_HEADER].ljust(udp + kept, b"\xee"))
    del packet[udp + kept :]

    if ipv4:
        packet[1] = TRIMMED_DSCP << 2 | packet[1] & 3
    else:
        packet[0:2] = (0x6000 | TRIMMED_DSCP << 6 | packet[1] & 0x3F).to_bytes(2)
    if fix_udp:
        packet[udp + 4 : udp + 6] = kept.to_bytes(2)
    if fix_ip and ipv4:
        packet[2:4] = len(packet).to_bytes(2)
        packet[10:12] = bytes(2)
        packet[10:12] = checksum(packet[:udp]).to_bytes(2)
    elif fix_ip:
        packet[4:6] = kept.to_bytes(2)
    if style == "damaged":
        # SONiC's checksum is still that of the old DSCP. No DSCP accounts for this bit of the ID.
        packet[4] ^= 0x80
    return packet


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("style", choices=STYLES)
    parser.add_argument("diverted", help="the device to read from")
    parser.add_argument("port", help="the device to send on")
    parser.add_argument("mac", type=lambda text: bytes.fromhex(text.replace(":", "")))
    arguments = parser.parse_args()

    source = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    source.bind((arguments.diverted, ETH_P_ALL))
    sink = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    # As in a switch, stumps overtake the queue. That makes up for the time that they spend here.
    sink.setsockopt(SOL_PACKET, PACKET_QDISC_BYPASS, 1)
    sink.bind((arguments.port, 0))
    print("ready", flush=True)
    while True:
        frame = source.recv(2048)
        if packet := trim(frame[ETHERNET:], arguments.style):
            sink.send(arguments.mac + frame[len(arguments.mac) : ETHERNET] + packet)


main()
