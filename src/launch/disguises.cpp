#include "launch/disguises.hpp"

#include "driver/text.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

// Pasting makes names that stand nowhere. Compilers differ on escapes in names, and on whether a
// character beyond ASCII is a letter or a blank.
bool hides_a_name(const Token& token) {
    const auto beyond_ascii = [](unsigned char c) { return c >= 0x80; };
    const bool quoted = token.text.starts_with('"') || token.text.starts_with('\'');
    return token == "##" || token == "\\" ||
           (!quoted && std::ranges::any_of(token.text, beyond_ascii));
}

// A pragma may give a function another's name, and so may `asm` after a declarator, from anywhere.
bool may_rename(const Piece& piece, std::size_t at) {
    const Token& token = piece.tokens[at];
    if (token == "_Pragma") {
        const std::string_view operand = token_at(piece.tokens, at + 2).text;
        const auto words = split(operand, "\" (");
        return !operand.starts_with('"') || words.empty() || !is_harmless_pragma(words[0]);
    }
    // At the start of a macro or a branch, it is not known what stands before it.
    return is_one_of(token.text, {"asm", "__asm", "__asm__"}) &&
           (at == 0 || !is_one_of(piece.tokens[at - 1].text, {";", "{", "}"}));
}

bool hides_or_renames(const Piece* piece) {
    for (std::size_t at = 0; at < piece->tokens.size(); ++at)
        if (hides_a_name(piece->tokens[at]) || may_rename(*piece, at))
            return true;
    return false;
}

// Such a macro could end a function, or begin one.
bool has_unpaired_brackets(const Piece* macro) {
    Brackets brackets;
    return !std::ranges::all_of(macro->tokens, [&](const Token& t) { return brackets.take(t); }) ||
           brackets.depth() != 0;
}

// Whether a macro with parameters is named without its arguments, as in `APPLY(MAX, (1, 2))`.
bool passes_a_macro_on(const Piece& piece, const Outline& outline) {
    const auto has_parameters = [](const auto& macro) { return !macro.second.parameters.empty(); };
    for (std::size_t at = 0; at < piece.tokens.size(); ++at) {
        const auto [first, last] = outline.macros.equal_range(piece.tokens[at].text);
        if (token_at(piece.tokens, at + 1) != "(" && std::any_of(first, last, has_parameters))
            return true;
    }
    return false;
}

// The tokens whose innermost parentheses may hold a macro's arguments. Those are the ones after a
// macro's name. Where macros are passed on, they are all but those of a function's call.
std::vector<std::string_view> possible_arguments(const Piece& piece, const Outline& outline,
                                                 bool passed_on) {
    std::vector<std::string_view> found;
    std::vector<bool> open; // for each parenthesis, whether it may
    Token before = no_token;
    for (const Token& token : piece.tokens) {
        const bool may_be_function =
            before.kind == Token::Kind::word && !piece.is_parameter(before);
        if (token == "(")
            open.push_back(outline.macros.contains(before.text) || (passed_on && !may_be_function));
        else if (token == ")" && !open.empty())
            open.pop_back();
        else if (!open.empty() && open.back())
            found.push_back(token.text);
        before = token;
    }
    return found;
}

bool has_brace_outside_parentheses(const Piece* macro) {
    int depth = 0;
    for (const Token& token : macro->tokens) {
        depth += token == "(" ? 1 : token == ")" ? -1 : 0;
        if (token == "{" && depth == 0)
            return true;
    }
    return false;
}

// A macro of several parameters that is given braces could end a function too, since only
// parentheses hold an argument together: with `#define SWAP(a, b) b a`, `SWAP({, })` is `} {`.
bool may_tear_braces(const std::vector<const Piece*>& used, const Outline& outline) {
    if (std::ranges::none_of(used, [](const Piece* piece) { return piece->parameters.size() > 1; }))
        return false;
    const bool passed_on = std::ranges::any_of(
        used, [&](const Piece* piece) { return passes_a_macro_on(*piece, outline); });
    std::vector<std::string_view> arguments;
    for (const Piece* piece : used)
        std::ranges::copy(possible_arguments(*piece, outline, passed_on),
                          std::back_inserter(arguments));
    return std::ranges::count(arguments, "{") != 0 ||
           std::ranges::any_of(follow(arguments, {&outline.macros}), has_brace_outside_parentheses);
}

} // namespace

bool may_be_disguised(std::string_view text, const Outline& outline) {
    std::vector<std::string_view> all_functions;
    for (const auto& function : outline.functions)
        all_functions.push_back(function.first);
    const auto used = outline.reached_from(std::move(all_functions));
    return has_trigraph_that_counts(text) || std::ranges::any_of(used, hides_or_renames) ||
           std::ranges::any_of(used, has_unpaired_brackets) || may_tear_braces(used, outline);
}

bool is_harmless_pragma(std::string_view word) {
    return is_one_of(word, {"OPENCL", "STDC", "GCC", "clang", "unroll", "nounroll", "ivdep", "pack",
                            "once", "message"});
}

bool Brackets::take(const Token& token) {
    constexpr std::string_view opening = "([{";
    constexpr std::string_view closing = ")]}";
    if (token.kind != Token::Kind::punctuation)
        return true;
    if (opening.contains(token.text[0])) {
        open_ += token.text[0];
    } else if (const auto kind = closing.find(token.text[0]); kind != std::string_view::npos) {
        if (!open_.ends_with(opening[kind]))
            return false;
        open_.pop_back();
    }
    return true;
}

} // namespace clinch::inline v1::detail
