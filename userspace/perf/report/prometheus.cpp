// SPDX-License-Identifier: GPL-2.0
#include "perf/report/report.hpp"

#include <fmt/core.h>

namespace rxeflow::perf {
namespace {

// Names are printable ASCII, of which the format reserves two characters.
std::string label(std::string_view key, std::string_view value)
{
    std::string text = fmt::format("{}=\"", key);
    for (const char letter : value) {
        if (letter == '"' || letter == '\\') {
            text += '\\';
        }
        text += letter;
    }
    return text + '"';
}

std::string family(std::string_view name, std::string_view type, std::string_view help)
{
    return fmt::format("# HELP rxeflow_mesh_{0} {2}\n# TYPE rxeflow_mesh_{0} {1}\n", name, type,
                       help);
}

std::string sample(std::string_view name, const std::string &labels, double value)
{
    return fmt::format("rxeflow_mesh_{}{{{}}} {}\n", name, labels, value);
}

std::string summary(const std::string &labels, const Histogram &times)
{
    std::string text;
    for (const unsigned per_mille : {500, 900, 990, 999}) {
        text += sample("rtt_seconds", fmt::format("{},quantile=\"{}\"", labels, per_mille / 1000.0),
                       to_seconds(times.percentile(per_mille)));
    }
    return text + sample("rtt_seconds_sum", labels, to_seconds(times.sum)) +
           sample("rtt_seconds_count", labels, static_cast<double>(times.samples));
}

} // namespace

std::string to_prometheus(const MeshReport &report)
{
    std::string up = family("up", "gauge", "Whether every probe of the last run was answered.");
    std::string errors = family("error", "gauge", "Why the pair is not up.");
    std::string times = family("rtt_seconds", "summary", "Round trips of the last run's probes.");
    for (const auto &[from, to, finding] : report.pairs) {
        const std::string labels = label("from", from) + ',' + label("to", to);
        up += sample("up", labels, finding.fault ? 0 : 1);
        if (finding.fault) {
            errors += sample("error", labels + ',' + label("error", finding.fault.name), 1);
        }
        if (finding.round_trips.samples != 0) {
            times += summary(labels, finding.round_trips);
        }
    }
    return up + errors + times;
}

} // namespace rxeflow::perf
