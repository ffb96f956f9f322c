// Writes C++ types and values as OpenCL C.
#include "compile/types.hpp"

#include <clinch/compile/options.hpp>

#include <CL/cl_half.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace clinch::inline v1 {

half::half(double value) noexcept : bits(cl_half_from_double(value, CL_HALF_RTE)) {}
half::operator float() const noexcept { return cl_half_to_float(bits); }

namespace detail {
namespace {

template <class T>
std::string float_literal(T value) {
    constexpr bool single = sizeof(T) == 4;
    if (!std::isfinite(value))
        return fmt::format("({}{}{})", value < 0 ? "-" : "", single ? "" : "(double)",
                           std::isnan(value) ? "NAN" : "INFINITY");
    std::string text = fmt::format("{}", value);
    text += text.find_first_of(".e") == std::string::npos ? ".0" : "";
    text += single ? "f" : "";
    return std::signbit(value) ? '(' + text + ')' : text;
}

template <class T>
std::string integer_literal(T value) {
    const char* suffix = sizeof(T) == 8                     ? (std::is_signed_v<T> ? "L" : "UL")
                         : std::is_same_v<T, std::uint32_t> ? "U"
                                                            : "";
    if constexpr (std::is_signed_v<T>) {
        // The least value's magnitude does not fit its own type.
        if (sizeof(T) >= 4 && value == std::numeric_limits<T>::min())
            return fmt::format("({}{} - 1)", value + 1, suffix);
        if (value < 0)
            return fmt::format("({}{})", +value, suffix);
    }
    return fmt::format("{}{}", +value, suffix);
}

} // namespace

std::optional<TypeInfo> find_builtin(std::string_view name) {
    for (std::size_t base = 0; base < type_names.size(); ++base)
        for (std::size_t column = 0; column < lane_counts.size(); ++column)
            if (name == type_names[base][column])
                return builtin_type(static_cast<Base>(base), lane_counts[column]);
    return std::nullopt;
}

std::string literal(const TypeInfo& type, const void* value) {
    return with_value(type.base, value, []<class T>(T number) {
        if constexpr (std::is_same_v<T, half>)
            return "((half)" + float_literal<float>(number) + ')';
        else if constexpr (std::is_floating_point_v<T>)
            return float_literal(number);
        else
            return integer_literal(number);
    });
}

std::size_t size_of(const Field& field) {
    std::size_t bytes = field.type->size;
    for (const std::size_t bound : field.bounds)
        bytes *= std::max<std::size_t>(bound, 1);
    return bytes;
}

bool consists_of(const TypeInfo& type, Base base) {
    if (type.element != nullptr)
        return consists_of(*type.element, base);
    if (type.base != Base::record)
        return type.base == base || (type.base == Base::u16 && base == Base::f16) ||
               (type.has_any_sign && base <= Base::u8);
    return std::ranges::all_of(type.fields,
                               [&](const Field& field) { return consists_of(*field.type, base); });
}

std::size_t described_bytes(const TypeInfo& type) {
    const auto in_all = [](const TypeInfo& each, std::size_t bytes) {
        return bytes / each.size * described_bytes(each);
    };
    if (type.element != nullptr)
        return in_all(*type.element, type.size);
    std::size_t bytes = type.base != Base::record ? type.size : 0;
    for (const Field& field : type.fields)
        bytes += in_all(*field.type, size_of(field));
    return bytes;
}

// Declared structs are packed to a stated alignment, so this is theirs on the device.
std::size_t alignment_of(const TypeInfo& type) {
    if (type.element != nullptr)
        return alignment_of(*type.element);
    if (type.base != Base::record)
        return type.size;
    std::size_t alignment = 1;
    for (const Field& field : type.fields) {
        const std::size_t each = alignment_of(*field.type);
        if (field.offset % each != 0 || type.size % each != 0)
            return 1;
        alignment = std::max(alignment, each);
    }
    return alignment;
}

bool is_packed(const TypeInfo& type, std::size_t offset) {
    if (type.base != Base::record)
        return offset % type.size != 0;
    return std::ranges::any_of(type.fields, [&](const Field& field) {
        const std::size_t first = offset + field.offset;
        return is_packed(*field.type, first) || (size_of(field) > field.type->size &&
                                                 is_packed(*field.type, first + field.type->size));
    });
}

std::string declaration_of(const TypeInfo& type, bool spells_padding) {
    std::vector<Field> fields(type.fields.begin(), type.fields.end());
    std::ranges::sort(fields, {}, &Field::offset);
    const std::size_t alignment = alignment_of(type);
    std::string members;
    std::string checks = fmt::format("(sizeof({}) == {})", type.name, type.size);
    bool packed = false;
    std::size_t end = 0;
    // Padding is spelled out only where the device's own would differ, so that initialisers work.
    const auto pad_to = [&](std::size_t offset, std::size_t natural) {
        if ((spells_padding ? end : (end + natural - 1) / natural * natural) != offset)
            members += fmt::format(" uchar clinch_padding_{}[{}];", end, offset - end);
    };
    for (const Field& field : fields)
        packed = packed || alignment_of(*field.type) > alignment;
    for (const Field& field : fields) {
        pad_to(field.offset, packed ? 1 : alignment_of(*field.type));
        members += fmt::format(" {} {}", field.type->name, field.name);
        for (const std::size_t bound : field.bounds)
            members += bound != 0 ? fmt::format("[{}]", bound) : "";
        members += ';';
        end = field.offset + size_of(field);
        checks += fmt::format(" & (__builtin_offsetof({}, {}) == {})", type.name, field.name,
                              field.offset);
    }
    pad_to(type.size, alignment);
    return fmt::format(
        "typedef struct {0}{1} {{{2} }} {1};\n"
        "typedef char clinch_layout_of_{1}_differs_from_the_hosts[({3}) ? 1 : -1];\n",
        packed ? "__attribute__((packed)) " : "", type.name, members, checks);
}

} // namespace detail
} // namespace clinch::inline v1
