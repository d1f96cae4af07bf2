# SPDX-License-Identifier: GPL-2.0
add_executable(recovery_test
  repair_test.cpp timing_test.cpp property_test.cpp paths_test.cpp
  admission_test.cpp plpmtu_test.cpp ends.cpp)
target_link_libraries(recovery_test PRIVATE pure GTest::gtest_main)
gtest_discover_tests(recovery_test)
