# SPDX-License-Identifier: GPL-2.0
cmake_minimum_required(VERSION 3.22)
project(simulate C CXX)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
get_filename_component(root ${PROJECT_SOURCE_DIR}/../.. ABSOLUTE)
add_compile_options(-O2 -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers -Werror)

find_package(fmt REQUIRED)
find_package(ZLIB REQUIRED)

# The module's pure sources, unchanged, and what the unit tests and rxeflow-perf put around them.
file(GLOB pure CONFIGURE_DEPENDS ${root}/drivers/rxe_flow/cc/*.c ${root}/drivers/rxe_flow/recovery/*.c)
add_library(shipped STATIC ${pure} ${root}/selftests/unit/cc/flow.cpp
  ${root}/userspace/perf/traffic/arrivals.cpp ${root}/userspace/common/units.cpp)
target_include_directories(shipped PUBLIC ${root}/selftests/unit/shim ${root}/selftests/unit/cc
  ${root}/drivers ${root}/userspace)
target_link_libraries(shipped PUBLIC fmt::fmt ZLIB::ZLIB)

add_executable(simulate main.cpp network.cpp rxeflow.cpp tcp.cpp)
set_target_properties(simulate PROPERTIES UNITY_BUILD ON)
target_link_libraries(simulate PRIVATE shipped ns3-core ns3-internet ns3-network
  ns3-point-to-point ns3-traffic-control)
