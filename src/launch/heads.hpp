// Tells which function a top-level declaration is about, where that is certain.
#pragma once

#include "launch/outline.hpp"

#include <span>

namespace clinch::inline v1::detail {

// Recognises `SPECIFIERS name(PARAMETERS) {` and the same with `;`, where the name is no macro.
class FunctionHeads {
public:
    explicit FunctionHeads(const Outline::Pieces& macros) : macros_(macros) {}

    // Empty if the declaration is, or could be, anything else.
    std::string_view name_in(const std::vector<Token>& declaration);

private:
    using Tokens = std::vector<Token>;

    std::string_view name_in_one_head(const Tokens& declaration);
    bool has_parameter_list(const Tokens& declaration, const Token& name) const;
    bool are_specifiers(std::span<const Token> tokens, unsigned depth);
    bool is_specifier(std::string_view word, unsigned depth);
    bool is_attribute_macro(std::string_view word) const;
    Tokens outermost(const Tokens& tokens) const;
    bool may_expand_to(const Tokens& tokens, std::initializer_list<std::string_view> wanted) const;

    const Outline::Pieces& macros_;
    std::unordered_map<std::string_view, bool> specifiers_;
};

} // namespace clinch::inline v1::detail
