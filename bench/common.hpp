#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include <clinch/clinch.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace bench {

inline constexpr const char* source = R"(
kernel void saxpy(global float* y, global const float* x, float a, float b) {
    size_t i = get_global_id(0);
    y[i] = a * x[i] + b;
}
kernel void set(global float* y, float a) { y[get_global_id(0)] = a; }
kernel void transpose(global float* out, global const float* in, uint n) {
    size_t x = get_global_id(0), y = get_global_id(1);
    out[x * n + y] = in[y * n + x];
})";

template <class Work>
double seconds(Work&& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
}

inline void expect(bool right, std::string_view what) {
    if (!right)
        throw std::runtime_error(fmt::format("wrong result: {}", what));
}

inline std::vector<float> ramp(std::size_t count) {
    std::vector<float> values(count);
    for (std::size_t i = 0; i < count; ++i)
        values[i] = static_cast<float>(i % 65521);
    return values;
}

} // namespace bench
