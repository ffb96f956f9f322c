#pragma once

#include <clinch/compile/types.hpp>

#include <cstring>
#include <optional>
#include <string>

namespace clinch::inline v1::detail {

// "float4" and the like; nothing for a typedef or a struct.
std::optional<TypeInfo> find_builtin(std::string_view name);
// The bytes of a member, with its array bounds.
std::size_t size_of(const Field& field);
// Whether all numbers in the type are of this base, as far as its members are described.
bool consists_of(const TypeInfo& type, Base base);
// The bytes of all the numbers that are described in the type: its size, if it has no others and no
// padding.
std::size_t described_bytes(const TypeInfo& type);
// What it needs on the device, as far as it is described.
std::size_t alignment_of(const TypeInfo& type);
// Whether a described member, at any depth, is not aligned as its type is.
bool is_packed(const TypeInfo& type, std::size_t offset = 0);
// The OpenCL C for a described struct, with the host's layout and checks of it.
std::string declaration_of(const TypeInfo& type, bool spells_padding = false);

// Calls `visit` with a zero of the C++ type of a scalar.
template <class Visit>
auto with_scalar(Base base, Visit visit) {
    switch (base) {
    case Base::i8: return visit(std::int8_t{});
    case Base::u8: return visit(std::uint8_t{});
    case Base::i16: return visit(std::int16_t{});
    case Base::u16: return visit(std::uint16_t{});
    case Base::i32: return visit(std::int32_t{});
    case Base::u32: return visit(std::uint32_t{});
    case Base::i64: return visit(std::int64_t{});
    case Base::u64: return visit(std::uint64_t{});
    case Base::f16: return visit(half{});
    case Base::f32: return visit(float{});
    default: return visit(double{});
    }
}

// Calls `visit` with the scalar at `value`.
template <class Visit>
auto with_value(Base base, const void* value, Visit visit) {
    return with_scalar(base, [&](auto number) {
        std::memcpy(&number, value, sizeof number);
        return visit(number);
    });
}

} // namespace clinch::inline v1::detail
