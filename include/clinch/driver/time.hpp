// Durations and clocks. The whole of libstdc++'s <chrono> brings <format> along, which would add a
// quarter to the compile time of a small program.
#pragma once

#if __has_include(<bits/chrono.h>)
#include <version>
#endif
#if defined(__GLIBCXX__) && __has_include(<bits/chrono.h>)
#include <bits/chrono.h>
#else
#include <chrono>
#endif
