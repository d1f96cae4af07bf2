-- SPDX-License-Identifier: GPL-2.0
-- A Wireshark dissector for rxeflow's extended mode, as Documentation/protocol.md defines it.
-- It takes over UDP port 4791, and gives plain RoCEv2 and inner packets to the InfiniBand dissector.
--
-- luacheck: read globals base bit ByteArray DissectorTable expert Field Pref Proto ProtoExpert
-- luacheck: read globals ProtoField UInt64

local ROCE_PORT = 4791
local UDP_HEADER_LEN = 8
local QPN_MULTICAST = 0xffffff
local SEQ_MODULUS = 0x100000000
local TICK_US = 0.064

local DATA, FEEDBACK, HELLO, RETURNED, LATE_FIRST, CHALLENGE = 0xe8, 0xe9, 0xea, 0xeb, 0xec, 0xed
local OPCODE_NAMES = {
    [DATA] = "Data", [FEEDBACK] = "Feedback", [HELLO] = "Hello", [RETURNED] = "Returned header",
    [LATE_FIRST] = "Late first data", [CHALLENGE] = "Challenge",
}
-- Where each header ends, or its feedback block begins.
local FIXED_LEN = {
    [DATA] = 24, [FEEDBACK] = 8, [HELLO] = 16, [RETURNED] = 16, [LATE_FIRST] = 24, [CHALLENGE] = 16,
}
local IS_DATA = { [DATA] = true, [LATE_FIRST] = true }
local FEEDBACK_LEN, BITMAP_LEN_OFFSET, MAX_BITMAP_LEN = 28, 26, 128
local HAS_FEEDBACK, MORE, JOIN = 0x02, 0x04, 0x08
local HAS_TIMESTAMP = 0x08
-- Of the longest large packet on the narrowest path, with room to spare.
local MAX_PIECES = 80
-- Those of an atomic, with the ICRC.
local LONGEST_ROCE_HEADERS = 44

local rxeflow = Proto("rxeflow", "rxeflow extended mode")
local udp_ports = DissectorTable.get("udp.port")
local roce = udp_ports:get_dissector(ROCE_PORT)
local udp_length = Field.new("udp.length")
local ipv4_dscp, ipv6_dscp = Field.new("ip.dsfield.dscp"), Field.new("ipv6.tclass.dscp")

rxeflow.prefs.trimmed_dscp = Pref.uint("Trimmed DSCP", 0,
    "For switches that correct the UDP length of what they trim; 0 is none")

-- Fields. A layout is a list of them, each with its place.

local fields = {}

