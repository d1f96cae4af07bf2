# SPDX-License-Identifier: GPL-2.0
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

set(sources net/protocol.cpp stats/histogram.cpp stats/meter.cpp traffic/arrivals.cpp
  traffic/flow.cpp traffic/layout.cpp traffic/pattern.cpp traffic/reduction.cpp traffic/spec.cpp
  ../common/units.cpp)
list(TRANSFORM sources PREPEND ${RXEFLOW_ROOT}/userspace/perf/)

add_executable(perf_test flow_test.cpp protocol_test.cpp statistics_test.cpp ${sources})
target_include_directories(perf_test PRIVATE ${RXEFLOW_ROOT}/userspace)
# Optimising instrumented templates takes far longer than these tests run.
target_compile_options(perf_test PRIVATE -O0)
target_link_libraries(perf_test PRIVATE GTest::gtest_main fmt::fmt nlohmann_json::nlohmann_json)
gtest_discover_tests(perf_test)
