#include "tune/freedoms.hpp"

#include "driver/fail.hpp"
#include "launch/builtins.hpp"
#include "launch/disguises.hpp"
#include "tune/budget.hpp"
#include "tune/forms.hpp"
#include "tune/pointers.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

template <class Predicate>
bool any_token(const std::vector<const Piece*>& pieces, Predicate predicate) {
    return std::ranges::any_of(
        pieces, [&](const Piece* piece) { return std::ranges::any_of(piece->tokens, predicate); });
}

// Whether the predicate holds for a token and the next one.
template <class Predicate>
bool any_pair(const std::vector<const Piece*>& pieces, Predicate predicate) {
    return std::ranges::any_of(pieces, [&](const Piece* piece) {
        return std::ranges::adjacent_find(piece->tokens, predicate) != piece->tokens.end();
    });
}

// Where a function's own `static` may stand: in braces, or in a macro that is not for functions.
bool may_declare_static(const Piece* piece, const Outline& outline) {
    const bool is_macro = std::ranges::any_of(
        outline.macros, [&](const auto& each) { return &each.second == piece; });
    int depth = 0;
    for (std::size_t at = 0; at < piece->tokens.size(); ++at) {
        const Token& token = piece->tokens[at];
        depth += token == "{" ? 1 : token == "}" ? -1 : 0;
        if (token == "static" && (depth != 0 || is_macro) &&
            !is_one_of(token_at(piece->tokens, at + 1).text, {"inline", "constant", "__constant"}))
            return true;
    }
    return false;
}

// Whether any declaration outside the functions is other than a type or a constant.
bool may_declare_variable(const Outline& outline) {
    const auto is_end = [](const Token& token) { return token == ";"; };
    Brackets brackets;
    std::vector<std::string_view> outermost; // of this declaration
    for (const Token& token : outline.rest.tokens) {
        brackets.take(token);
        // With either of these, a word may belong to another declaration than it seems to.
        if (brackets.depth() == 0 && ((token.kind == Token::Kind::hash && !outermost.empty()) ||
                                      any_token(follow({token.text}, {&outline.macros}), is_end)))
            return true;
        if (brackets.depth() != 0 || token.kind == Token::Kind::hash)
            continue;
        if (token != ";") {
            outermost.push_back(token.text);
            continue;
        }
        const auto has = [&](std::string_view word) {
            return std::ranges::count(outermost, word) != 0;
        };
        const auto value = std::ranges::find(outermost, "=");
        const bool is_type =
            outermost.empty() || has("typedef") || (outermost.back() == "}" && !has("="));
        const bool is_constant = (has("constant") || has("__constant") || has("sampler_t")) &&
                                 std::find(outermost.begin(), value, "*") == value;
        if (!is_type && !is_constant)
            return true;
        outermost.clear();
    }
    return false;
}

// A printf for debugging stands under a condition that only the compiler can decide. So it is asked
// to count the uses, unless that would take long.
bool may_print(const Module& module, const Outline& outline, const KernelCore& kernel) {
    const auto reached = outline.reached_from({kernel.name});
    const bool is_certain = std::ranges::any_of(reached, [](const Piece* piece) {
        return piece->end != 0 && std::ranges::count(piece->tokens, "printf", &Token::text) != 0 &&
               std::ranges::count(piece->tokens, Token::Kind::hash, &Token::kind) == 0;
    });
    if (is_certain || outline.macros.contains("printf") || outline.tested.contains("printf") ||
        !may_start_build(static_cast<double>(module.build_time.count()), 0))
        return true;
    Unit unit = *module.unit();
    unit.text = "#define CLINCH_DROP(count)\n#define CLINCH_COUNT(count) CLINCH_DROP(count)\n"
                "#undef printf\n#define printf CLINCH_COUNT(__COUNTER__) sizeof\n" +
                text_for(unit.text, outline, kernel.name, false);
    bool silent = false;
    best_effort([&] {
        const Executable counted(
            module.target,
            build_unit(module.target, unit,
                       "\n#if defined(__COUNTER__) && __COUNTER__ == 0\n__kernel void "
                       "clinch_silent(int clinch_0) {}\n#endif\n",
                       {}),
            {});
        silent = std::ranges::binary_search(counted.names(), "clinch_silent");
    });
    return !silent;
}

std::string obstacle_to(ProgramCore& program, const KernelCore& kernel, const Words& names) {
    std::vector<std::string_view> unknown;
    std::ranges::remove_copy_if(names, std::back_inserter(unknown), concerns_work_items_alone);
    if (!unknown.empty())
        return fmt::format("it uses {}", std::ranges::min(unknown));
    if (std::ranges::count(kernel.signature, Parameter::Kind::unknown, &Parameter::kind) != 0)
        return "it has a parameter of an unknown kind";
    const Outline& outline = *program.proof().outline();
    const auto reached = outline.reached_from({kernel.name});
    if (program.module.has_state() &&
        (may_declare_variable(outline) || std::ranges::any_of(reached, [&](const Piece* p) {
             return may_declare_static(p, outline);
         })))
        return "its program may have variables";
    // Older compilers only warn of a number that is taken for a pointer.
    if (may_find_pointers(reached, outline, asks_for_2_0(program.module.unit()->flags)) ||
        program.module.log().contains("integer to pointer"))
        return "a cast, typedef or struct may give it pointers from memory or from numbers";
    return "";
}

// Whether anything but the kernel's own body, and the macros that it uses, asks for an id.
bool helpers_ask_for_ids(const Outline& outline, std::string_view kernel) {
    std::vector<std::string_view> helpers;
    for (const Piece* piece : outline.reached_from({kernel}))
        for (const Token& token : piece->tokens)
            if (token != kernel && outline.functions.contains(token.text))
                helpers.push_back(token.text);
    return outline.macros.contains("get_global_id") ||
           any_token(outline.reached_from(std::move(helpers)),
                     [](const Token& token) { return token == "get_global_id"; });
}

} // namespace

Freedoms freedoms_of(ProgramCore& program, const KernelCore& kernel) {
    auto names = program.proof().telling_names(kernel.name);
    if (!names)
        return {"its source has token pasting, or something else that hides what it reaches"};
    const Outline& outline = *program.proof().outline();
    if (names->contains("printf") && !may_print(program.module, outline, kernel))
        names->erase("printf");
    Freedoms freedoms{obstacle_to(program, kernel, *names)};
    if (!freedoms.obstacle.empty())
        return freedoms;
    freedoms.may_regroup = names->empty();
    const auto reached = outline.reached_from({kernel.name});
    freedoms.is_solitary =
        !any_token(reached, [](const Token& token) { return synchronises(token.text); });
    freedoms.divides = any_pair(reached, [](const Token& a, const Token& b) {
        return (a == "/" || a == "%") && b.kind != Token::Kind::literal;
    });
    freedoms.may_round = any_token(reached, [](const Token& token) {
        const auto type = find_builtin(token.text);
        return type ? type->base >= Base::f16
                    : token.text.ends_with("_imagef") ||
                          (token.kind == Token::Kind::literal && token.text.contains("."));
    });
    freedoms.casts_pointers =
        any_pair(reached, [](const Token& a, const Token& b) { return a == "*" && b == ")"; });
    freedoms.may_merge_ids =
        freedoms.may_regroup && freedoms.is_solitary && !helpers_ask_for_ids(outline, kernel.name);
    return freedoms;
}

} // namespace clinch::inline v1::detail
