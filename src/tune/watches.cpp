#include "tune/watches.hpp"

#include <algorithm>
#include <cmath>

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
    if (is_full())
        times_.pop_front();
    times_.push_back(std::max(time, 1e-9));
}

double TimeWatch::sum_of_powers(int power) const {
    const auto left_out = times_.size() > 2 ? std::ranges::max_element(times_) : times_.end();
    double sum = 0;
    for (auto at = times_.begin(); at != times_.end(); ++at)
        sum += at != left_out ? std::pow(*at, power) : 0;
    return sum;
}

double TimeWatch::mean() const { return times_.empty() ? 0 : sum_of_powers(1) / sum_of_powers(0); }

double TimeWatch::typical() const {
    return times_.empty() ? 0 : sum_of_powers(2) / sum_of_powers(1);
}

} // namespace clinch::inline v1::detail
