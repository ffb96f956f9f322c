// How C++ types are known to kernels.
#pragma once

#include <clinch/driver/khronos.hpp>
#include <clinch/export.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

namespace clinch::inline v1 {

/// OpenCL C's `half`. It is a type of its own because `cl_half` is `cl_ushort`.
struct half { // NOLINT(readability-identifier-naming): spelled as in kernels
    /// Uninitialised, like a `float`.
    half() = default;
    /// The nearest half.
    CLINCH_API explicit half(double value) noexcept;
    /// The exact value.
    CLINCH_API operator float() const noexcept;

    std::uint16_t bits; ///< The IEEE 754 encoding.
};

namespace detail {

// `record` is any struct or union; `any` is void, or a type that could not be resolved.
enum class Base : std::uint8_t { i8, u8, i16, u16, i32, u32, i64, u64, f16, f32, f64, record, any };

struct TypeInfo;

struct Field {
    const char* name;
    std::size_t offset;
    const TypeInfo* type;              // without its array bounds
    std::array<std::size_t, 3> bounds; // 0 where there is none
};

struct TypeInfo {
    Base base;
    unsigned lanes;
    std::size_t size;
    std::string_view name; // empty for a struct that CLINCH_STRUCT has not described
    std::span<const Field> fields = {};
    bool is_enum = false;
    const TypeInfo* element = nullptr; // of a std::array or a complex number
    bool is_complex = false;
    bool has_any_sign = false; // plain char, whose sign differs between hosts
    bool is_untyped = false;   // std::byte
};

// clang-format off
inline constexpr std::array<std::array<const char*, 6>, 11> type_names{{
#define CLINCH_NAMES(t) {#t, #t "2", #t "3", #t "4", #t "8", #t "16"}
    CLINCH_NAMES(char), CLINCH_NAMES(uchar), CLINCH_NAMES(short), CLINCH_NAMES(ushort),
    CLINCH_NAMES(int), CLINCH_NAMES(uint), CLINCH_NAMES(long), CLINCH_NAMES(ulong),
    CLINCH_NAMES(half), CLINCH_NAMES(float), CLINCH_NAMES(double),
#undef CLINCH_NAMES
}};
// clang-format on
inline constexpr std::array<unsigned, 6> lane_counts{1, 2, 3, 4, 8, 16};
inline constexpr std::array<std::size_t, 11> base_sizes{1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8};

constexpr TypeInfo builtin_type(Base base, unsigned lanes) {
    const auto row = static_cast<std::size_t>(base);
    std::size_t column = 0;
    while (lane_counts[column] != lanes)
        ++column;
    return {base, lanes, base_sizes[row] * (lanes == 3 ? 4 : lanes), type_names[row][column]};
}

// std::complex and its likes, told by their shape, since <complex> is slow to compile.
template <class T>
concept Complex =
    std::is_arithmetic_v<typename T::value_type> && sizeof(typename T::value_type) <= 8 &&
    sizeof(T) == 2 * sizeof(typename T::value_type) && requires(const T& number) {
        number.real();
        number.imag();
    };

template <class T>
struct Describe {
    static constexpr TypeInfo value = [] {
        if constexpr (std::is_enum_v<T>) {
            TypeInfo info = Describe<std::underlying_type_t<T>>::value;
            info.is_untyped = std::is_same_v<T, std::byte>;
            info.is_enum = !info.is_untyped;
            return info;
        } else if constexpr (std::is_arithmetic_v<T>) {
            static_assert(!std::is_same_v<T, bool>,
                          "bool has no fixed size in kernels: use int or uchar");
            static_assert(sizeof(T) <= 8, "kernels have no type of this width");
            const int width = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : 3;
            TypeInfo info =
                builtin_type(static_cast<Base>(std::is_integral_v<T>
                                                   ? (2 * width) + (std::is_signed_v<T> ? 0 : 1)
                                                   : static_cast<int>(Base::f16) + width - 1),
                             1);
            info.has_any_sign = std::is_same_v<T, char>;
            return info;
        } else {
            static_assert(
                !std::is_pointer_v<T> && !std::is_array_v<T> && !std::is_member_pointer_v<T> &&
                    !requires { typename T::element_type; } &&
                    !requires { typename T::traits_type; },
                "a host pointer means nothing to a kernel: upload the data to a Buffer, or pass a "
                "few numbers as a std::array");
            constexpr bool is_container = requires { typename T::allocator_type; };
            static_assert(!is_container,
                          "a kernel takes plain data only: upload a container to a Buffer");
            static_assert(std::is_trivially_copyable_v<T> || is_container,
                          "this type cannot be copied byte by byte, so a kernel cannot take it: "
                          "remove its own copy constructor, assignment, destructor and virtual "
                          "functions, or those of its members");
            TypeInfo info{Base::record, 1, sizeof(T), {}};
            if constexpr (Complex<T>) {
                info.element = &Describe<typename T::value_type>::value;
                info.is_complex = true;
            }
            return info;
        }
    }();
};

template <class T, std::size_t N>
    requires(std::is_arithmetic_v<T> ? sizeof(T) <= 8 && !std::is_same_v<std::remove_cv_t<T>, bool>
                                     : !std::is_pointer_v<T> && !std::is_array_v<T>)
struct Describe<std::array<T, N>> {
    static constexpr TypeInfo value{.base = Base::record,
                                    .lanes = 1,
                                    .size = sizeof(std::array<T, N>),
                                    .name = {},
                                    .element = &Describe<std::remove_cv_t<T>>::value};
};

#define CLINCH_DESCRIBE(type, base, lanes)                                                         \
    template <>                                                                                    \
    struct Describe<type> {                                                                        \
        static constexpr TypeInfo value = builtin_type(Base::base, lanes);                         \
    };
#define CLINCH_VECTORS(type, base)                                                                 \
    CLINCH_DESCRIBE(type##2, base, 2)                                                              \
    CLINCH_DESCRIBE(type##4, base, 4)                                                              \
    CLINCH_DESCRIBE(type##8, base, 8)                                                              \
    CLINCH_DESCRIBE(type##16, base, 16)
CLINCH_DESCRIBE(half, f16, 1)
CLINCH_VECTORS(cl_char, i8)
CLINCH_VECTORS(cl_uchar, u8)
CLINCH_VECTORS(cl_short, i16)
CLINCH_VECTORS(cl_ushort, u16)
CLINCH_VECTORS(cl_int, i32)
CLINCH_VECTORS(cl_uint, u32)
CLINCH_VECTORS(cl_long, i64)
CLINCH_VECTORS(cl_ulong, u64)
CLINCH_VECTORS(cl_half, f16)
CLINCH_VECTORS(cl_float, f32)
CLINCH_VECTORS(cl_double, f64)
#undef CLINCH_VECTORS
#undef CLINCH_DESCRIBE

template <class T>
inline constexpr const TypeInfo& type_of = Describe<std::remove_cv_t<T>>::value;

} // namespace detail

/// The name in OpenCL C of a scalar, a vector or a `CLINCH_STRUCT` type, by width and signedness.
template <class T>
constexpr std::string_view type_name() noexcept {
    static_assert(!detail::type_of<T>.name.empty(),
                  "describe this struct with CLINCH_STRUCT first");
    return detail::type_of<T>.name;
}

} // namespace clinch::inline v1
