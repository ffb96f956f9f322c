find_package(benchmark REQUIRED)

clinch_add_benchmark(bench_algorithms algorithms.cpp)
target_link_libraries(bench_algorithms PRIVATE benchmark::benchmark)
