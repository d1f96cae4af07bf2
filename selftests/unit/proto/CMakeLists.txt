# SPDX-License-Identifier: GPL-2.0
add_executable(proto_test packet_test.cpp wire_test.cpp ../recovery/ends.cpp)
target_link_libraries(proto_test PRIVATE pure GTest::gtest_main)
gtest_discover_tests(proto_test)
