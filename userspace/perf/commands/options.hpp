// SPDX-License-Identifier: GPL-2.0
// Command lines. CLI11 parses them, and this adds the kinds of value that the commands take.
#pragma once

#include "perf/session/network.hpp"

// This leaves out CLI11's function bodies, on which clang-tidy would spend half a minute.
#ifdef __clang_analyzer__
#define CLI11_COMPILE
#endif
#include <CLI/CLI.hpp>

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace rxeflow::perf {

using Arguments = std::span<const std::string_view>;

struct Option {
    std::string_view name;
    std::string_view value_name;
    std::string_view help;
    std::function<void(std::string_view)> set; // throws UsageError
};

// Thrown once --help has been answered.
struct HelpShown : std::exception {};

// The variables given to it must outlive it.
class Options {
public:
    void add(const Option &option);
    void flag(std::string_view name, std::string_view help, bool &target);
    void number(std::string_view name, std::string_view help, std::uint32_t &target);
    void positive(std::string_view name, std::string_view help, std::uint64_t &target);
    void fraction(std::string_view name, std::string_view help, double &target);
    void size(std::string_view name, std::string_view help, std::uint32_t &target);
    void time(std::string_view name, std::string_view help, Nanos &target);
    void text(std::string_view name, std::string_view value_name, std::string_view help,
              std::string &target);
    void addresses(std::string_view name, std::string_view help, std::vector<std::string> &target);

    // Applies "--name value" and "--name=value", and gives the operand. `operand` is its name in
    // the help, or empty if the command takes none.
    std::string parse(Arguments arguments, std::string_view command, std::string_view operand);
    // Applies "name=value,flag,...".
    void parse_list(std::string_view list);

    [[nodiscard]] bool given(std::string_view name) const { return given_.contains(name); }

private:
    CLI::App app_;
    std::set<std::string_view> given_;
};

// Splits at commas. Throws if an item is empty.
std::vector<std::string> split_list(std::string_view list);
// The position of `word` among `choices`.
std::size_t choose(std::string_view word, std::span<const std::string_view> choices);

template <typename T> T parsed(std::optional<T> value, const char *expected)
{
    if (!value) {
        throw UsageError(std::string("expected ") + expected);
    }
    return *value;
}

void add_network_options(Options &options, Network &network);
void add_qp_options(Options &options, QpSettings &settings);
// The operation and the size, depth and number of QPs, along with the QP's options.
void add_message_options(Options &options, Spec &spec);

} // namespace rxeflow::perf
