// What a variant is to a driver, and to a reader: its source, its ranges and its name.
//
// Its code is an entry (compile/entry.hpp) after the part of the source that the kernel reaches. To
// run several ids in one work-item, the kernel gets a first parameter that stands for its id in the
// outer dimension, and the entry calls it once for each. The ids that fill no whole group go to the
// kernel itself, so a twin only ever runs in the way that its trial has seen.
#pragma once

#include "compile/entry.hpp"
#include "tune/situation.hpp"
#include "tune/variant.hpp"

namespace clinch::inline v1::detail {

// The source without the functions that the kernel does not reach, with all lines in their places.
// With `takes_id`, the kernel has that first parameter.
std::string text_for(std::string_view text, const Outline& outline, std::string_view kernel,
                     bool takes_id);

// An entry whose text is the whole source. Nothing if the kernel can have none.
std::optional<EntryKernel> source_of(const Code& code, const Situation& situation,
                                     const KernelCore& kernel, const Outline& outline);

// `twin` is the built code, or null for the original.
Route route_of(const Variant& variant, KernelCore* twin, const Situation& situation,
               const LaunchWork& work);

// What a launch has for an index of a Constant.
inline std::uint64_t number_of(std::size_t index, const Situation& situation,
                               const LaunchWork& work) {
    return index == Constant::outer_size ? work.grid.size[situation.outer()]
                                         : work.settings.each.begin()[index].word;
}

// "restrict, n = 512, groups of 32x8", and the facts that make it valid.
std::string name_of(const Variant& variant, const Situation& situation, const KernelCore& kernel);
std::string grounds_for(const Variant& variant);

} // namespace clinch::inline v1::detail
