#include "tune/watches.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {

Constants NumberWatch::see(const Constants& numbers) {
    constexpr unsigned most_changes = 40;
    Constants steady;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        if (i == numbers_.size())
            numbers_.push_back({numbers[i].bits});
        Number& number = numbers_[i];
        if (number.bits != numbers[i].bits)
            number = {numbers[i].bits, std::min(number.changes + 1, most_changes)};
        if (++number.looks >= std::uint64_t{16} << number.changes || number.changes == 0)
            steady.push_back(numbers[i]);
    }
    return steady;
}

void TimeWatch::add(double time) {
    constexpr std::size_t length = 128;
    if (times_.size() == length)
        times_.pop_front();
    times_.push_back(std::max(time, 1e-9));
}

void TimeWatch::scale(double factor) {
    for (double& time : times_)
        time *= factor;
}

TimeWatch::Sums TimeWatch::sums() const {
    const auto left_out = times_.size() > 2 ? std::ranges::max_element(times_) : times_.end();
    Sums all;
    for (auto at = times_.begin(); at != times_.end(); ++at)
        if (at != left_out)
            all = {all.count + 1, all.times + *at, all.squares + (*at * *at)};
    return all;
}

double TimeWatch::mean() const {
    const Sums all = sums();
    return all.count == 0 ? 0 : all.times / all.count;
}

double TimeWatch::typical() const {
    const Sums all = sums();
    return all.count == 0 ? 0 : all.squares / all.times;
}

} // namespace clinch::inline v1::detail
