# The peers link the OpenCL library; Clinch does not.
find_package(OpenCL REQUIRED)
find_path(CLINCH_BOOST_HEADERS boost/compute.hpp REQUIRED)

function(clinch_add_benchmark name)
  add_executable(${name} ${ARGN})
  clinch_own_target(${name})
  target_include_directories(${name} SYSTEM PRIVATE ${CLINCH_BOOST_HEADERS})
  target_link_libraries(${name} PRIVATE clinch::clinch OpenCL::OpenCL)
endfunction()

clinch_add_benchmark(bench_warm warm.cpp)
clinch_add_benchmark(bench_cold cold.cpp)
clinch_add_benchmark(bench_patterns patterns.cpp)
clinch_add_benchmark(bench_kernels kernels.cpp)
include(algorithms.cmake)
