// What the manual's snippets may use without including it.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

#include <clinch/clinch.hpp>
#if __has_include(<clinch/algorithm.hpp>)
#include <clinch/algorithm.hpp>
#endif

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <iostream>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <vector>
