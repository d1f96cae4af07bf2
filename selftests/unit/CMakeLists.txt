# SPDX-License-Identifier: GPL-2.0
cmake_minimum_required(VERSION 3.22)
project(rxeflow_unit C CXX)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# One C++ unit for each program: parsing the libraries' headers is most of the work, for the
# compiler and for clang-tidy.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
get_filename_component(RXEFLOW_ROOT ${PROJECT_SOURCE_DIR}/../.. ABSOLUTE)

add_compile_options(-O1 -g1 -Wall -Wextra -Wno-unused-parameter
  -Wno-missing-field-initializers -Werror
  -fsanitize=address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=address,undefined)

find_package(GTest REQUIRED)
find_package(ZLIB REQUIRED)
include(GoogleTest)
enable_testing()

# The modules' pure sources, unchanged. The shim's pure.h must be found first.
file(GLOB pure_sources CONFIGURE_DEPENDS
  ${RXEFLOW_ROOT}/drivers/common/*.c
  ${RXEFLOW_ROOT}/drivers/rxe_engine/transport/*.c
  ${RXEFLOW_ROOT}/drivers/rxe_flow/cc/*.c
  ${RXEFLOW_ROOT}/drivers/rxe_flow/proto/*.c
  ${RXEFLOW_ROOT}/drivers/rxe_flow/recovery/*.c
  ${RXEFLOW_ROOT}/drivers/rxe_flow/stock/requester.c)
add_library(pure STATIC ${pure_sources})
set_target_properties(pure PROPERTIES UNITY_BUILD OFF)
target_include_directories(pure PUBLIC shim ${RXEFLOW_ROOT}/drivers)
target_link_libraries(pure PUBLIC ZLIB::ZLIB)

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(directory ${suite} DIRECTORY)
  add_subdirectory(${directory})
endforeach()
