#pragma once

#include <clinch/compile/types.hpp>

/// @cond
// At global scope, so that a user's `Event` or `Field` is not taken for one of ours.
template <class T>
struct ClinchDescribedStruct {};
/// @endcond

namespace clinch::inline v1::detail {

template <class T>
    requires requires { ClinchDescribedStruct<T>::value; }
struct Describe<T> : ClinchDescribedStruct<T> {};

template <class T>
struct Member {
    static constexpr Field describe(const char* name, std::size_t offset) {
        static_assert(!type_of<T>.name.empty(),
                      "describe the member's type with CLINCH_STRUCT first");
        return {name, offset, &type_of<T>, {}};
    }
};

template <class T, std::size_t N>
struct Member<std::array<T, N>> {
    static constexpr Field describe(const char* name, std::size_t offset) {
        constexpr Field inner = Member<T>::describe("", 0);
        static_assert(inner.bounds[2] == 0, "a member has at most three array bounds");
        return {name, offset, inner.type, {N, inner.bounds[0], inner.bounds[1]}};
    }
};

template <class T, std::size_t N>
struct Member<T[N]> : Member<std::array<T, N>> {};

template <Complex T>
    requires(!requires { ClinchDescribedStruct<T>::value; })
struct Member<T> : Member<std::array<typename T::value_type, 2>> {};

// The keywords of OpenCL C that are names in C++.
constexpr bool is_kernel_keyword(std::string_view name) {
    for (const std::string_view keyword : {"constant",
                                           "generic",
                                           "global",
                                           "half",
                                           "kernel",
                                           "local",
                                           "pipe",
                                           "read_only",
                                           "read_write",
                                           "restrict",
                                           "vec_step",
                                           "write_only",
                                           "image1d_t",
                                           "image1d_array_t",
                                           "image1d_buffer_t",
                                           "image2d_t",
                                           "image2d_array_t",
                                           "image2d_depth_t",
                                           "image2d_array_depth_t",
                                           "image3d_t"})
        if (name == keyword)
            return true;
    return false;
}

/// @cond
// The name without its namespaces. One of a built-in type, such as a program's own `float3`, gets a
// prefix.
constexpr std::string_view name_in_kernels(std::string_view name) {
    name.remove_prefix(name.find_last_of(": ") + 1);
#define CLINCH_NAMES(t)                                                                            \
    "struct_" #t "2", "struct_" #t "3", "struct_" #t "4", "struct_" #t "8", "struct_" #t "16"
    for (const std::string_view other :
         {CLINCH_NAMES(char), CLINCH_NAMES(uchar), CLINCH_NAMES(short), CLINCH_NAMES(ushort),
          CLINCH_NAMES(int), CLINCH_NAMES(uint), CLINCH_NAMES(long), CLINCH_NAMES(ulong),
          CLINCH_NAMES(half), CLINCH_NAMES(float), CLINCH_NAMES(double)})
        if (other.substr(other.find('_') + 1) == name)
            return other;
#undef CLINCH_NAMES
    return name;
}
/// @endcond

} // namespace clinch::inline v1::detail

/// @cond
// clang-format off
#define CLINCH_DETAIL_PARENS ()
#define CLINCH_DETAIL_S1(...) __VA_ARGS__
#define CLINCH_DETAIL_S2(...) CLINCH_DETAIL_S1(CLINCH_DETAIL_S1(CLINCH_DETAIL_S1(CLINCH_DETAIL_S1(__VA_ARGS__))))
#define CLINCH_DETAIL_S3(...) CLINCH_DETAIL_S2(CLINCH_DETAIL_S2(CLINCH_DETAIL_S2(CLINCH_DETAIL_S2(__VA_ARGS__))))
#define CLINCH_DETAIL_S4(...) CLINCH_DETAIL_S3(CLINCH_DETAIL_S3(CLINCH_DETAIL_S3(CLINCH_DETAIL_S3(__VA_ARGS__))))
// clang-format on
#define CLINCH_DETAIL_AGAIN() CLINCH_DETAIL_EACH
#define CLINCH_DETAIL_EACH(apply, member, ...)                                                     \
    apply(member) __VA_OPT__(CLINCH_DETAIL_AGAIN CLINCH_DETAIL_PARENS(apply, __VA_ARGS__))
#define CLINCH_DETAIL_FIELD(member)                                                                \
    ::clinch::detail::Member<std::remove_cv_t<decltype(Described::member)>>::describe(             \
        #member, offsetof(Described, member)),
#define CLINCH_DETAIL_NAME(member)                                                                 \
    static_assert(!::clinch::detail::is_kernel_keyword(#member),                                   \
                  "the member '" #member "' is named like a keyword of OpenCL C: rename it");
// Compilers warn of offsetof in a derived struct, and get it right where nothing is virtual.
#ifdef __GNUC__
#define CLINCH_DETAIL_QUIETLY(...)                                                                 \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Winvalid-offsetof\"")        \
        __VA_ARGS__ _Pragma("GCC diagnostic pop")
#else
#define CLINCH_DETAIL_QUIETLY(...) __VA_ARGS__
#endif
/// @endcond

/// Describes a struct and up to 80 of its members, inherited ones too, at global scope, so that
/// `BuildOptions::declare` can give it to kernels and launches can check it field by field.
#define CLINCH_STRUCT(Struct, ...)                                                                 \
    CLINCH_DETAIL_QUIETLY(template <> struct ClinchDescribedStruct<Struct> {                       \
        using Described = Struct;                                                                  \
        static_assert(std::is_trivially_copyable_v<Struct>,                                        \
                      "'" #Struct                                                                  \
                      "' cannot be copied byte by byte: remove its own copy constructor, "         \
                      "assignment, destructor and virtual functions, or those of its members");    \
        CLINCH_DETAIL_S4(CLINCH_DETAIL_EACH(CLINCH_DETAIL_NAME, __VA_ARGS__, ))                    \
        static constexpr std::array fields{                                                        \
            CLINCH_DETAIL_S4(CLINCH_DETAIL_EACH(CLINCH_DETAIL_FIELD, __VA_ARGS__, ))};             \
        static constexpr ::clinch::detail::TypeInfo value{                                         \
            ::clinch::detail::Base::record, 1, sizeof(Struct),                                     \
            ::clinch::detail::name_in_kernels(#Struct), fields};                                   \
    };)
