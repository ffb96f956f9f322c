// What the tuner notices in the launches that it looks at.
#pragma once

#include "tune/variant.hpp"

#include <deque>

namespace clinch::inline v1::detail {

// Tells which integers keep their values. One that has changed must keep its new value the longer,
// the more often it has, so that few builds are wasted on it.
class NumberWatch {
public:
    // Always with the same indices. Returns those that count as steady, with these values.
    Constants see(const Constants& numbers);

private:
    struct Number {
        std::uint64_t bits;
        unsigned changes = 0;
        std::uint64_t looks = 0; // since the last of them
    };
    std::vector<Number> numbers_;
};

// The latest of some times: enough for a few of the launches that are rare and heavy.
class TimeWatch {
public:
    void add(double time);
    void scale(double factor);
    void clear() { times_.clear(); }
    std::size_t size() const { return times_.size(); }
    // These two are 0 while there is none, and leave the longest out as chance if there are others.
    double mean() const;
    // The mean with each weighted by itself: how long the launches are that take most of the time.
    double typical() const;

private:
    struct Sums {
        double count = 0, times = 0, squares = 0;
    };
    Sums sums() const;

    std::deque<double> times_;
};

} // namespace clinch::inline v1::detail
