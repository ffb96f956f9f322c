// Tells which parts of a source a kernel can reach, without expanding a macro or evaluating a
// condition: all branches of every #if are read at once.
//
// Macros and plainly written functions are pieces with a name. Everything else is the rest. A
// kernel reaches the rest, and every piece whose name stands in something that it reaches. So a
// function that is not recognised as one is merely reached too often. This holds as long as the
// compiler sees the pieces begin and end where they do here, and knows them by the same names. A
// text in which that is not certain has no outline.
#pragma once

#include "compile/lexer.hpp"

#include <memory>
#include <optional>
#include <unordered_map>
#include <unordered_set>

namespace clinch::inline v1::detail {

using Words = std::unordered_set<std::string_view>;

struct Piece {
    // In code, a token of the kind `hash` stands for each "#if", "#elif", "#else" and "#endif".
    std::vector<Token> tokens;
    Words parameters = {};          // of a macro
    std::size_t begin = 0, end = 0; // of a function in the text

    bool is_parameter(const Token& token) const { return parameters.contains(token.text); }
};

struct Outline {
    using Pieces = std::unordered_multimap<std::string_view, Piece>;

    // The rest, the named macros and functions, and all that these reach.
    std::vector<const Piece*> reached_from(std::vector<std::string_view> names) const;

    std::unique_ptr<Lexer> lexer; // owns the tokens' text
    Pieces macros, functions;     // the latter with their prototypes
    Words defined_functions;      // those that have a body
    Words tested;                 // by #ifdef or `defined`
    Piece rest;
    // The names of pieces that the compiler's own macros and functions may use. They count as
    // standing in the rest.
    std::vector<std::string_view> overriding;
};

std::optional<Outline> outline_of(std::string_view text, std::string_view flags);

// The pieces that have one of the names, those that have a name which stands in these, and so on.
std::vector<const Piece*> follow(std::vector<std::string_view> names,
                                 std::initializer_list<const Outline::Pieces*> among);

} // namespace clinch::inline v1::detail
