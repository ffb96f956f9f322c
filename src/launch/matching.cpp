#include "launch/matching.hpp"

#include "driver/fail.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

std::string name_of(const TypeInfo& type) {
    if (type.is_complex)
        return fmt::format("std::complex<{}>", name_of(*type.element));
    if (type.element != nullptr)
        return fmt::format("std::array<{}, {}>", name_of(*type.element),
                           type.size / type.element->size);
    return type.name.empty() ? fmt::format("a struct of {} bytes", type.size)
                             : std::string(type.name);
}

const TypeInfo& innermost(const TypeInfo& type) {
    // NOLINTNEXTLINE(*-const-ref-from-parameter): descriptions of types are static
    return type.element != nullptr ? innermost(*type.element) : type;
}

bool is_undescribed(const TypeInfo& type) {
    return type.base == Base::record && type.element == nullptr && type.fields.empty();
}

// Whether the bytes of the type are numbers of the parameter's kind, and nothing else.
bool has_only_numbers_of(const TypeInfo& host, const Parameter& p) {
    const TypeInfo& inner = innermost(host);
    // Compilers choose for themselves whether an enumeration is signed.
    const bool enumeration = (inner.is_enum || p.is_enum) &&
                             std::max(inner.base, p.base) < Base::f16 &&
                             inner.size * p.lanes == p.size;
    return enumeration || (consists_of(host, p.base) && described_bytes(host) == host.size);
}

// For a parameter of a built-in type.
bool serves_builtin(const TypeInfo& host, const Parameter& p, bool by_value) {
    const std::size_t triple = p.size / 4 * 3;
    if (p.lanes > 1 && host.size == p.size &&
        (is_undescribed(host) ||
         (p.lanes == 3 && consists_of(host, p.base) && described_bytes(host) == triple)))
        return true;
    if (by_value && p.lanes == 3 && host.size == triple && is_undescribed(host))
        return true;
    // Behind a pointer, an array or a struct serves as its vectors or structs do.
    if (!by_value && host.element != nullptr && host.element->size == p.size &&
        serves_builtin(*host.element, p, false))
        return true;
    if (!has_only_numbers_of(host, p))
        return false;
    if (by_value) // three numbers are padded
        return host.size == p.size || (p.lanes == 3 && host.size == triple);
    if (!host.fields.empty() &&
        std::ranges::all_of(host.fields, [&](const Field& f) { return f.type->size == p.size; }))
        return true;
    const bool is_scalar = host.base != Base::record && host.lanes == 1;
    return host.size == p.size || p.lanes == 1 || (is_scalar && p.lanes != 3);
}

// A pointer to arrays takes their elements, or whole rows of them.
bool serves_rows(const TypeInfo& host, const Parameter& p) {
    if (host.size <= p.size)
        return serves_builtin(host, p, false);
    const bool has_whole_vectors =
        p.lanes != 3 || (host.element != nullptr && host.element->size % p.size == 0);
    return p.row_size % host.size == 0 && consists_of(host, p.base) && has_whole_vectors;
}

std::string remedy(const Arg& arg, const Parameter& p) {
    const TypeInfo& host = *arg.type;
    const bool by_value = arg.kind == Arg::Kind::value;
    if (p.lanes == 3 && host.size != p.size && consists_of(host, p.base))
        return fmt::format("; a 3-vector takes the room of four elements, so pass cl_{}{}",
                           builtin_type(p.base, 3).name,
                           by_value ? ""
                                    : ", or read packed triples with vload3 from a pointer to "
                                      "their scalar");
    std::string text;
    if (p.base < Base::record && is_undescribed(host) && host.size % p.size == 0 &&
        (!by_value || host.size == p.size))
        text = "; if its members are such numbers, say so with CLINCH_STRUCT";
    else if (by_value && p.base < Base::record)
        text = fmt::format("; convert it to a cl_{}", builtin_type(p.base, p.lanes).name);
    else if (by_value)
        text = "; pass a struct with the same members, or declare the host's own with "
               "BuildOptions::declare";
    if (arg.kind == Arg::Kind::buffer)
        text += "; to pass its bytes as they are, use as<U>()";
    else if (arg.kind == Arg::Kind::local)
        text += "; for a count of bytes, use local<std::byte>";
    return text;
}

