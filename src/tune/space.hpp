// The configurations that a request allows.
#pragma once

#include "tune/search.hpp"

#include <clinch/tune/parameters.hpp>

namespace clinch::inline v1::detail {

class Space {
public:
    // Refuses choices that are malformed or too many, and a constraint that allows nothing.
    Space(const TuneRequest& request, Caller caller);

    Configuration at(Search::Point point) const;

    std::vector<std::size_t> lengths;
    std::vector<Search::Point> allowed;

private:
    void set(Configuration& configuration, Search::Point point) const;

    std::vector<Choice> choices_;
};

} // namespace clinch::inline v1::detail
