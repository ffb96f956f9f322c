// Finds a low point of a grid with few looks at it, by Bayesian optimisation.
//
// A Gaussian process is fitted to the times so far: two points are taken to be alike by a factor
// for each axis, which falls with their distance along it. The next points are those with the
// greatest expected improvement. It is seeded, so the same times lead to the same points.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <vector>

namespace clinch::inline v1::detail {

class Search {
public:
    // A point's digits, in the mixed radix of the axes' lengths with the last axis lowest, are its
    // places along them.
    using Point = std::uint32_t;

    // `allowed` is sorted and not empty.
    Search(std::vector<std::size_t> lengths, std::vector<Point> allowed)
        : lengths_(std::move(lengths)), allowed_(std::move(allowed)) {}

    // Up to `count` points that have not been proposed before. The first of all is the least.
    std::vector<Point> propose(std::size_t count);
    // With no time if the point is of no use.
    void report(Point point, std::optional<double> time) { times_[point] = time; }
    // The fastest, first.
    std::vector<Point> best(std::size_t count) const;

private:
    std::vector<Point> candidates();

    std::vector<std::size_t> lengths_;
    std::vector<Point> allowed_;
    std::map<Point, std::optional<double>> times_; // of all that were proposed
    std::minstd_rand random_;
};

std::vector<std::size_t> places_of(Search::Point point, const std::vector<std::size_t>& lengths);

} // namespace clinch::inline v1::detail