// Throws if a member differs.
bool serves_struct(KernelCore& core, std::size_t index, const Arg& arg, Caller caller) {
    const Parameter& p = core.signature[index];
    const bool is_row =
        p.row_size != 0 && arg.type->size > p.size && p.row_size % arg.type->size == 0;
    const bool is_array_of_it = arg.kind != Arg::Kind::value && arg.type->size > p.size &&
                                innermost(*arg.type).size == p.size;
    const TypeInfo& host = is_row || is_array_of_it ? innermost(*arg.type) : *arg.type;
    if (host.base != Base::record || host.size != p.size)
        return host.base == Base::record && host.size == p.row_size && host.fields.empty();
    if (!p.layout.empty())
        return !host.fields.empty() && declaration_of(host) == p.layout;
    if (const auto why =
            core.module.compare_fields(core.name, p.type_expression(), host.fields, caller);
        !why.empty())
        reject_mismatch(core, index, arg, "; " + why, caller);
    return true;
}

} // namespace

std::string describe(const Arg& arg) {
    switch (arg.kind) {
    case Arg::Kind::value: return name_of(*arg.type);
    case Arg::Kind::buffer: return "Buffer<" + name_of(*arg.type) + '>';
    case Arg::Kind::local: return "local<" + name_of(*arg.type) + '>';
    case Arg::Kind::svm: return "SvmVector<" + name_of(*arg.type) + '>';
    case Arg::Kind::image:
        return arg.data == nullptr
                   ? "an image"
                   : "an " + to_string(static_cast<const ImageState*>(arg.data)->kind);
    case Arg::Kind::sampler: return "a Sampler";
    default: return arg.kind == Arg::Kind::null ? "nullptr" : "unbound";
    }
}

std::string expected(const Parameter& p) {
    std::string type(p.base < Base::record ? builtin_type(p.base, p.lanes).name : p.type_name());
    if (p.base == Base::record)
        type += fmt::format(" of {} bytes", p.size);
    switch (p.kind) {
    case Parameter::Kind::value: return type;
    case Parameter::Kind::local: return "local<" + type + '>';
    case Parameter::Kind::image: return "an " + p.spelling;
    case Parameter::Kind::sampler: return "a Sampler";
    default:
        return fmt::format("Buffer<{}>{}", type,
                           p.row_size == 0 || p.size == 0
                               ? ""
                               : fmt::format(" or arrays of {} of them", p.row_size / p.size));
    }
}

void reject_argument(const KernelCore& core, std::size_t index, cl_int code, std::string_view why,
                     Caller caller) {
    const Parameter& p = core.signature[index];
    refuse(code, caller, "kernel {}, argument {}{}: {}", core.name, index + 1,
           p.kind == Parameter::Kind::unknown ? "" : " (" + p.declaration() + ')', why);
}

void reject_mismatch(const KernelCore& core, std::size_t index, const Arg& arg,
                     std::string_view more, Caller caller) {
    reject_argument(
        core, index, CL_INVALID_ARG_VALUE,
        fmt::format("got {}, expected {}{}", describe(arg), expected(core.signature[index]), more),
        caller);
}

void check_layout(KernelCore& core, std::size_t index, const Arg& arg, Caller caller) {
    const TypeInfo& host = *arg.type;
    const Parameter& p = core.signature[index];
    const bool by_value = arg.kind == Arg::Kind::value;
    if (p.base == Base::any || (innermost(host).is_untyped && (!by_value || host.size == p.size)))
        return;
    const bool serves = p.base == Base::record ? serves_struct(core, index, arg, caller)
                        : p.row_size != 0      ? serves_rows(host, p)
                                               : serves_builtin(host, p, by_value);
    if (!serves)
        reject_mismatch(core, index, arg, remedy(arg, p), caller);
    const Device& device = core.module.target.device;
    if (by_value && p.base == Base::record && habits_of(device).misreads_packed_values &&
        is_packed(host))
        reject_argument(
            core, index, CL_INVALID_ARG_VALUE,
            fmt::format("{} misreads a packed struct that is passed by value; pass it in a buffer",
                        device.name()),
            caller);
}

} // namespace clinch::inline v1::detail
