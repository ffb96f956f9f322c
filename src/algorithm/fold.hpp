// The operation of a reduction or a scan, as trees.
#pragma once

#include "algorithm/plan.hpp"

namespace clinch::inline v1::detail::algorithm {

// `a` stands for the earlier elements.
Tree combined(const Combiner& how, const Tree& a, const Tree& b);
// What stands before the elements: a number or a constant.
Tree start_of(const Combiner& how, const TypeInfo& type);

struct Fold {
    // Of elements that are `packed` from parts with these types, each with its own operation.
    Fold(std::span<const Combiner* const> hows, std::span<const Tree> parts);
    Fold(const Combiner& how, const Tree& values) : Fold(std::array{&how}, {&values, 1}) {}

    const TypeInfo& type() const { return *a->type; }
    // Gives the recipe the functions that operation.h needs, and seals it.
    void finish(Recipe& recipe) const;
    // For such a recipe. Only a built-in operation may take the elements in lanes. For `finishes`,
    // see groups/finish.h.
    Plan plan(const Recipe& recipe, Plan::Request request, bool finishes = false) const;

    Tree a, b, both;
    Tree start, filler;
    bool built_in = true; // it commutes, and `filler` is its identity
    bool rounds = false;
};

// The one pass of a scan takes its tiles' totals in a tree with so many levels, which serve 2^25
// tiles. It starts a cache line after the ticket counter; see look_back.h.
inline constexpr std::size_t look_back_levels = 5, look_back_offset = 16;

} // namespace clinch::inline v1::detail::algorithm
