#include "tune/search.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <set>

namespace clinch::inline v1::detail {
namespace {

using Places = std::vector<std::size_t>;

constexpr std::size_t random_starts = 12;
constexpr std::size_t most_candidates = 2000, most_observations = 256;
// Chosen on exhaustive timings of the matmul example, on an H200 and on Intel's CPU runtime.
constexpr double distance_of_any_change = 0.1, distance_of_whole_axis = 0.5, noise = 0.01;

// What a Gaussian process of variance 1 believes of some points. Each observation extends the
// Cholesky factor by a column, which is all that is kept of it.
class Belief {
public:
    Belief(const std::vector<Search::Point>& points, const Places& lengths)
        : lengths_(lengths), means_(points.size()), variances_(points.size(), 1),
          factors_(points.size()) {
        for (const Search::Point point : points)
            places_.push_back(places_of(point, lengths));
    }

    void observe(std::size_t at, double value) {
        const double spread = std::sqrt(variances_[at] + noise);
        const double surprise = (value - means_[at]) / spread;
        const std::vector<double> own = factors_[at];
        for (std::size_t i = 0; i < places_.size(); ++i) {
            const double explained =
                std::inner_product(own.begin(), own.end(), factors_[i].begin(), 0.0);
            const double factor = (likeness(places_[at], places_[i]) - explained) / spread;
            factors_[i].push_back(factor);
            means_[i] += factor * surprise;
            variances_[i] = std::max(variances_[i] - (factor * factor), 1e-9);
        }
    }

    double mean(std::size_t at) const { return means_[at]; }

    double expected_improvement(std::size_t at, double best) const {
        const double spread = std::sqrt(variances_[at]), z = (best - means_[at]) / spread;
        const double below = std::erfc(-z / std::numbers::sqrt2) / 2;
        const double density =
            std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
        return spread * ((z * below) + density);
    }

private:
    double likeness(const Places& a, const Places& b) const {
        double distance = 0;
        for (std::size_t axis = 0; axis < a.size(); ++axis)
            if (const auto [low, high] = std::minmax(a[axis], b[axis]); low != high)
                distance += distance_of_any_change +
                            (distance_of_whole_axis * static_cast<double>(high - low) /
                             static_cast<double>(lengths_[axis] - 1));
        return std::exp(-distance);
    }

    Places lengths_;
    std::vector<Places> places_;
    std::vector<double> means_, variances_;
    std::vector<std::vector<double>> factors_;
};

// Speeds rather than times, so that how slow the slow ones are matters little; as negative numbers
// of mean 0 and variance 1.
std::vector<double> scores_of(const std::vector<std::optional<double>>& times) {
    std::vector<double> scores(times.size());
    std::ranges::transform(times, scores.begin(),
                           [](auto time) { return time ? -1 / std::max(*time, 1.0) : 0; });
    const auto count = static_cast<double>(scores.size());
    const double mean = std::reduce(scores.begin(), scores.end()) / count;
    for (double& score : scores)
        score -= mean;
    const double spread =
        std::sqrt(std::inner_product(scores.begin(), scores.end(), scores.begin(), 0.0) / count);
    for (double& score : scores)
        score = spread > 0 ? score / spread : 0;
    return scores;
}

} // namespace

std::vector<std::size_t> places_of(Search::Point point, const std::vector<std::size_t>& lengths) {
    Places places(lengths.size());
    std::size_t rest = point;
    for (std::size_t axis = lengths.size(); axis != 0; rest /= lengths[axis]) {
        --axis;
        places[axis] = rest % lengths[axis];
    }
    return places;
}

std::vector<Search::Point> Search::best(std::size_t count) const {
    std::vector<Point> timed;
    for (const auto& [point, time] : times_)
        if (time)
            timed.push_back(point);
    std::ranges::sort(timed, {}, [&](Point point) { return std::pair(*times_.at(point), point); });
    timed.resize(std::min(count, timed.size()));
    return timed;
}

// Of the points not yet proposed, in random order: all, or some and the neighbours of the best.
std::vector<Search::Point> Search::candidates() {
    std::set<Point> some;
    if (allowed_.size() <= most_candidates + times_.size())
        some.insert(allowed_.begin(), allowed_.end());
    while (some.size() < std::min(most_candidates + times_.size(), allowed_.size()))
        some.insert(allowed_[random_() % allowed_.size()]);
    for (const Point point : best(3)) {
        const Places places = places_of(point, lengths_);
        std::size_t weight = 1;
        for (std::size_t axis = lengths_.size(); axis != 0; weight *= lengths_[axis]) {
            constexpr std::size_t reach = 8;
            const std::size_t own = places[--axis];
            for (std::size_t place = own - std::min(own, reach);
                 place < std::min(lengths_[axis], own + reach); ++place)
                if (const auto other =
                        static_cast<Point>(point - (own * weight) + (place * weight));
                    std::ranges::binary_search(allowed_, other))
                    some.insert(other);
        }
    }
    std::vector<Point> open;
    std::ranges::remove_copy_if(some, std::back_inserter(open),
                                [&](Point point) { return times_.contains(point); });
    std::ranges::shuffle(open, random_);
    return open;
}

std::vector<Search::Point> Search::propose(std::size_t count) {
    std::vector<Point> points = candidates();
    const std::size_t open = points.size();
    count = std::min(count, open);
    std::vector<Point> chosen;
    if (times_.empty()) {
        chosen = {allowed_.front()};
    } else if (times_.size() < random_starts || best(1).empty()) {
        chosen.assign(points.begin(), points.begin() + static_cast<std::ptrdiff_t>(count));
    } else {
        std::vector<Point> known = best(most_observations);
        for (const auto& [point, time] : times_)
            if (!time && known.size() < most_observations)
                known.push_back(point);
        std::vector<std::optional<double>> times;
        for (const Point point : known) {
            points.push_back(point);
            times.push_back(times_.at(point));
        }
        const std::vector<double> scores = scores_of(times);
        Belief belief(points, lengths_);
        for (std::size_t i = 0; i < scores.size(); ++i)
            belief.observe(open + i, scores[i]);
        // Each choice is taken to turn out as expected, so that the next one looks elsewhere.
        std::vector<std::size_t> left(open);
        std::iota(left.begin(), left.end(), 0);
        while (chosen.size() < count) {
            const auto next = std::ranges::max_element(left, {}, [&](std::size_t at) {
                return belief.expected_improvement(at, scores.front());
            });
            belief.observe(*next, belief.mean(*next));
            chosen.push_back(points[*next]);
            left.erase(next);
        }
    }
    for (const Point point : chosen)
        times_[point] = std::nullopt;
    return chosen;
}

} // namespace clinch::inline v1::detail
