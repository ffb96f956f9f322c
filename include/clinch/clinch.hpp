// All of Clinch but the algorithms, which are in <clinch/algorithm.hpp>.
#pragma once

#include <clinch/compile/cache.hpp>
#include <clinch/device/report.hpp>
#include <clinch/driver/api.hpp>
#include <clinch/engine.hpp>
#include <clinch/memory/foreign.hpp>
#include <clinch/queue/profile.hpp>
