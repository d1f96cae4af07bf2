# SPDX-License-Identifier: GPL-2.0
add_executable(stock_test requester_test.cpp responder_test.cpp loop_test.cpp
  local_qp.cpp peer_qp.cpp loop.cpp)
target_link_libraries(stock_test PRIVATE pure GTest::gtest_main)
gtest_discover_tests(stock_test)
