# SPDX-License-Identifier: GPL-2.0
cmake_minimum_required(VERSION 3.22)
# libFuzzer comes with clang.
set(CMAKE_C_COMPILER clang)
set(CMAKE_CXX_COMPILER clang++)
project(rxeflow_fuzz C CXX)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
get_filename_component(RXEFLOW_ROOT ${PROJECT_SOURCE_DIR}/../.. ABSOLUTE)

add_compile_options(-g1 -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
  -Werror -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
# Coverage that depends on where things are mapped would make each run of one seed differ.
add_compile_options(-fno-pie -fno-sanitize-coverage=stack-depth)
add_link_options(-no-pie -fsanitize=fuzzer,address,undefined)

find_package(PkgConfig REQUIRED)
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(LIBNL REQUIRED IMPORTED_TARGET libnl-3.0)

# The modules' pure sources, unchanged, over the unit tests' shim.
file(GLOB pure_sources CONFIGURE_DEPENDS
  ${RXEFLOW_ROOT}/drivers/common/*.c
  ${RXEFLOW_ROOT}/drivers/rxe_engine/transport/*.c
  ${RXEFLOW_ROOT}/drivers/rxe_flow/cc/*.c
  ${RXEFLOW_ROOT}/drivers/rxe_flow/proto/*.c
  ${RXEFLOW_ROOT}/drivers/rxe_flow/recovery/*.c
  ${RXEFLOW_ROOT}/drivers/rxe_flow/stock/requester.c)
add_library(pure STATIC ${pure_sources} ${RXEFLOW_ROOT}/drivers/sch_rxeflow/policy.c)
set_target_properties(pure PROPERTIES UNITY_BUILD OFF)
target_compile_options(pure PRIVATE -O1)
target_include_directories(pure PUBLIC ../unit/shim ${RXEFLOW_ROOT}/drivers)
target_link_libraries(pure PUBLIC ZLIB::ZLIB)

# Two programs, since every run pays for all the code in its program.
add_executable(fuzz-drivers main.cpp congestion.cpp engine.cpp headers.cpp meter.cpp pause.cpp
  receiver.cpp requester.cpp sender.cpp switch_policy.cpp ../unit/recovery/ends.cpp
  ../unit/stock/local_qp.cpp ../unit/stock/loop.cpp ../unit/stock/peer_qp.cpp
  ../unit/engine/connection.cpp ../unit/engine/qp.cpp)
# The product's branches should guide the search, and not those of the checks.
target_compile_options(fuzz-drivers PRIVATE -O1 -fno-sanitize=fuzzer-no-link)
target_include_directories(fuzz-drivers PRIVATE ../unit)
target_link_libraries(fuzz-drivers PRIVATE pure)

# Unoptimised: optimising instrumented templates takes longer than the short runs do.
set(tool_sources common/units.cpp rxeflow/codecs.cpp rxeflow/error.cpp rxeflow/field.cpp
  rxeflow/netlink.cpp rxeflow/record.cpp rxeflow/schema.cpp rxeflow/settings_file.cpp
  rxeflow/switch_fields.cpp rxeflow/words.cpp)
set(perf_sources perf/net/hosts.cpp perf/net/protocol.cpp perf/stats/histogram.cpp
  perf/traffic/layout.cpp perf/traffic/spec.cpp)
foreach(library tool perf)
  list(TRANSFORM ${library}_sources PREPEND ${RXEFLOW_ROOT}/userspace/)
  add_library(${library} STATIC ${${library}_sources})
  target_include_directories(${library} PUBLIC ${RXEFLOW_ROOT}/userspace ${RXEFLOW_ROOT}/drivers)
  target_link_libraries(${library} PUBLIC fmt::fmt nlohmann_json::nlohmann_json PkgConfig::LIBNL)
endforeach()

add_executable(fuzz-programs main.cpp perf.cpp tool.cpp)
target_link_libraries(fuzz-programs PRIVATE perf tool)
