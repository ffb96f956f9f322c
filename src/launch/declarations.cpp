#include "launch/declarations.hpp"

#include "driver/text.hpp"
#include "launch/builtins.hpp"

#include <algorithm>
#include <span>

namespace clinch::inline v1::detail {
namespace {

// A word that can only be part of a type if a name follows it: not `return`, for one.
bool may_be_type(const Token& token) {
    return token.kind == Token::Kind::word && !starts_expression(token.text);
}

// The token so many places back, counted from 1.
Token back(std::span<const Token> before, std::size_t places) {
    return places <= before.size() ? before[before.size() - places] : no_token;
}

class DeclarationScan {
public:
    explicit DeclarationScan(const Outline& outline) : outline_(outline) {}

    void scan(const Piece& piece) {
        std::vector<Statement> open(1); // one for each open bracket
        for (std::size_t at = 0; at < piece.tokens.size(); ++at) {
            const Token& token = piece.tokens[at];
            const auto before = std::span(piece.tokens).first(at);
            if (token == "(" || token == "[" || token == "{")
                open.push_back({.lists_names = token == "{" && (back(before, 1) == "enum" ||
                                                                back(before, 2) == "enum")});
            else if ((token == ")" || token == "]" || token == "}") && open.size() > 1)
                open.pop_back();
            else if (token == ";")
                open.back() = {};
            else if (token == "typedef")
                open.back().is_typedef = true;
            else if (token.kind == Token::Kind::word && !piece.is_parameter(token))
                note(token.text, before, token_at(piece.tokens, at + 1), open.back());
        }
    }

    Words names;

private:
    struct Statement {
        bool lists_names = false; // it has declared one, so a comma brings the next
        bool is_typedef = false;
    };

    void note(std::string_view name, std::span<const Token> before, const Token& after,
              Statement& statement) {
        if (after == "(")
            return;
        if (is_declared(before, after, statement)) {
            names.insert(name);
            statement.lists_names = true;
            if (statement.is_typedef)
                types_.insert(name);
        } else if (is_one_of(back(before, 1).text, {".", "goto"}) || after == "=" || after == "[") {
            names.insert(name); // a member or a label, or it is assigned to or indexed
        }
    }

    // `int x`, `real* x`, the y of `int x, y` and of `enum { y }`, and `struct { ... } x;`.
    bool is_declared(std::span<const Token> before, const Token& after,
                     const Statement& statement) const {
        bool pointer = false;
        while (back(before, 1) == "*" || back(before, 1).kind == Token::Kind::hash) {
            pointer = pointer || back(before, 1) == "*";
            before = before.first(before.size() - 1);
        }
        const Token last = back(before, 1);
        if (last == "," || last == "{")
            return statement.lists_names;
        if (last == "}" || (last == ")" && statement.is_typedef))
            return after == ";" || after == ",";
        // `a * b` is a product, unless `a` is known to be a type or follows one, as in `const a`.
        return may_be_type(last) &&
               (!pointer || is_plain_keyword(last.text) || types_.contains(last.text) ||
                outline_.macros.contains(last.text) || may_be_type(back(before, 2)));
    }

    const Outline& outline_;
    Words types_;
};

} // namespace

Words declared_names(const Outline& outline) {
    DeclarationScan scan(outline);
    scan.scan(outline.rest); // first, for its typedefs
    for (const auto* pieces : {&outline.macros, &outline.functions})
        for (const auto& piece : *pieces)
            scan.scan(piece.second);
    return std::move(scan.names);
}

} // namespace clinch::inline v1::detail
