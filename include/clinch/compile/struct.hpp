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

constexpr std::string_view unqualified(std::string_view name) {
    return name.substr(name.find_last_of(": ") + 1);
}

} // namespace clinch::inline v1::detail

/// @cond
// clang-format off
#define CLINCH_DETAIL_PARENS ()
#define CLINCH_DETAIL_S1(...) __VA_ARGS__
#define CLINCH_DETAIL_S2(...) CLINCH_DETAIL_S1(CLINCH_DETAIL_S1(CLINCH_DETAIL_S1(CLINCH_DETAIL_S1(__VA_ARGS__))))
#define CLINCH_DETAIL_S3(...) CLINCH_DETAIL_S2(CLINCH_DETAIL_S2(CLINCH_DETAIL_S2(CLINCH_DETAIL_S2(__VA_ARGS__))))
#define CLINCH_DETAIL_S4(...) CLINCH_DETAIL_S3(CLINCH_DETAIL_S3(CLINCH_DETAIL_S3(CLINCH_DETAIL_S3(__VA_ARGS__))))
// clang-format on
#define CLINCH_DETAIL_AGAIN() CLINCH_DETAIL_FIELDS
#define CLINCH_DETAIL_FIELDS(member, ...)                                                          \
    ::clinch::detail::Member<std::remove_cv_t<decltype(Described::member)>>::describe(             \
        #member, offsetof(Described, member)),                                                     \
        __VA_OPT__(CLINCH_DETAIL_AGAIN CLINCH_DETAIL_PARENS(__VA_ARGS__))
/// @endcond

/// Describes a struct and up to 80 of its members, at global scope, so that
/// `BuildOptions::declare` can give it to kernels and launches can check it field by field.
#define CLINCH_STRUCT(Struct, ...)                                                                 \
    template <>                                                                                    \
    struct ClinchDescribedStruct<Struct> {                                                         \
        using Described = Struct;                                                                  \
        static_assert(std::is_standard_layout_v<Struct> && std::is_trivially_copyable_v<Struct>,   \
                      "CLINCH_STRUCT needs a plain struct");                                       \
        static constexpr std::array fields{CLINCH_DETAIL_S4(CLINCH_DETAIL_FIELDS(__VA_ARGS__, ))}; \
        static constexpr ::clinch::detail::TypeInfo value{                                         \
            ::clinch::detail::Base::record, 1, sizeof(Struct),                                     \
            ::clinch::detail::unqualified(#Struct), fields};                                       \
    };
