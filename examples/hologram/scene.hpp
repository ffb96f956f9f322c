// What is recorded, and on what. Lengths are in wavelengths, and phases in turns.
#pragma once

#include <clinch/clinch.hpp>

struct Point {
    cl_float3 position;
    float amplitude, phase;
};
CLINCH_STRUCT(Point, position, amplitude, phase)

inline constexpr double millimetre = 1e-3 / 532e-9; // of green light
inline constexpr double pitch = 0.008 * millimetre; // of the pixels

struct Picture {
    std::size_t width, height;
    std::vector<double> pixels;
};
