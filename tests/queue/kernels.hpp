// The kernels of the queues' tests.
#pragma once

#include <clinch/clinch.hpp>

namespace testing_support {

// One of the kernels that the fake knows by name. Only there do `fault` and `stall` do anything.
inline clinch::Kernel known_kernel(const clinch::Engine& engine, const std::string& name) {
    constexpr std::string_view source = R"(
kernel void increment(global int* data) { data[get_global_id(0)] += 1; }
kernel void blend(global int* data, global const int* other, int by) {
    size_t i = get_global_id(0); data[i] = data[i] * 5 + other[i] + by; }
kernel void fault(global int* data) {}
kernel void stall(global int* data) {}
)";
    return engine.build(source).kernel(name);
}

} // namespace testing_support
