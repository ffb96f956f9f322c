#include "launch/heads.hpp"

#include "driver/text.hpp"
#include "launch/builtins.hpp"
#include "launch/disguises.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {

std::string_view FunctionHeads::name_in(const Tokens& declaration) {
    if (const std::string_view name = name_in_one_head(declaration); !name.empty())
        return name;
    // `#if HEAD #else HEAD #endif {` will do, if either way gives the same name.
    std::vector<Tokens::const_iterator> marks;
    for (auto at = declaration.begin(); at != declaration.end() && *at != "{"; ++at)
        if (at->kind == Token::Kind::hash)
            marks.push_back(at);
    if (marks.size() < 3)
        return "";
    const auto last = std::span(marks).last(3);
    if (*last[0] != "#if" || *last[1] != "#else" || *last[2] != "#endif")
        return "";
    const auto name_with = [&](std::size_t branch) {
        Tokens taken(declaration.begin(), last[0]);
        taken.insert(taken.end(), last[branch] + 1, last[branch + 1]);
        taken.insert(taken.end(), last[2] + 1, declaration.end());
        return name_in_one_head(taken);
    };
    const std::string_view name = name_with(0);
    return name == name_with(1) ? name : "";
}

std::string_view FunctionHeads::name_in_one_head(const Tokens& declaration) {
    const Tokens tokens = outermost(declaration);
    const bool has_body = !tokens.empty() && tokens.back() == "}";
    const std::size_t ending = has_body ? 5 : 4; // name ( ) { }, or name ( ) ;
    if (tokens.size() <= ending || (!has_body && tokens.back() != ";"))
        return "";
    const auto specifiers = std::span(tokens).first(tokens.size() - ending);
    const Token& name = tokens[specifiers.size()];
    if (name.kind != Token::Kind::word || macros_.contains(name.text) ||
        tokens[specifiers.size() + 1] != "(" || !are_specifiers(specifiers, 0))
        return "";
    // `static Type (f);` declares f. That matters only if an attribute makes it another function.
    if (!has_body && may_expand_to(declaration, {"alias", "__alias__", "weakref", "__weakref__"}))
        return "";
    return has_parameter_list(declaration, name) ? name.text : "";
}

// In `static Type (f(int x)) {`, what looks like a name is a type, and the function is f. Such
// parentheses hold further ones, and no comma outside of those.
bool FunctionHeads::has_parameter_list(const Tokens& declaration, const Token& name) const {
    const auto is_name = [&](const Token& token) { return token.text.data() == name.text.data(); };
    auto at = std::ranges::find_if(declaration, is_name) + 1;
    if (*at != "(")
        return false;
    Tokens inside;
    Brackets brackets;
    bool conditional = false;
    for (++at; brackets.take(*at); ++at) {
        conditional = conditional || at->kind == Token::Kind::hash;
        if (*at == "," && brackets.depth() == 0 && !conditional)
            return true;
        inside.push_back(*at);
    }
    return !may_expand_to(outermost(inside), {"("});
}

// Words and stars, under any conditions, and macros that stand for no more than that.
bool FunctionHeads::are_specifiers(std::span<const Token> tokens, unsigned depth) {
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        const Token& token = tokens[at];
        if (token.kind != Token::Kind::word) {
            if (token != "*" && token.kind != Token::Kind::hash)
                return false;
        } else if (at + 1 < tokens.size() && tokens[at + 1] == "(" &&
                   is_attribute_macro(token.text)) {
            at += 2; // its parentheses
        } else if (starts_expression(token.text) || !is_specifier(token.text, depth)) {
            return false;
        }
    }
    return true;
}

bool FunctionHeads::is_specifier(std::string_view word, unsigned depth) {
    constexpr unsigned deepest = 16;
    if (const auto known = specifiers_.find(word); known != specifiers_.end())
        return known->second;
    const auto [first, last] = macros_.equal_range(word);
    specifiers_[word] = false; // while it is being looked at
    return specifiers_[word] = std::all_of(first, last, [&](const auto& macro) {
               return depth < deepest && macro.second.parameters.empty() &&
                      are_specifiers(outermost(macro.second.tokens), depth + 1);
           });
}

// One that takes arguments and stands for attributes, or for nothing.
bool FunctionHeads::is_attribute_macro(std::string_view word) const {
    const auto [first, last] = macros_.equal_range(word);
    return first != last && std::all_of(first, last, [&](const auto& macro) {
               const Words& parameters = macro.second.parameters;
               return !parameters.empty() && !parameters.contains("__attribute__") &&
                      outermost(macro.second.tokens).empty();
           });
}

// Without what stands in brackets, and without attributes.
FunctionHeads::Tokens FunctionHeads::outermost(const Tokens& tokens) const {
    Tokens kept;
    Brackets brackets;
    for (const Token& token : tokens) {
        const bool was_outside = brackets.depth() == 0;
        brackets.take(token);
        if (was_outside || brackets.depth() == 0)
            kept.push_back(token);
        const std::size_t size = kept.size();
        if (size >= 3 && kept[size - 3] == "__attribute__" && kept.back() == ")" &&
            !macros_.contains("__attribute__"))
            kept.resize(size - 3);
    }
    return kept;
}

// Whether a wanted token is among these, or in a macro that they reach.
bool FunctionHeads::may_expand_to(const Tokens& tokens,
                                  std::initializer_list<std::string_view> wanted) const {
    const auto has_one = [&](const Tokens& some) {
        return std::ranges::any_of(some, [&](const Token& t) { return is_one_of(t.text, wanted); });
    };
    std::vector<std::string_view> names(tokens.size());
    std::ranges::transform(tokens, names.begin(), &Token::text);
    return has_one(tokens) ||
           std::ranges::any_of(follow(std::move(names), {&macros_}), has_one, &Piece::tokens);
}

} // namespace clinch::inline v1::detail
