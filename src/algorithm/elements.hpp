// The types of elements, as generated code sees them.
#pragma once

#include <clinch/compile/types.hpp>

#include <string>
#include <vector>

namespace clinch::inline v1::detail::algorithm {

const TypeInfo& builtin(Base base, unsigned lanes = 1);
// The unsigned or signed integers with the same size and lanes.
const TypeInfo& unsigned_like(const TypeInfo& type);
const TypeInfo& signed_like(const TypeInfo& type);
// The unsigned integer type of so many bytes: 1, 2, 4 or 8.
const TypeInfo& unsigned_type(std::size_t size);

// What stands for a host's type in a tree, so that types can be compared by their addresses. A
// complex number is a vector of two that `is_complex`, and a struct with no description gets one.
const TypeInfo& element_type(const TypeInfo& host);
// A struct with members of these types.
const TypeInfo& tuple_of(std::span<const TypeInfo* const> members);

inline bool is_record(const TypeInfo& type) { return type.base == Base::record; }
inline bool is_scalar(const TypeInfo& type) { return !is_record(type) && type.lanes == 1; }
inline bool is_floating(const TypeInfo& type) { return type.base >= Base::f16 && !is_record(type); }
inline bool is_signed(const TypeInfo& type) { return type.base != unsigned_like(type).base; }
// Whether it has a floating-point number at any depth.
bool holds_floats(const TypeInfo& type);
// Whether several elements can be held as one: scalars as a vector, and structs of such as a struct
// of those.
bool can_widen(const TypeInfo& type);

// A lane, a member, or an element of an array member.
struct Part {
    std::size_t offset;
    const TypeInfo* type;
    std::string path; // such as ".s2" or ".weights[1]"
};
std::vector<Part> parts_of(const TypeInfo& type);

} // namespace clinch::inline v1::detail::algorithm
