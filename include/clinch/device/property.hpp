#pragma once

#include <clinch/device/version.hpp>
#include <clinch/driver/error.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

namespace clinch::inline v1 {

/// A device's place on the PCI bus.
struct PciAddress {
    cl_uint domain;   ///< The domain.
    cl_uint bus;      ///< The bus.
    cl_uint device;   ///< The slot.
    cl_uint function; ///< The function.
};

/// One row of the table of queries.
struct Property {
    /// The kind of object that answers.
    enum class Scope : std::uint8_t { platform, device, kernel, event };
    // clang-format off
    /// The form of the answer.
    enum class Type : std::uint8_t {
        boolean, sint, uint, ulong, size, string, uints, ulongs, sizes, intptrs, strings,
        named_versions, queue_families, uuid, luid, pci, amd_topology,
        platform, device, devices, context, queue, program,
    };
    /// What the answer counts, or the set of names that its bits or values have.
    enum class Unit : std::uint8_t {
        none, bytes, kibibytes, bits, megahertz, nanoseconds, pixels, hex, version, words,
        // Enumerations
        cache_type, local_type, partition, affinity_ext, semaphore_type, external_handle, status,
        command,
        // Bit fields, from here on
        device_type, floating_point, execution, queue, svm, svm_type, atomic, float_atomic,
        device_enqueue, affinity, unified_memory, dot_product, intel_feature, kernel_clock,
        command_buffer, platform_command_buffer, mutable_dispatch, terminate,
    };
    // clang-format on

    const char* name;  ///< The specification's name.
    cl_uint code;      ///< Its number.
    Scope scope;       ///< Who answers.
    Type type;         ///< The form of the answer.
    Unit unit;         ///< How to read it.
    const char* group; ///< The heading that reports list it under.
};

namespace detail {

inline constexpr Property property_table[] = {
#define CLINCH_PROPERTY(name, code, scope, type, unit, group)                                      \
    {#name, code, Property::Scope::scope, Property::Type::type, Property::Unit::unit, #group},
#include <clinch/device/properties.def>
};

constexpr int find_property(Property::Scope scope, cl_uint code) {
    for (int row = 0; const Property& property : property_table) {
        if (property.code == code && property.scope == scope)
            return row;
        ++row;
    }
    return -1;
}

template <Property::Type>
struct Answer;
#define CLINCH_ANSWER(form, ...)                                                                   \
    template <>                                                                                    \
    struct Answer<Property::Type::form> {                                                          \
        using Type = __VA_ARGS__;                                                                  \
    };
CLINCH_ANSWER(boolean, bool)
CLINCH_ANSWER(sint, std::int32_t)
CLINCH_ANSWER(uint, std::uint32_t)
CLINCH_ANSWER(ulong, std::uint64_t)
CLINCH_ANSWER(size, std::size_t)
CLINCH_ANSWER(string, std::string)
CLINCH_ANSWER(uints, std::vector<std::uint32_t>)
CLINCH_ANSWER(ulongs, std::vector<std::uint64_t>)
CLINCH_ANSWER(sizes, std::vector<std::size_t>)
CLINCH_ANSWER(intptrs, std::vector<std::intptr_t>)
CLINCH_ANSWER(strings, std::vector<std::string>)
CLINCH_ANSWER(named_versions, std::vector<NamedVersion>)
CLINCH_ANSWER(queue_families, std::vector<std::string>)
CLINCH_ANSWER(uuid, std::array<unsigned char, 16>)
CLINCH_ANSWER(luid, std::array<unsigned char, 8>)
CLINCH_ANSWER(pci, PciAddress)
CLINCH_ANSWER(amd_topology, PciAddress)
CLINCH_ANSWER(platform, cl_platform_id)
CLINCH_ANSWER(device, cl_device_id)
CLINCH_ANSWER(devices, std::vector<cl_device_id>)
CLINCH_ANSWER(context, cl_context)
CLINCH_ANSWER(queue, cl_command_queue)
CLINCH_ANSWER(program, cl_program)
#undef CLINCH_ANSWER

template <Property::Scope scope, cl_uint query>
    requires(find_property(scope, query) >= 0)
using AnswerTo = typename Answer<property_table[find_property(scope, query)].type>::Type;

} // namespace detail

/// Every query that Clinch knows, in the order of its reports.
constexpr std::span<const Property> properties() noexcept { return detail::property_table; }

/// A driver's answer to a query that is known only at run time.
class CLINCH_API Value {
public:
    /// The answer `bytes` to `property`, which is null for a query that is not in the table.
    Value(const Property* property, std::string bytes);

