// SPDX-License-Identifier: GPL-2.0
// Random numbers that are the same with every standard library, so that a seed keeps its meaning.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>

class Random {
public:
    explicit Random(uint64_t seed) : engine_(seed) {}

    uint64_t next() { return engine_(); }
    unsigned between(unsigned least, unsigned most) { return least + next() % (most - least + 1); }
    bool percent(unsigned chance) { return next() % 100 < chance; }

    template <typename T> T among(std::initializer_list<T> choices)
    {
        return choices.begin()[next() % choices.size()];
    }

private:
    std::mt19937_64 engine_;
};
