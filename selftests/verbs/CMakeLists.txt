# SPDX-License-Identifier: GPL-2.0
cmake_minimum_required(VERSION 3.22)
project(rxeflow_verbs CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

add_compile_options(-O1 -Wall -Wextra -Wshadow -Wno-missing-field-initializers -Werror)

find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(GTest REQUIRED)
pkg_check_modules(IBVERBS REQUIRED IMPORTED_TARGET libibverbs)

add_executable(rxeflow-verbs
  draw.cpp host.cpp main.cpp memory.cpp model.cpp queue_pair.cpp router.cpp runner.cpp
  statement.cpp)
target_link_libraries(rxeflow-verbs PRIVATE fmt::fmt PkgConfig::IBVERBS)

add_executable(rxeflow-rules access_rules.cpp fixture.cpp host.cpp queue_rules.cpp)
target_link_libraries(rxeflow-rules PRIVATE fmt::fmt PkgConfig::IBVERBS GTest::gtest_main)
