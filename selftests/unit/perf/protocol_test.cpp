// SPDX-License-Identifier: GPL-2.0
#include "perf/net/protocol.hpp"

#include <gtest/gtest.h>

namespace rxeflow::perf {
namespace {

using namespace std::chrono_literals;

std::string body_of(const Message &message)
{
    return encode(message).substr(frame_header_size);
}

// The body of a default Hello, with one piece replaced.
std::string hello_with(const std::string &piece, const std::string &replacement)
{
    std::string body = body_of(Hello{});
    return body.replace(body.find(piece), piece.size(), replacement);
}

TEST(PerfProtocol, AHelloSurvivesTheTrip)
{
    const Hello sent{{.op = Op::mix, .qps = 2, .verify = true, .seed = UINT64_MAX, .stop = 2s},
                     {.gid = {0xfe, 0x80}, .base = 1ULL << 63, .qpns = {17, 18}}};
    EXPECT_EQ(decode_body_size(encode(sent), 4096), body_of(sent).size());

    const auto received = expect<Hello>(decode_body(body_of(sent)));
    EXPECT_EQ(received.spec.op, Op::mix);
    EXPECT_TRUE(received.spec.verify);
    EXPECT_EQ(received.spec.seed, UINT64_MAX);
    EXPECT_EQ(received.spec.stop, 2s);
    EXPECT_EQ(received.contact.gid, sent.contact.gid);
    EXPECT_EQ(received.contact.base, sent.contact.base);
    EXPECT_EQ(received.contact.qpns, sent.contact.qpns);
}

TEST(PerfProtocol, AResultSurvivesTheTrip)
{
    Measurement measured{.bytes = 5, .timeline = {2, 3}};
    measured.latency.add(3ms);
    const Result sent{{}, {{.messages = 4, .fault = {"stalled", "why"}}}, {measured}};

    const auto received = expect<Result>(decode_body(body_of(sent)));
    EXPECT_EQ(received.received.at(0).messages, 4U);
    EXPECT_EQ(received.received.at(0).fault.name, "stalled");
    EXPECT_EQ(received.measured.at(0).timeline, measured.timeline);
    EXPECT_EQ(received.measured.at(0).latency.buckets, measured.latency.buckets);
}

TEST(PerfProtocol, ForeignAndOversizedFramesAreRefusedFromTheHeader)
{
    std::string frame = encode(Stop{});
    EXPECT_THROW(decode_body_size("GET / HTTP/1", 4096), std::runtime_error);
    EXPECT_THROW(decode_body_size(frame, 4), std::runtime_error);
    frame[7] = 2; // the version
    EXPECT_THROW(decode_body_size(frame, 4096), std::runtime_error);
}

TEST(PerfProtocol, MalformedBodiesAreRefused)
{
    const std::string depth = R"("depth":8)";
    for (const std::string &body :
         {std::string(), std::string("[]"), std::string(R"({"type":"dance"})"),
          std::string(100'000, '[') + std::string(100'000, ']'), hello_with(depth + ",", ""),
          hello_with(depth, R"("depth":-1)"), hello_with(depth, R"("depth":1e99)"),
          hello_with(depth, R"("depth":4294967304)"), hello_with(depth, R"("depth":"8")"),
          hello_with(R"("write")", R"("erase")"), hello_with(R"("gid":[0,)", R"("gid":[)")}) {
        EXPECT_THROW(decode_body(body), std::runtime_error) << body.substr(0, 400);
    }
}

TEST(PerfProtocol, UnknownKeysAreLeftForLaterVersions)
{
    const std::string body = hello_with(R"("depth":8)", R"("depth":9,"colour":"red")");
    EXPECT_EQ(expect<Hello>(decode_body(body)).spec.depth, 9U);
}

TEST(PerfProtocol, ThePeersTextCannotDriveATerminal)
{
    EXPECT_EQ(expect<Failure>(decode_body(body_of(Failure{"a\x1b[2J\n"}))).reason, "a?[2J?");
}

TEST(PerfProtocol, AContactMustFitTheRequest)
{
    EXPECT_NO_THROW(validate(Contact{.mtu = 1024, .qpns = {17}}, 1));
    EXPECT_THROW(validate(Contact{.mtu = 1024, .qpns = {17}}, 2), std::runtime_error);
    EXPECT_THROW(validate(Contact{.mtu = 1024, .qpns = {0xffffff}}, 1), std::runtime_error);
    EXPECT_THROW(validate(Contact{.mtu = 0, .qpns = {17}}, 1), std::runtime_error);
}

TEST(PerfSpec, LimitsAndContradictionsAreRefused)
{
    EXPECT_NO_THROW(validate(Spec{.size = max_size, .qps = max_qps, .stall_timeout = 1s}));
    for (Spec spec : {Spec{.size = max_size + 1}, Spec{.depth = 0}, Spec{.qps = max_qps + 1},
                      Spec{.op = Op::read, .transport = Transport::uc},
                      Spec{.op = Op::write, .transport = Transport::ud},
                      Spec{.transport = Transport::uc, .verify = true}, Spec{.ping_pong = true},
                      Spec{.op = Op::read, .srq = true}, Spec{.duration = never}, Spec{.start = 3s},
                      Spec{.start = 2s, .stop = 1s}, Spec{.qps = 1000, .timeline = 1ms},
                      Spec{.qp = {.psn = max_psn + 1}}, Spec{.qp = {.mtu = 1500}}}) {
        spec.stall_timeout = 1s;
        EXPECT_THROW(validate(spec), UsageError);
    }
}

} // namespace
} // namespace rxeflow::perf