    /// The query's row in the table, or null.
    const Property* property() const noexcept { return property_; }
    /// The answer as the driver gave it.
    const std::string& bytes() const noexcept { return bytes_; }
    /// The numbers of a list, or the one number of a scalar.
    std::vector<std::uint64_t> numbers() const;
    /// The first number, or 0.
    std::uint64_t number() const;
    /// The names in the answer: of set bits, of enumerated values, or the words of a list.
    std::vector<std::string> names() const;
    /// The entries of a `..._WITH_VERSION` answer.
    std::vector<NamedVersion> named_versions() const;
    /// The answer for people: units, names of bits, lists with commas.
    std::string text() const;

    /// The answer as a C++ type; `info<>` picks the right one.
    template <class T>
    T as() const {
        if constexpr (std::is_integral_v<T>) {
            return static_cast<T>(number());
        } else if constexpr (std::is_same_v<T, std::string>) {
            return string();
        } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
            return names();
        } else if constexpr (std::is_same_v<T, std::vector<NamedVersion>>) {
            return named_versions();
        } else if constexpr (std::is_same_v<T, PciAddress>) {
            return pci();
        } else if constexpr (std::is_trivially_copyable_v<T>) {
            T value{};
            // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a handle
            bytes_.copy(reinterpret_cast<char*>(&value), sizeof(T));
            return value;
        } else {
            constexpr std::size_t each = sizeof(std::array<typename T::value_type, 1>);
            T list(bytes_.size() / each);
            bytes_.copy(reinterpret_cast<char*>(list.data()), list.size() * each);
            return list;
        }
    }

private:
    std::string string() const;
    PciAddress pci() const;

    const Property* property_;
    std::string bytes_;
};

/// Same as `value.text()`.
inline std::string to_string(const Value& value) { return value.text(); }
/// Writes `value.text()`.
CLINCH_API std::ostream& operator<<(std::ostream& out, const Value& value);

namespace detail {
// An object's clGet...Info function.
struct Asker {
    Property::Scope scope;
    const void* object;
    cl_int (*ask)(const void* object, cl_uint query, std::size_t room, void* out,
                  std::size_t* size);
};
CLINCH_API std::optional<Value> try_answer(const Asker& asker, cl_uint query);
CLINCH_API Value answer(const Asker& asker, cl_uint query, Caller caller);
} // namespace detail

/// The queries that platforms, devices, kernels and events share.
template <class Self, Property::Scope scope>
class Queries {
public:
    /// A property, in the type that belongs to the query. Throws if the driver does not answer.
    template <cl_uint query>
    detail::AnswerTo<scope, query> info(Caller caller = {}) const {
        using T = detail::AnswerTo<scope, query>;
        if constexpr (std::is_integral_v<T>) {
            std::conditional_t<std::is_same_v<T, bool>, cl_bool, T> value{};
            if (std::size_t size = 0;
                self().ask(query, sizeof value, &value, &size) == CL_SUCCESS &&
                size == sizeof value)
                return static_cast<T>(value);
        }
        return info(query, caller).template as<T>();
    }

    /// A property, or nothing if the driver does not answer.
    template <cl_uint query>
    std::optional<detail::AnswerTo<scope, query>> try_info() const {
        if (const auto value = try_info(query))
            return value->template as<detail::AnswerTo<scope, query>>();
        return std::nullopt;
    }

    /// A property whose query is known only at run time.
    Value info(cl_uint query, Caller caller = {}) const {
        return detail::answer(asker(), query, caller);
    }

    /// The same, or nothing if the driver does not answer.
    std::optional<Value> try_info(cl_uint query) const {
        return detail::try_answer(asker(), query);
    }

private:
    friend Self;
    Queries() = default;
    detail::Asker asker() const {
        return {
            scope, &self(),
            [](const void* object, cl_uint query, std::size_t room, void* out, std::size_t* size) {
                return static_cast<const Self*>(object)->ask(query, room, out, size);
            }};
    }
    const Self& self() const { return static_cast<const Self&>(*this); }
};

} // namespace clinch::inline v1
