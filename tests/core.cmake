file(GLOB core_sources CONFIGURE_DEPENDS *_test.cpp driver/*_test.cpp device/*_test.cpp
     queue/*_test.cpp memory/*_test.cpp compile/*_test.cpp launch/*_test.cpp)
clinch_add_tests(core ${core_sources})
if(NOT CMAKE_CROSSCOMPILING)
  find_program(CLINCH_ORACLE_CLANG NAMES clang-19 clang)
endif()
target_compile_definitions(core_tests PRIVATE OPENCL_HEADERS="${CLINCH_OPENCL_HEADERS}"
                           ORACLE_CLANG="$<$<BOOL:${CLINCH_ORACLE_CLANG}>:${CLINCH_ORACLE_CLANG}>")
clinch_embed_kernels(core_tests NAME test_kernels
                     compile/kernels/embedded.cl compile/kernels/computed.cl
                     INCLUDE_DIRS compile/kernels/common)
