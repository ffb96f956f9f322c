// The steps of a recipe as OpenCL C.
//
// Step n becomes the variable `vn`. If it may rest on a position out of range, `fn` is 0 or else
// one more than the number of the check that failed. A choice passes on only the fault of the side
// that it takes, and a function reports the one that reaches its end.
//
// In lanes, a step that varies is a vector of neighbouring elements, and a position is that of the
// first. Where that cannot be written, or a shift passes an end, the lanes go one by one.
#pragma once

#include "algorithm/recipe.hpp"
#include "algorithm/spelling.hpp"

namespace clinch::inline v1::detail::algorithm {

// `wide` asks for lanes.
class Statements {
    using Step = Recipe::Step;

public:
    Statements(const Recipe& recipe, Method method, std::size_t width)
        : spelling(width), recipe_(recipe), method_(method) {}

    // What defines a step's variables, and for a store what then writes.
    std::string statement(int id, bool in_lanes);
    std::string store(int id, bool wide);
    // What reports the faults that reach these steps.
    std::string reports(const Recipe::Function& function, std::span<const int> roots) const;
    std::string value(int id, bool wide);
    std::string parameter(const Step& step) const;
    static std::string formula_name(int id) { return fmt::format("clinch_formula{}", id); }

    Spelling spelling;

private:
    std::string fault(int id) const;
    static std::string position(const Step& step);
    std::string expand(std::string_view code, int id, bool wide);
    std::string element(const Step& step, const std::string& index, bool wide);
    std::string expression(int id, bool wide);
    std::string first_fault(std::span<const int> ids, std::string otherwise) const;
    std::string fault_expression(int id) const;

    const Recipe& recipe_; // NOLINT(*-avoid-const-or-ref-data-members)
    Method method_;
};

} // namespace clinch::inline v1::detail::algorithm
