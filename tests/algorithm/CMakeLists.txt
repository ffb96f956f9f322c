clinch_add_tests(algorithm algorithm_test.cpp derived_test.cpp expression_test.cpp fold_test.cpp
                 tree_test.cpp)
target_include_directories(algorithm_tests PRIVATE ${PROJECT_SOURCE_DIR}/src) # for shapes.hpp

# The kernels for GPUs, on whatever device there is. Only the tests that cover them in few builds.
add_test(NAME algorithm.groups COMMAND algorithm_tests --gtest_filter=Core*)
set_tests_properties(algorithm.groups PROPERTIES
  LABELS algorithm TIMEOUT 300 ENVIRONMENT CLINCH_ALGORITHMS=groups)

# Misuse is one error, which says what to do.
function(must_not_compile name statement message)
  add_test(NAME DoesNotCompile.Algorithms.${name}
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++23 -fsyntax-only "-DSTATEMENT=${statement}"
            -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_BINARY_DIR}/include -I${CLINCH_OPENCL_HEADERS}
            ${CMAKE_CURRENT_SOURCE_DIR}/refused.cpp)
  set_tests_properties(DoesNotCompile.Algorithms.${name} PROPERTIES
    LABELS algorithm PASS_REGULAR_EXPRESSION "${message}" FAIL_REGULAR_EXPRESSION "error: .*error: ")
endfunction()
if(NOT MSVC)
  must_not_compile(ScanIntsToFloats "inclusive_scan(ints, floats)" "must hold every value")
  must_not_compile(ScanIntsToUnsigned "inclusive_scan(ints, ulongs)" "must hold every value")
  must_not_compile(ScanFloatsToLongs "inclusive_scan(floats, ulongs.as<cl_long>())" "must hold every value")
  must_not_compile(BitsOfFloats "floats & 1" "takes integers")
  must_not_compile(OrderOfComplex "waves < waves" "takes plain numbers")
  must_not_compile(VectorsAndComplex "sum(vectors * waves)" "do not mix")
  must_not_compile(BytesAndWiderNumbers "vectors.as<cl_uchar4>() * ints" "do not mix")
  must_not_compile(ReductionAsOperand "floats / sum_of(floats)" "to eval first")
  must_not_compile(HostDataAsOperand "floats + std::vector<float>(3)" "to upload")
  must_not_compile(AssignVectorsToFloats "assign(floats, vectors)" "do not convert")
  must_not_compile(GatherAtFloats "gather(ints, floats)" "positions must be integers")
  must_not_compile(SumOfUndescribed "sum(structs)" "CLINCH_STRUCT")
endif()
