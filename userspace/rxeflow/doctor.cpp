// SPDX-License-Identifier: GPL-2.0
// "rxeflow doctor": watches the ports for an interval, and names each fault with its cure.
#include <algorithm>
#include <cctype>
#include <thread>

#include <fmt/core.h>

#include "rxeflow/commands.hpp"
#include "rxeflow/diagnosis.hpp"
#include "rxeflow/error.hpp"
#include "rxeflow/modules.hpp"
#include "uapi/rxe_flow.h"

namespace rxeflow {
namespace {

// A cure is there to be pasted into a shell, whatever the device is called.
std::string shell_word(const std::string &name)
{
    const auto is_plain = [](unsigned char byte) {
        return std::isalnum(byte) != 0 || byte == '_' || byte == '-' || byte == '.';
    };
    if (std::ranges::all_of(name, is_plain))
        return name;

    std::string word = "'";
    for (const char letter : name)
        word += letter == '\'' ? R"('\'')" : std::string(1, letter);
    return word + "'";
}

class DoctorReport {
public:
    explicit DoctorReport(bool json) : printer_(json, Layout::block) {}

    void add(const Finding &finding, const std::optional<std::string> &device,
             const std::string &driver = "")
    {
        Record record = {text_item("finding", finding.name)};
        if (device)
            record.push_back(text_item("dev", *device));
        if (!driver.empty())
            record.push_back(text_item("driver", driver));
        record.push_back(text_item("when", finding.is_current ? "now" : "earlier"));
        if (!finding.peers.empty())
            record.push_back({"peers", list_some(finding.peers), finding.peers});
        record.push_back(text_item("cause", finding.cause));
        record.push_back(text_item(
            "cure", fmt::format(fmt::runtime(finding.cure), shell_word(device.value_or("IF")))));

        printer_.print(record);
        has_fault_ = has_fault_ || finding.is_current;
    }

    // Throws Findings if a fault is present now.
    void finish() const
    {
        printer_.finish();
        if (has_fault_)
            throw Findings();
    }

private:
    ListPrinter printer_;
    bool has_fault_ = false;
};

bool has_port(const std::optional<std::string> &device)
{
    try {
        Family family;
        return !take_snapshot(family, device, Detail::settings).ports.empty();
    } catch (const UnknownDevice &) {
        throw;
    } catch (const NoPort &) {
        return false;
    }
}

// What keeps the host from having a port to look at.
std::vector<Finding> diagnose_host(const std::optional<std::string> &device)
{
    std::vector<Finding> findings;
    if (!module_loaded("rdma_rxe"))
        findings.push_back({"rxe-missing", "the kernel's Soft-RoCE driver, rdma_rxe, is not loaded",
                            "\"rxeflow up {0}\"; if that cannot find rdma_rxe, install the "
                            "kernel's extra modules, or a kernel with CONFIG_RDMA_RXE"});
    if (!module_loaded("rxe_flow"))
        findings.push_back({"module-missing", "the rxe_flow module is not loaded",
                            "\"rxeflow up {0}\"; if that cannot find rxe_flow, build it for "
                            "this kernel (\"dkms status\"); if it rejects the key, sign it"});
    if (findings.empty() && !has_port(device))
        findings.push_back({"device-missing",
                            device ? "the network device has no rxe device"
                                   : "there is no rxe device in this network namespace",
                            "\"rxeflow up {0}\""});
    return findings;
}

bool carried_traffic(const PortChange &change)
{
    return std::ranges::any_of(change.port.flows, [&](const auto &entry) {
        return change.growth(entry.second, RXE_FLOW_A_FLOW_TX_PACKETS) != 0;
    });
}

void watch_ports(const Sampling &sampling, DoctorReport &report, bool json)
{
    Family family;
    const Snapshot before = take_snapshot(family, sampling.device, Detail::flows);
    std::this_thread::sleep_for(sampling.interval);
    const Snapshot after = take_snapshot(family, sampling.device, Detail::flows);

    for (const PortChange &change : compare_snapshots(before, after)) {
        const std::vector<Finding> findings = diagnose(change);
        for (const Finding &finding : findings)
            report.add(finding, change.port.dev, change.port.driver);
        if (findings.empty() && !json)
            fmt::print("{}: no finding{} (driver {})\n", change.port.dev,
                       carried_traffic(change) ? "" : ", but also no traffic to judge the path by",
                       change.port.driver);
    }
}

} // namespace

void run_doctor(Words &words, bool json)
{
    const Sampling sampling = take_sampling(words, false);
    const std::vector<Finding> missing = diagnose_host(sampling.device);

    DoctorReport report(json);
    for (const Finding &finding : missing)
        report.add(finding, sampling.device);
    if (missing.empty())
        watch_ports(sampling, report, json);
    report.finish();
}

} // namespace rxeflow
