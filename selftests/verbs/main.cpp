// SPDX-License-Identifier: GPL-2.0
// rxeflow-verbs: runs scripts of verbs calls between two hosts of this machine, and draws them.
#include <iostream>
#include <sstream>

#include "draw.hpp"
#include "failure.hpp"
#include "runner.hpp"

namespace {

constexpr const char *usage = R"(usage: rxeflow-verbs draw SEED
       rxeflow-verbs run ADDRESS_A ADDRESS_B ROUTER_NETNS PORT_A PORT_B <SCRIPT

"run" checks every byte and completion. Its last line starts with right, wrong, failed (an error
that the script does not allow), hung, or broken (nothing was judged).

Statements end at a newline or a semicolon, and # starts a comment. QPS are names such as a0, b0
and a1-9, where the letter is the host. Sizes take k and m, and times us, ms and s.

  connect QPS QPS      in pairs, creating those that do not exist; takes timeout=14 retry=7
                       rnr-retry=7 rnr-timer=12 reads=16 mtu=1024 psn=0 peer-psn=PSN depth=127
  error|reset|destroy QPS
  write|write-imm|send|send-imm|read QPS SIZE
  fetch-add|compare-swap QPS
                       these take count=1, shuffled (the order of the QPs), fence, unsignaled,
                       late (no receive is posted), chained (the source is the last request's
                       target), mismatch (the comparison fails) and bad-key
  receive QPS          post the receives that are late
  allow QPS ERROR...   retry-exceeded, rnr-exceeded, remote-access or stall may happen
  expect QPS ERROR     it must have happened by the end of the next wait
  wait [QPS]           until their work has completed
  patience TIME        a wait has hung after this long without a completion or new data (5s)
  midway QPS           until the oldest request's data begins to arrive; it must not have ended
  pending QPS          they must have work outstanding
  query QPS            ibv_query_qp must give what was set
  dark|light [from-a|from-b]
                       the router drops or forwards IPv4
  drain [empty]        until what the router holds now has left, or until it holds nothing
  reserve LARGEST A B  register memory now, for that message size and each host's targets
  sleep TIME
  mark, sync           sync prints "ok" and the microseconds since the mark
  end                  as the end of the input
)";

constexpr const char *verdict_names[] = {"wrong", "failed", "hung", "broken"};

void run_statements(Runner &runner)
{
    unsigned number = 0;

    for (std::string line; std::getline(std::cin, line);) {
        std::istringstream statements(line.substr(0, line.find('#')));

        number++;
        for (std::string text; std::getline(statements >> std::ws, text, ';');) {
            try {
                Statement statement(text);
                if (statement.verb == "end")
                    return;
                if (!statement.verb.empty())
                    runner.run(statement);
            } catch (const Failure &failure) {
                throw Failure(failure.verdict, "{}; in line {}, '{}'", failure.what(), number,
                              text);
            }
        }
    }
}

// Wrong data is the graver finding, so it is looked for after an error or a hang as well.
void look_for_wrong_data(Runner &runner, const Failure &first)
{
    if (first.verdict != Verdict::failed && first.verdict != Verdict::hung)
        return;
    try {
        runner.finish();
    } catch (const Failure &second) {
        if (second.verdict == Verdict::wrong)
            throw Failure(Verdict::wrong, "{}; after: {}", second.what(), first.what());
    }
}

void run_script(const std::vector<std::string> &words)
{
    const Router router(words[3], {words[4], words[5]});
    Runner runner(words[1], words[2], router);

    try {
        run_statements(runner);
    } catch (const Failure &failure) {
        look_for_wrong_data(runner, failure);
        throw;
    }
    fmt::print("right: {}\n", runner.finish());
}

} // namespace

int main(int argc, char **argv)
{
    try {
        const std::vector<std::string> words(argv + 1, argv + argc);

        std::ios::sync_with_stdio(false);
        if (words.size() == 2 && words[0] == "draw") {
            std::fputs(draw_script(parse_number(words[1])).c_str(), stdout);
        } else if (words.size() == 6 && words[0] == "run") {
            run_script(words);
        } else {
            const bool asked = words.size() == 1 && words[0] == "help";
            std::fputs(usage, asked ? stdout : stderr);
            return asked ? 0 : 2;
        }
        return 0;
    } catch (const Failure &failure) {
        std::printf("%s: %s\n", verdict_names[static_cast<int>(failure.verdict)], failure.what());
    } catch (const std::exception &error) {
        std::printf("broken: %s\n", error.what());
    }
    return 1;
}
