file(GLOB core_sources CONFIGURE_DEPENDS *_test.cpp driver/*_test.cpp device/*_test.cpp
     queue/*_test.cpp memory/*_test.cpp compile/*_test.cpp launch/*_test.cpp)
clinch_add_tests(core ${core_sources})
target_compile_definitions(core_tests PRIVATE OPENCL_HEADERS="${CLINCH_OPENCL_HEADERS}")
clinch_embed_kernels(core_tests NAME test_kernels
                     compile/kernels/embedded.cl compile/kernels/computed.cl
                     INCLUDE_DIRS compile/kernels/common)
