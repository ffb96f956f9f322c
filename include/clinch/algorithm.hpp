// Lazy array expressions, and the parallel algorithms that read them.
#pragma once

#include <clinch/algorithm/arrange.hpp>
#include <clinch/algorithm/math.hpp>
#include <clinch/algorithm/reduce.hpp>
#include <clinch/algorithm/scan.hpp>
#include <clinch/algorithm/sources.hpp>