local function register(field)
    fields[#fields + 1] = field
    return field
end

local function number(offset, size, name, label, display, names, mask)
    local field = ProtoField["uint" .. 8 * size]("rxeflow." .. name, label, display, names, mask)
    return { offset = offset, size = size, field = register(field) }
end

local function flag(offset, mask, name, label)
    local field = ProtoField.bool("rxeflow." .. name, label, 8, nil, mask)
    return { offset = offset, size = 1, field = register(field) }
end

local function concatenate(...)
    local layout = {}
    for _, part in ipairs({ ... }) do
        for _, place in ipairs(part) do
            layout[#layout + 1] = place
        end
    end
    return layout
end

local COMMON_LAYOUT = {
    number(0, 1, "opcode", "Opcode", base.HEX, OPCODE_NAMES),
    number(1, 1, "flags", "Flags", base.HEX),
    number(2, 2, "check", "Check", base.HEX),
    number(4, 1, "path", "Path"),
    number(5, 3, "qpn", "Destination QP"),
}
local EPOCH = number(8, 4, "epoch", "Epoch")
local SEQ = number(12, 4, "seq", "Sequence number")
local TOKEN = number(12, 4, "token", "Token")
-- An epoch is also its first sequence number.
local FIRST_SEQ = { offset = EPOCH.offset, size = EPOCH.size, field = SEQ.field }
local DATA_FLAGS = {
    flag(1, 0x01, "ack_now", "Feedback at once"),
    flag(1, HAS_FEEDBACK, "has_feedback", "Feedback follows"),
    flag(1, MORE, "more", "Another piece follows"),
    flag(1, JOIN, "join", "Not the first piece"),
    number(1, 1, "attempt", "Earlier transmissions, modulo 4", base.DEC, nil, 0x30),
    flag(1, 0x40, "wants_share", "Wants a share"),
    flag(1, 0x80, "backlog", "Has more to send"),
}
local DATA_END = {
    number(16, 4, "stamp", "Stamp, in ticks"),
    number(20, 2, "ip_id", "IPv4 ID under the ICRC, or a large packet's length", base.HEX),
    number(22, 2, "source_port", "Source port under the ICRC"),
}
local DATA_LAYOUT = concatenate(DATA_FLAGS, { EPOCH, SEQ }, DATA_END)
local HELLO_LAYOUT = {
    flag(1, 0x01, "hello.reply", "Reply"),
    number(8, 1, "hello.max_version", "Highest version"),
    number(9, 1, "hello.min_version", "Lowest version"),
    number(12, 4, "hello.features", "Features", base.HEX),
    flag(15, 0x01, "hello.tokens", "Tokens"),
    flag(15, 0x02, "hello.timestamps", "Timestamps"),
    flag(15, 0x04, "hello.large", "Large packets"),
}
local FEEDBACK_LAYOUT = {
    number(0, 4, "feedback.epoch", "Epoch"),
    number(4, 4, "feedback.ack", "Cumulative acknowledgement"),
    number(8, 4, "feedback.echo", "Stamp of the last arrival"),
    number(12, 4, "feedback.delay", "Ticks since that arrival"),
    number(16, 2, "feedback.arrivals", "Arrivals"),
    number(18, 2, "feedback.marks", "Arrivals marked CE"),
    flag(24, 0x01, "feedback.partial", "Partial bitmap"),
    flag(24, 0x02, "feedback.last_hop_full", "Last hop is full"),
    flag(24, 0x04, "feedback.delaying", "Responses are delayed"),
    flag(24, HAS_TIMESTAMP, "feedback.has_timestamp", "Timestamp in place of a share"),
    number(25, 1, "feedback.marked_path", "Path of the last mark"),
    number(BITMAP_LEN_OFFSET, 1, "feedback.bitmap_len", "Length of the bitmap"),
    flag(27, 0x80, "feedback.dscp_known", "DSCP is known"),
    number(27, 1, "feedback.dscp", "DSCP of the last arrival", base.DEC, nil, 0x3f),
}
local SHARE = number(20, 4, "feedback.share", "Share, in kbit/s")
local TIMESTAMP = number(20, 4, "feedback.timestamp", "Timestamp, in ticks")
local LAYOUTS = {
    [DATA] = DATA_LAYOUT, [FEEDBACK] = {}, [HELLO] = HELLO_LAYOUT, [RETURNED] = DATA_LAYOUT,
    [LATE_FIRST] = concatenate(DATA_FLAGS, { EPOCH, FIRST_SEQ, TOKEN }, DATA_END),
    [CHALLENGE] = { EPOCH, TOKEN },
}

local feedback_field = register(ProtoField.none("rxeflow.feedback", "Feedback"))
local bitmap_field = register(ProtoField.bytes("rxeflow.feedback.bitmap", "Bitmap"))
local missing_field = register(ProtoField.uint32("rxeflow.feedback.missing", "Missing"))
local piece_field = register(ProtoField.bytes("rxeflow.piece", "Piece"))
rxeflow.fields = fields

local function finding(name, text, group, severity)
    return ProtoExpert.new("rxeflow." .. name, text, expert.group[group], expert.severity[severity])
end

local findings = {
    malformed = finding("malformed", "Malformed private header", "MALFORMED", "ERROR"),
    bad_check = finding("bad_check", "The header fails its check", "CHECKSUM", "ERROR"),
    trimmed = finding("trimmed", "Trimmed by a switch", "SEQUENCE", "NOTE"),
    cut_short = finding("cut_short", "The capture has only part of the packet", "UNDECODED", "NOTE"),
}
rxeflow.experts = findings

local function note(tree, pinfo, name)
    tree:add_proto_expert_info(findings[name])
    pinfo.cols.info:append(" [" .. name:gsub("_", " ") .. "]")
end

-- The header.

local function has_flag(tvb, mask)
    return bit.band(tvb(1, 1):uint(), mask) ~= 0
end

-- Of a packet with data.
local function sequence_number(tvb)
    local place = tvb(0, 1):uint() == LATE_FIRST and FIRST_SEQ or SEQ
    return tvb(place.offset, place.size):uint()
end

-- Adds those fields that lie wholly within the range.
local function add_layout(tree, range, layout)
    for _, place in ipairs(layout) do
        if place.offset + place.size <= range:len() then
            tree:add(place.field, range(place.offset, place.size))
        end
    end
end

local function captured(tvb, offset, len)
    return tvb(offset, math.min(len, tvb:len() - offset))
end

local CRC_TABLE = {}
for byte = 0, 255 do
    local crc = byte
    for _ = 1, 8 do
        crc = bit.bxor(bit.rshift(crc, 1), bit.band(crc, 1) * 0xedb88320)
    end
    CRC_TABLE[byte] = crc
end

local HASH_MULTIPLIER = UInt64.fromhex("61c8864680b583eb")

local function is_large(tvb)
    return tvb(22, 2):uint() == 0
end

local function hash(header)
    local sum = header(0, 8):le_uint64():band(UInt64.fromhex("ffffffff0000ffff"))
    sum = sum * HASH_MULTIPLIER + header(8, 8):le_uint64()
    sum = sum * HASH_MULTIPLIER + header(16, 8):le_uint64()
    return (sum * HASH_MULTIPLIER):rshift(48):tonumber()
end

local function passes_check(header)
    if header(0, 1):uint() == DATA and header:len() == FIXED_LEN[DATA] and is_large(header)
        and has_flag(header, JOIN) then
        return hash(header) == header(2, 2):uint()
    end
    local crc, bytes = bit.bnot(header(0, 2):uint()), header:raw()
    for index = 5, #bytes do
        local low_byte = bit.band(bit.bxor(crc, bytes:byte(index)), 0xff)
        crc = bit.bxor(bit.rshift(crc, 8), CRC_TABLE[low_byte])
    end
    return bit.band(bit.bxor(crc, bit.rshift(crc, 16)), 0xffff) == header(2, 2):uint()
end

-- Lists each number that has not arrived although a later one has.
local function add_bitmap(tree, range, ack)
    local item, bytes, next_offset = tree:add(bitmap_field, range), range:bytes(), 0
    for index = 0, 8 * bytes:len() - 1 do
        if bit.band(bytes:get_index(bit.rshift(index, 3)), bit.lshift(1, index % 8)) ~= 0 then
            for offset = next_offset, index do
                item:add(missing_field, range, (ack + offset) % SEQ_MODULUS):set_generated()
            end
            next_offset = index + 2
        end
    end
end

-- Returns the length of the block as far as that can be told, or nil if it is impossible.
local function add_feedback(tree, tvb, offset)
    if tvb:len() <= offset then
        return FEEDBACK_LEN
    end
    local block = captured(tvb, offset, FEEDBACK_LEN)
    local item = tree:add(feedback_field, block)
    add_layout(item, block, FEEDBACK_LAYOUT)
    if block:len() < FEEDBACK_LEN then
        return FEEDBACK_LEN
    end

    add_layout(item, block, { bit.band(block(24, 1):uint(), HAS_TIMESTAMP) ~= 0 and TIMESTAMP or SHARE })
    local ack, bitmap_len = block(4, 4):uint(), block(BITMAP_LEN_OFFSET, 1):uint()
    item:append_text(string.format(", ack %d, held for %.1f us", ack, block(12, 4):uint() * TICK_US))
    if bitmap_len > MAX_BITMAP_LEN then
        return nil
    end
    if bitmap_len > 0 and tvb:len() > offset + FEEDBACK_LEN then
        local bitmap = captured(tvb, offset + FEEDBACK_LEN, bitmap_len)
        item:set_len(FEEDBACK_LEN + bitmap:len())
        add_bitmap(item, bitmap, ack)
    end
    return FEEDBACK_LEN + bitmap_len
end

-- Returns the header's length, or nil if it has none.
local function add_header(tree, tvb, opcode)
    add_layout(tree, tvb(), COMMON_LAYOUT)
    local len = FIXED_LEN[opcode]
    if not len or (tvb:len() >= 8 and tvb(5, 3):uint() == QPN_MULTICAST) then
        return nil
    end
    add_layout(tree, captured(tvb, 0, len), LAYOUTS[opcode])
    if opcode == FEEDBACK or (IS_DATA[opcode] and tvb:len() > 1 and has_flag(tvb, HAS_FEEDBACK)) then
        local block_len = add_feedback(tree, tvb, len)
        return block_len and len + block_len
    end
    return len
end

local function summary(tvb, opcode)
    local name = OPCODE_NAMES[opcode]
    if not name or tvb:len() < 16 then
        return name or "Reserved opcode"
    elseif opcode == HELLO then
        return string.format("%s%s version=%d", name, has_flag(tvb, 0x01) and " reply" or "",
            tvb(8, 1):uint())
    elseif opcode == LATE_FIRST or opcode == CHALLENGE then
        return string.format("%s QP=%d epoch=%d token=%d", name, tvb(5, 3):uint(), tvb(8, 4):uint(),
            tvb(12, 4):uint())
    end
    return string.format("%s QP=%d %s=%d", name, tvb(5, 3):uint(),
        opcode == FEEDBACK and "ack" or "seq", tvb(12, 4):uint())
end

-- Of nested headers, as in a tunnel, the last is ours.
local function innermost(field)
    local found = { field() }
    return found[1] and found[#found].value
end

local function is_trimmed(tvb)
    local dscp = rxeflow.prefs.trimmed_dscp
    return tvb:reported_len() + UDP_HEADER_LEN < (innermost(udp_length) or 0)
        or (dscp ~= 0 and (innermost(ipv4_dscp) == dscp or innermost(ipv6_dscp) == dscp))
end

-- Pieces.

local waiting -- by flow and epoch, then by number: pieces of packets that are not yet whole
local joined -- by frame number: the packet that it completed

function rxeflow.init()
    waiting, joined = {}, {}
end

-- The numbers of the first and the last piece around seq, or nil while one is missing.
local function find_ends(pieces, seq)
    local function walk(step, goes_on)
        for distance = 0, MAX_PIECES do
            local piece = pieces[(seq + step * distance) % SEQ_MODULUS]
            if not piece or not piece[goes_on] then
                return piece and seq + step * distance
            end
        end
    end
    return walk(-1, "join"), walk(1, "more")
end

local function collect_piece(tvb, pinfo, payload)
    local flow = string.format("%s %s %s", tostring(pinfo.src), tostring(pinfo.dst),
        tvb(5, 7):bytes():tohex())
    local pieces, seq = waiting[flow] or {}, sequence_number(tvb)
    waiting[flow] = pieces
    pieces[seq] = { bytes = payload:raw(), join = has_flag(tvb, JOIN), more = has_flag(tvb, MORE) }

    local first, last = find_ends(pieces, seq)
    if not first or not last then
        return
    end
    local whole = ""
    for each = first, last do
        whole = whole .. pieces[each % SEQ_MODULUS].bytes
        pieces[each % SEQ_MODULUS] = nil
    end
    joined[pinfo.number] = whole:sub(1, is_large(tvb) and tvb(20, 2):uint() or #whole - #whole % 4)
end

-- Returns the RoCEv2 packet that this frame carries or completes, if any.
local function inner_packet(tree, tvb, pinfo, offset)
    local complete = tvb:len() == tvb:reported_len()
    if not complete then
        note(tree, pinfo, "cut_short")
    end
    -- Lua cannot pass on a packet's true length, so one that ends early must have all its headers.
    if tvb:len() < offset + (complete and 1 or LONGEST_ROCE_HEADERS) then
        return nil
    elseif not has_flag(tvb, MORE + JOIN) then
        return tvb(offset):tvb()
    end

    tree:add(piece_field, tvb(offset))
    pinfo.cols.info:append(" [piece]")
    if complete and not pinfo.visited then
        collect_piece(tvb, pinfo, tvb(offset))
    end
    local whole = joined[pinfo.number]
    return whole and whole ~= "" and ByteArray.new(whole, true):tvb("Joined pieces")
end

-- The packet.

-- Why the packet cannot be taken at its word, if there is a reason.
local function find_fault(tvb, pinfo, opcode, header_len)
    if not header_len then
        return "malformed"
    elseif pinfo.in_error_pkt then
        -- An ICMP error quotes as much as it likes.
        return tvb:len() < header_len and "cut_short"
    elseif IS_DATA[opcode] and is_trimmed(tvb) then
        return "trimmed"
    elseif tvb:reported_len() < header_len then
        return "malformed"
    elseif tvb:len() < header_len then
        return "cut_short"
    end
    return not passes_check(tvb(0, header_len)) and "bad_check"
end

function rxeflow.dissector(tvb, pinfo, root)
    local opcode = tvb:len() > 0 and tvb(0, 1):uint() or 0
    if opcode < DATA then
        return roce:call(tvb, pinfo, root)
    end

    local text = summary(tvb, opcode)
    local tree = root:add(rxeflow, tvb()):append_text(", " .. text)
    pinfo.cols.protocol = "rxeflow"
    pinfo.cols.info = text

    local header_len = add_header(tree, tvb, opcode)
    local fault = find_fault(tvb, pinfo, opcode, header_len)
    if fault then
        note(tree, pinfo, fault)
    elseif IS_DATA[opcode] and not pinfo.in_error_pkt then
        tree:set_len(header_len)
        local inner = inner_packet(tree, tvb, pinfo, header_len)
        if inner then
            pinfo.cols.info:append(": ")
            pinfo.cols.info:fence()
            -- It throws for what it cannot make out, having said so in the tree.
            pcall(roce.call, roce, inner, pinfo, root)
            pinfo.cols.protocol = "rxeflow"
        end
    end
    return tvb:len()
end

udp_ports:add(ROCE_PORT, rxeflow)
