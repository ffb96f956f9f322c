#include "algorithm/fold.hpp"

#include "compile/types.hpp"

#include <cstring>
#include <limits>

namespace clinch::inline v1::detail::algorithm {
namespace {

using How = Combiner::Kind;

template <class T>
T identity_of(How how) {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_same_v<T, half>)
        return half(identity_of<float>(how));
    else if constexpr (Limits::has_infinity)
        return how == How::min   ? Limits::infinity()
               : how == How::max ? -Limits::infinity()
                                 : Limits::quiet_NaN();
    else
        return how == How::min || how == How::argmin ? Limits::max() : Limits::lowest();
}

void write_identity(How how, const TypeInfo& type, char* bytes) {
    if (is_scalar(type))
        with_scalar(type.base, [&]<class T>(T) {
            const T value = identity_of<T>(how);
            std::memcpy(bytes, &value, sizeof value);
        });
    for (const Part& part : parts_of(type)) // no element has the greatest index, so each one wins
        write_identity(how >= How::argmin && part.offset != 0 ? How::min : how, *part.type,
                       bytes + part.offset);
}

// NaN loses to every number. Where neither wins, the lower index does.
Tree more_extreme(How how, const Tree& a, const Tree& b) {
    const std::vector<Tree> first = parts(a), second = parts(b);
    // One step, so that a CPU narrows its mask only once.
    constexpr Code beats{"!($0 $F $1) & ($0 == $0)",
                         "convert_$T(!($0 $F $1) & ($0 == $0)) & ($T)(1)"};
    const auto wins = [&](const Tree& x, const Tree& y) {
        return grown({.kind = Kind::call,
                      .type = &builtin(Base::u8),
                      .code = beats,
                      .text = how == How::argmin ? ">=" : "<="},
                     {x, y});
    };
    const Tree keeps = binary(wins(first[0], second[0]), "^", constant(true));
    const Tree takes = binary(wins(second[0], first[0]), "|",
                              binary(keeps, "&", binary(second[1], "<", first[1])));
    return made_of(*a->type, std::array{chosen(takes, second[0], first[0]),
                                        chosen(takes, second[1], first[1])});
}

} // namespace

Tree combined(const Combiner& how, const Tree& a, const Tree& b) {
    const TypeInfo& type = *a->type;
    if (how.kind == How::text)
        return formula_of("a, b", how.text, &type, std::array{a, b});
    if (how.kind >= How::argmin)
        return more_extreme(how.kind, a, b);
    if (type.is_complex && how.kind != How::sum)
        return refusal(type, "complex numbers have no order; take their abs or real part");
    if (!is_record(type))
        return binary(a, how.kind == How::sum ? "+" : how.kind == How::min ? "min" : "max", b);
    std::vector<Tree> each = parts(a);
    const std::vector<Tree> others = parts(b);
    for (std::size_t i = 0; i < each.size(); ++i)
        each[i] = combined(how, each[i], others[i]);
    return made_of(type, each);
}

Tree start_of(const Combiner& how, const TypeInfo& type) {
    if (how.kind == How::text)
        return how.start;
    std::string bytes(type.size, '\0');
    if (how.kind != How::sum)
        write_identity(how.kind, type, bytes.data());
    return constant_of(std::move(bytes), type);
}

Fold::Fold(std::span<const Combiner* const> hows, std::span<const Tree> parts) {
    std::vector<Tree> starts, fillers;
    for (std::size_t i = 0; i < hows.size(); ++i) {
        const TypeInfo& type = *parts[i]->type;
        const bool is_text = hows[i]->kind == How::text;
        starts.push_back(start_of(*hows[i], type));
        fillers.push_back(is_text ? zero_of(type) : starts.back());
        built_in = built_in && !is_text;
        rounds = rounds || (holds_floats(type) && (is_text || hows[i]->kind == How::sum));
    }
    start = packed(starts);
    filler = packed(fillers);
    a = given("a", *start->type);
    b = given("b", *start->type);
    std::vector<Tree> each = unpacked(a, hows.size());
    const std::vector<Tree> others = unpacked(b, hows.size());
    for (std::size_t i = 0; i < each.size(); ++i)
        each[i] = combined(*hows[i], each[i], others[i]);
    both = packed(each);
}

void Fold::finish(Recipe& recipe) const {
    recipe.add("combine", Recipe::Form::pure, {a, b}, both);
    recipe.add("filler", Recipe::Form::pure, {}, filler);
    // rusticl 22 makes 0 of a char that is either loaded or a constant.
    const bool is_char = start->kind == Kind::constant && type().base == Base::i8;
    recipe.add("start", Recipe::Form::plain, {},
               is_char ? number_of(start->text.data(), type()) : start);
    recipe.seal();
}

Plan Fold::plan(const Recipe& recipe, Plan::Request request, bool finishes) const {
    Burden& burden = request.burden;
    // A scan moves lanes about, which it can only do with those of one vector.
    burden.can_widen =
        burden.can_widen && built_in && (request.primitive != Primitive::scan || is_scalar(type()));
    burden.is_lanewise = burden.is_lanewise && burden.can_widen;
    return {recipe,
            request,
            {{"BUILT_IN", built_in},
             {"ROUNDS", rounds},
             {"FINISHES", finishes && built_in},
             {"BITS", 0, is_scalar(type()) ? unsigned_like(type()).name : ""},
             {"LEVELS", look_back_levels},
             {"TREE_OFFSET", look_back_offset}}};
}

} // namespace clinch::inline v1::detail::algorithm
