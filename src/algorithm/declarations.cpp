#include "algorithm/declarations.hpp"

#include "algorithm/faults.hpp"
#include "compile/types.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace clinch::inline v1::detail::algorithm {
namespace {

bool holds(const TypeInfo& whole, const TypeInfo& type) {
    return &whole == &type || std::ranges::any_of(whole.fields, [&](const Field& field) {
        return holds(*field.type, type);
    });
}

bool starts_with_a_byte(const TypeInfo& type) {
    return std::ranges::any_of(type.fields, [](const Field& field) {
        return field.offset == 0 &&
               ((field.type->size == 1 && field.bounds[0] == 0) || starts_with_a_byte(*field.type));
    });
}

// For a driver that `loses_small_values`. Padding that is spelled out would shift the members in a
// user's initialiser, so a struct that a text sees keeps its own; that is safe while it is only
// moved.
bool needs_spelled_padding(const Recipe& recipe, const TypeInfo& type) {
    const auto has_step = [&](Kind kind) {
        return std::ranges::any_of(recipe.steps, [&](const Recipe::Step& step) {
            return step.node->kind == kind && holds(*step.node->type, type);
        });
    };
    const bool has_padding = described_bytes(type) != type.size,
               is_in_text = has_step(Kind::formula);
    const bool is_worked_on = has_step(Kind::call) || has_step(Kind::constant);
    if (is_worked_on && (starts_with_a_byte(type) || (has_padding && is_in_text)))
        recipe.call.refuse(CL_INVALID_OPERATION,
                           fmt::format("the driver of {} gets {} wrong, a struct that starts with "
                                       "a byte or has padding; cast to int, or use a later driver",
                                       recipe.queue.device().name(), type.name));
    return has_padding && !is_in_text;
}

} // namespace

Declarations::Declarations(const Recipe& recipe) {
    // Some drivers print the number of warnings, and Oclgrind takes no notice of the flag.
    options.flag("-w", recipe.call.caller)
        .preamble("#pragma clang diagnostic ignored \"-Weverything\"", recipe.call.caller);
    for (const Recipe::Step& step : recipe.steps)
        declare(recipe, *step.node->type);
    if (!structs_.empty() && faults_of(recipe.queue.device()).runs_little_optimised_code)
        options.flag("-cl-opt-disable -Dalways_inline=noinline", recipe.call.caller);
}

void Declarations::declare(const Recipe& recipe, const TypeInfo& type) {
    if (!done_.insert(&type).second)
        return;
    const Device& device = recipe.queue.device();
    const Caller caller = recipe.call.caller;
    if ((type.base == Base::f64 && !device.has_fp64()) ||
        (type.base == Base::f16 && !device.has_fp16()))
        recipe.call.refuse(CL_INVALID_OPERATION,
                           fmt::format("{} does not compute with {}", device.name(), type.name));
    for (const Field& field : type.fields)
        declare(recipe, *field.type);
    if (is_record(type) && structs_.insert(type.name).second) {
        options.define(type.name, fmt::format("{}_in_clinch", type.name), caller);
        ending += fmt::format("#undef {}\n", type.name);
    }
    options.declare(type, caller,
                    is_record(type) && faults_of(device).loses_small_values &&
                        needs_spelled_padding(recipe, type));
}

} // namespace clinch::inline v1::detail::algorithm
