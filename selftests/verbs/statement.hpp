// SPDX-License-Identifier: GPL-2.0
// One statement of a script: a verb, then QPs, numbers, flags and KEY=NUMBER in any order.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

// "a7" is QP 7 of the first host, and "b7" of the second.
struct Name {
    size_t host;
    uint64_t index;

    auto operator<=>(const Name &) const = default;
    std::string text() const { return (host == 0 ? "a" : "b") + std::to_string(index); }
};

// Decimal or hexadecimal, with an optional k, m, us, ms or s. Times are in microseconds.
uint64_t parse_number(const std::string &word);

class Statement {
public:
    explicit Statement(const std::string &text);

    // These three use up what they return.
    uint64_t number();
    uint64_t option(const std::string &key, uint64_t otherwise);
    bool flag(const std::string &name);
    // A misspelt word must not weaken a test unnoticed.
    void refuse_unused() const;

    std::string verb;
    // With ranges such as "a0-9" written out.
    std::vector<Name> names;

private:
    void add_names(const std::string &word);

    std::vector<uint64_t> numbers_;
    std::map<std::string, uint64_t> options_;
    std::set<std::string> flags_;
};
