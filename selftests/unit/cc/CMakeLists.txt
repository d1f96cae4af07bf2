# SPDX-License-Identifier: GPL-2.0
add_executable(cc_test
  auto_test.cpp dcqcn_test.cpp notify_test.cpp rcc_share_test.cpp rcc_test.cpp rogue_test.cpp
  controllers_test.cpp fabric.cpp flow.cpp network.cpp)
target_link_libraries(cc_test PRIVATE pure GTest::gtest_main)
gtest_discover_tests(cc_test)
