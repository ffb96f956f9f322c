find_package(benchmark REQUIRED)

clinch_add_benchmark(bench_algorithms algorithms.cpp derived.cpp)
target_link_libraries(bench_algorithms PRIVATE benchmark::benchmark)
clinch_add_benchmark(bench_expressions expressions.cpp)
