// SPDX-License-Identifier: GPL-2.0
#include "memory.hpp"

#include <algorithm>

#include "failure.hpp"

namespace {

constexpr size_t least_block = 64 * 1024;
constexpr size_t guard_bytes = 8;
// Both are prime, so sources start at every offset before one repeats.
constexpr size_t source_offsets = 65521;
constexpr size_t source_step = 4099;

} // namespace

Memory::Block &Memory::add_block(std::deque<Block> &blocks, size_t size, unsigned access)
{
    Block &block = blocks.emplace_back();

    block.bytes.resize((std::max(size, least_block) + 7) / 8 * 8);
    block.mr.reset(ibv_reg_mr(host_.pd.get(), block.bytes.data(), block.bytes.size(), access));
    need(block.mr != nullptr, "ibv_reg_mr");
    return block;
}

void Memory::reserve(size_t target_bytes, size_t largest_source)
{
    if (targets_.empty() || used_ + target_bytes > targets_.back().bytes.size()) {
        add_block(targets_, target_bytes,
                  IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
                      IBV_ACCESS_REMOTE_ATOMIC);
        used_ = 0;
    }
    if (!sources_.empty() && largest_source + source_offsets <= sources_.back().bytes.size())
        return;

    auto &bytes =
        add_block(sources_, largest_source + source_offsets, IBV_ACCESS_REMOTE_READ).bytes;
    for (size_t at = 0; at < bytes.size(); at += sizeof(uint64_t)) {
        const uint64_t word = random_.next() | 0x0101010101010101;
        std::memcpy(&bytes[at], &word, sizeof(word));
    }
}

Region Memory::target(uint32_t size)
{
    const size_t taken = (size + guard_bytes + 7) / 8 * 8;

    reserve(taken, 0);
    used_ += taken;
    return {&targets_.back().bytes[used_ - taken], size, targets_.back().mr.get()};
}

Region Memory::source(uint32_t size)
{
    reserve(0, size);
    source_offset_ = (source_offset_ + source_step) % source_offsets;
    return {&sources_.back().bytes[source_offset_], size, sources_.back().mr.get()};
}

bool Memory::is_zero() const
{
    return std::ranges::all_of(targets_, [](const Block &block) {
        const uint8_t *bytes = block.bytes.data();
        return bytes[0] == 0 && std::memcmp(bytes, bytes + 1, block.bytes.size() - 1) == 0;
    });
}
