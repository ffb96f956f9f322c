add_library(header_order OBJECT header_order.cpp)
clinch_own_target(header_order)
target_link_libraries(header_order PRIVATE clinch::clinch)

# A statement that must not compile, and words of the message that it must give.
function(must_not_compile name statement message)
  add_test(NAME DoesNotCompile.${name}
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++23 -fsyntax-only "-DREFUSED=${statement}"
            -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_BINARY_DIR}/include -I${CLINCH_OPENCL_HEADERS}
            ${CMAKE_CURRENT_SOURCE_DIR}/header_order.cpp)
  set_tests_properties(DoesNotCompile.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${message}")
endfunction()
if(NOT MSVC)
  must_not_compile(Bool "kernel(1, true)" "bool has no fixed size")
  must_not_compile(HostPointer "kernel(1, &engine)" "host pointer means nothing")
  must_not_compile(Vector "kernel(1, std::vector<int>())" "plain data only")
  must_not_compile(EngineFromZero "clinch::Engine zero(0)" "deleted")
  must_not_compile(OwnCopy "kernel(1, OwnCopy())" "cannot be copied byte by byte")
  must_not_compile(OwnCopyInBuffer "engine.buffer<OwnCopy>(1)" "cannot be copied byte by byte")
  must_not_compile(LentTemporary "clinch::lend(std::vector<int>())" "must outlive")
  must_not_compile(Keyword "} CLINCH_STRUCT(Scopes, inner, local) void rest() {"
                   "member 'local' is named like a keyword")
  must_not_compile(Span "kernel(1, std::span<int>())" "host pointer means nothing")
endif()

find_library(CLINCH_OPENCL_LIBRARY OpenCL)
find_path(CLINCH_OPENCL_HPP CL/opencl.hpp)
if(NOT CLINCH_OPENCL_LIBRARY OR NOT CLINCH_OPENCL_HPP OR CMAKE_CROSSCOMPILING)
  add_test(NAME Interop.NeedsLibOpenCLAndOpenclHpp COMMAND ${CMAKE_COMMAND} -E false)
  set_tests_properties(Interop.NeedsLibOpenCLAndOpenclHpp PROPERTIES SKIP_RETURN_CODE 1)
  return()
endif()
clinch_add_tests(interop interop_test.cpp)
target_link_libraries(interop_tests PRIVATE ${CLINCH_OPENCL_LIBRARY})
find_library(CLINCH_CLBLAST_LIBRARY clblast)
if(CLINCH_CLBLAST_LIBRARY)
  target_link_libraries(interop_tests PRIVATE ${CLINCH_CLBLAST_LIBRARY})
  target_compile_definitions(interop_tests PRIVATE HAVE_CLBLAST)
endif()
