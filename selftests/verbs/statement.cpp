// SPDX-License-Identifier: GPL-2.0
#include "statement.hpp"

#include <cctype>
#include <charconv>
#include <sstream>

#include "failure.hpp"

uint64_t parse_number(const std::string &word)
{
    static const std::map<std::string, uint64_t> units{{"", 1},   {"k", 1024},  {"m", 1024 * 1024},
                                                       {"us", 1}, {"ms", 1000}, {"s", 1000000}};
    const bool hex = word.starts_with("0x");
    uint64_t value = 0;
    const auto [rest, error] = std::from_chars(word.data() + (hex ? 2 : 0),
                                               word.data() + word.size(), value, hex ? 16 : 10);

    if (error != std::errc() || !units.contains(rest))
        throw Failure(Verdict::broken, "'{}' is not a number", word);
    return value * units.at(rest);
}

Statement::Statement(const std::string &text)
{
    std::istringstream words(text);

    words >> verb;
    for (std::string word; words >> word;) {
        if (const size_t equals = word.find('='); equals != std::string::npos)
            options_[word.substr(0, equals)] = parse_number(word.substr(equals + 1));
        else if (std::isdigit(word[0]))
            numbers_.push_back(parse_number(word));
        else if ((word[0] == 'a' || word[0] == 'b') && std::isdigit(word[1]))
            add_names(word);
        else
            flags_.insert(word);
    }
}

void Statement::add_names(const std::string &word)
{
    const size_t dash = word.find('-');
    const uint64_t first = parse_number(word.substr(0, dash).substr(1));
    const uint64_t last = dash == std::string::npos ? first : parse_number(word.substr(dash + 1));

    if (last < first || last - first > UINT16_MAX)
        throw Failure(Verdict::broken, "'{}' is not a range of QPs", word);
    for (uint64_t index = first; index <= last; index++)
        names.push_back({word[0] == 'a' ? 0U : 1U, index});
}

uint64_t Statement::number()
{
    if (numbers_.empty())
        throw Failure(Verdict::broken, "a number is missing");

    const uint64_t first = numbers_.front();
    numbers_.erase(numbers_.begin());
    return first;
}

uint64_t Statement::option(const std::string &key, uint64_t otherwise)
{
    const auto given = options_.extract(key);

    return given ? given.mapped() : otherwise;
}

bool Statement::flag(const std::string &name)
{
    return flags_.erase(name) != 0;
}

void Statement::refuse_unused() const
{
    if (!numbers_.empty() || !options_.empty() || !flags_.empty())
        throw Failure(Verdict::broken, "'{}' does not take all of these words", verb);
}
