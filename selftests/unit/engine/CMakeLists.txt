# SPDX-License-Identifier: GPL-2.0
add_executable(engine_test packet_test.cpp wqe_test.cpp requester_test.cpp responder_test.cpp
  connection_test.cpp connection.cpp qp.cpp)
target_link_libraries(engine_test PRIVATE pure GTest::gtest_main)
gtest_discover_tests(engine_test)
