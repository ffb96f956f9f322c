#include "launch/builtins.hpp"

#include "compile/types.hpp"
#include "driver/process.hpp"
#include "driver/text.hpp"

#include <algorithm>
#include <unordered_set>

namespace clinch::inline v1::detail {
namespace {

struct WordList : std::unordered_set<std::string_view> {
    explicit WordList(std::string_view text) {
        for (const auto word : split(text, " "))
            insert(word);
    }
    bool has_prefix_of(std::string_view word) const {
        return std::ranges::any_of(
            *this, [&](std::string_view prefix) { return word.starts_with(prefix); });
    }
};

struct Vocabulary {
    WordList expression{"return else do case goto sizeof vec_step if while for switch"};
    WordList keywords{
        "break continue default void bool signed unsigned size_t ptrdiff_t intptr_t uintptr_t "
        "struct union enum typedef const volatile restrict static inline true false kernel global "
        "constant private generic read_only write_only read_write __kernel __global __constant "
        "__private __generic __read_only __write_only __read_write __restrict __restrict__ "
        "__inline __inline__ __attribute__ __attribute __typeof__ typeof _Pragma _Static_assert "
        "sampler_t "
        "image1d_t image1d_array_t image1d_buffer_t image2d_t image2d_array_t image3d_t "
        "atomic_int atomic_uint atomic_long atomic_ulong atomic_float atomic_double"};
    WordList functions{
        "get_global_id NULL NAN INFINITY MAXFLOAT HUGE_VAL HUGE_VALF __LINE__ __FILE__ __VA_ARGS__ "
        "__builtin_offsetof __builtin_expect aligned packed always_inline noinline overloadable "
        "unused pure ext_vector_type vec_type_hint opencl_unroll_hint work_group_size_hint  "
        "acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign "
        "cos "
        "cosh cospi erf erfc exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod fract frexp "
        "hypot ilogb ldexp lgamma lgamma_r log log2 log10 log1p logb mad maxmag minmag modf nan "
        "nextafter pow pown powr remainder remquo rint rootn round rsqrt sin sincos sinh sinpi "
        "sqrt "
        "tan tanh tanpi tgamma trunc divide recip abs abs_diff add_sat hadd rhadd clamp clz ctz "
        "mad_hi mad_sat max min mul_hi rotate sub_sat upsample popcount mad24 mul24 degrees mix "
        "radians step smoothstep sign cross dot distance length normalize fast_distance "
        "fast_length "
        "fast_normalize isequal isnotequal isgreater isgreaterequal isless islessequal "
        "islessgreater isfinite isinf isnan isnormal isordered isunordered signbit any all "
        "bitselect select shuffle shuffle2 prefetch read_imagef read_imagei read_imageui "
        "read_imageh write_imagef write_imagei write_imageui write_imageh get_image_width "
        "get_image_height get_image_depth get_image_dim get_image_array_size"};
    WordList atomics{"add sub xchg inc dec cmpxchg min max and or xor"};
    WordList constants{
        "M_ FLT_ DBL_ HALF_ CHAR_ SCHAR_ UCHAR_ SHRT_ USHRT_ INT_ UINT_ LONG_ ULONG_ "
        "CLK_NORMALIZED_ CLK_ADDRESS_ CLK_FILTER_ CLK_LOCAL_MEM_FENCE CLK_GLOBAL_MEM_FENCE"};
    WordList reserved{"local asm extern barrier mem_fence read_mem_fence write_mem_fence printf "
                      "wait_group_events enqueue_kernel to_local get_fence"};
    WordList reserved_prefixes{
        "__ get_local_ get_group_ get_num_ get_global_ get_work_dim get_enqueued_ get_sub_group_ "
        "get_max_sub_group get_kernel_ work_group_ sub_group_ async_work_group atomic_work_item "
        "reqd_ intel_ amd_ arm_get_ qcom_ _Z _cl_ _pocl _local_ _group_ _global_ _num_ _work_"};
    WordList of_work_items{
        "local __local get_work_dim get_global_size get_global_offset get_global_linear_id "
        "get_local_id get_local_size get_local_linear_id get_enqueued_local_size get_group_id "
        "get_num_groups get_sub_group_id get_sub_group_size get_sub_group_local_id "
        "get_max_sub_group_size get_num_sub_groups get_enqueued_num_sub_groups "
        "reqd_work_group_size event_t"};
    WordList synchronising{"barrier mem_fence read_mem_fence write_mem_fence wait_group_events"};
    WordList synchronising_prefixes{"atomic_ atom_ work_group_ sub_group_ async_work_group_ "
                                    "memory_order memory_scope CLK_IMAGE_MEM_FENCE"};
    WordList internal_prefixes{"_Z _cl_ _CL_ __builtin __clc __spirv __nv_ __ocml __ockl"};
};

const Vocabulary& vocabulary() { return immortal<Vocabulary>(); }

bool strip(std::string_view& word, std::initializer_list<std::string_view> prefixes) {
    for (const auto prefix : prefixes) {
        if (word.starts_with(prefix)) {
            word.remove_prefix(prefix.size());
            return true;
        }
    }
    return false;
}

} // namespace

bool starts_expression(std::string_view word) { return vocabulary().expression.contains(word); }

bool is_plain_keyword(std::string_view word) {
    return vocabulary().keywords.contains(word) || starts_expression(word) || find_builtin(word);
}

bool is_harmless_builtin(std::string_view word) {
    const Vocabulary& known = vocabulary();
    if (known.functions.contains(word) || known.constants.has_prefix_of(word))
        return true;
    if (strip(word, {"native_", "half_"}))
        return known.functions.contains(word);
    if (strip(word, {"atomic_", "atom_"}))
        return known.atomics.contains(word);
    if (strip(word, {"convert_", "as_"}))
        return find_builtin(word.substr(0, word.find('_'))).has_value();
    if (strip(word, {"vload", "vstore"})) {
        strip(word, {"_half", "a_half"});
        return word.substr(0, word.find("_rt")).find_first_not_of("123468") ==
               std::string_view::npos;
    }
    return false;
}

bool is_reserved(std::string_view word) {
    const Vocabulary& known = vocabulary();
    return (known.reserved.contains(word) || known.reserved_prefixes.has_prefix_of(word)) &&
           !known.keywords.contains(word) && !known.functions.contains(word);
}

bool synchronises(std::string_view word) {
    const Vocabulary& known = vocabulary();
    return word == "volatile" || known.synchronising.contains(word) ||
           known.synchronising_prefixes.has_prefix_of(word);
}

bool concerns_work_items_alone(std::string_view word) {
    return vocabulary().of_work_items.contains(word) || synchronises(word);
}

bool compiler_may_use(std::string_view word) {
    return is_plain_keyword(word) || is_harmless_builtin(word) ||
           vocabulary().internal_prefixes.has_prefix_of(word);
}

} // namespace clinch::inline v1::detail
