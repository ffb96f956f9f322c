clinch_add_tests(algorithm algorithm_test.cpp)

# The kernels for GPUs, on whatever device there is. Only the tests that cover them in few builds.
add_test(NAME algorithm.groups COMMAND algorithm_tests --gtest_filter=Core.*)
set_tests_properties(algorithm.groups PROPERTIES
  LABELS algorithm TIMEOUT 300 ENVIRONMENT CLINCH_ALGORITHMS=groups)
