# SPDX-License-Identifier: GPL-2.0
pkg_check_modules(ibverbs REQUIRED IMPORTED_TARGET libibverbs)
find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)

# A folder includes only from those above it. The first two need no device and no network.
add_executable(rxeflow-perf
  # What is sent and when, where it lies in memory, and whether what came is right.
  traffic/arrivals.cpp traffic/flow.cpp traffic/layout.cpp traffic/pattern.cpp
  traffic/reduction.cpp traffic/spec.cpp
  # Goodput and latency.
  stats/histogram.cpp stats/meter.cpp
  # Addresses, and the TCP side channel with its messages.
  net/address.cpp net/channel.cpp net/descriptor.cpp net/hosts.cpp net/protocol.cpp
  # The RDMA device and its QPs.
  verbs/device.cpp verbs/endpoint.cpp verbs/queue_pair.cpp
  # Connections to peers, and what drives their traffic.
  session/network.cpp session/peers.cpp session/probe.cpp session/ring.cpp session/session.cpp
  session/stream.cpp
  # Results, in each format.
  report/json.cpp report/prometheus.cpp report/report.cpp report/text.cpp
  # The subcommands and their options.
  commands/allreduce.cpp commands/client.cpp commands/mesh.cpp commands/options.cpp
  commands/reconnect.cpp commands/server.cpp commands/workload.cpp
  main.cpp)
# Designated initializers leave the other members at their defaults on purpose.
target_compile_options(rxeflow-perf PRIVATE -Wno-missing-field-initializers)
target_link_libraries(rxeflow-perf PRIVATE
  rxeflow_common CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::ibverbs Threads::Threads)
install(TARGETS rxeflow-perf)
