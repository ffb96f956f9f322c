clinch_add_tests(algorithm algorithm_test.cpp fold_test.cpp)
target_include_directories(algorithm_tests PRIVATE ${PROJECT_SOURCE_DIR}/src) # for shapes.hpp

# The kernels for GPUs, on whatever device there is. Only the tests that cover them in few builds.
add_test(NAME algorithm.groups COMMAND algorithm_tests --gtest_filter=Core*)
set_tests_properties(algorithm.groups PROPERTIES
  LABELS algorithm TIMEOUT 300 ENVIRONMENT CLINCH_ALGORITHMS=groups)

function(scan_must_not_compile from to)
  add_test(NAME DoesNotCompile.Scan.${from}.${to}
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -DFROM=${from} -DTO=${to}
            -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_BINARY_DIR}/include -I${CLINCH_OPENCL_HEADERS}
            ${CMAKE_CURRENT_SOURCE_DIR}/refused_scan.cpp)
  set_tests_properties(DoesNotCompile.Scan.${from}.${to} PROPERTIES
    LABELS algorithm PASS_REGULAR_EXPRESSION "must hold every value of its input type")
endfunction()
if(NOT MSVC)
  scan_must_not_compile(cl_int float)
  scan_must_not_compile(cl_int cl_ulong)
  scan_must_not_compile(float cl_long)
endif()
