find_package(benchmark REQUIRED)
find_package(Boost REQUIRED)
find_package(OpenCL REQUIRED)

add_executable(bench_algorithms ${CMAKE_CURRENT_LIST_DIR}/algorithms.cpp)
clinch_own_target(bench_algorithms)
target_link_libraries(bench_algorithms PRIVATE clinch::clinch benchmark::benchmark Boost::boost
                      OpenCL::OpenCL)
