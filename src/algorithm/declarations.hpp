// The types of a recipe, declared for its device.
#pragma once

#include "algorithm/recipe.hpp"

#include <set>

namespace clinch::inline v1::detail::algorithm {

class Declarations {
public:
    // Throws if the device cannot compute with one.
    explicit Declarations(const Recipe& recipe);

    BuildOptions options;
    // Users' structs keep their names only up to this text, since the kernels after it may have the
    // same.
    std::string ending;

private:
    void declare(const Recipe& recipe, const TypeInfo& type);

    std::set<const TypeInfo*> done_;
    std::set<std::string_view> structs_;
};

} // namespace clinch::inline v1::detail::algorithm
