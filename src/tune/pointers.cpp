#include "tune/pointers.hpp"

#include "driver/text.hpp"
#include "launch/builtins.hpp"
#include "launch/disguises.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

bool is_global(const Token& token) { return token == "global" || token == "__global"; }

bool is_qualifier(const Token& token) {
    return is_one_of(token.text, {"const", "volatile", "restrict", "__restrict", "__restrict__"});
}

bool may_end_type(const Token& token) {
    return token.kind == Token::Kind::word && !starts_expression(token.text);
}

// Reads one piece, with its qualifiers left out.
class PointerScan {
public:
    PointerScan(const Piece& piece, const Outline& outline) : piece_(piece), outline_(outline) {
        std::ranges::remove_copy_if(piece.tokens, std::back_inserter(tokens_), is_qualifier);
        for (std::size_t at = 1; at < tokens_.size(); ++at) {
            if (tokens_[at].kind != Token::Kind::word || after(at) == "(")
                continue;
            if (before(at) == "*" && may_end_type(before(at - 1)))
                addresses_.insert(tokens_[at].text);
            else if (may_end_type(before(at)))
                (after(at) == "[" ? addresses_ : numbers_).insert(tokens_[at].text);
        }
    }

    bool finds_pointers(bool generic) const {
        for (std::size_t at = 0; at < tokens_.size(); ++at) {
            if (is_one_of(tokens_[at].text, {"typeof", "__typeof__"}) || hides_pointer(at))
                return true;
            if (tokens_[at] != "*")
                continue;
            // A type that ends a macro, or is the argument of one, can stand anywhere.
            if (is_second_level(at) || after(at) == no_token.text || after(at) == ",")
                return true;
            if (after(at) == ")" && (generic || casts_to_global(at)) && !is_address(at + 2))
                return true;
        }
        return false;
    }

private:
    Token before(std::size_t at) const { return at != 0 ? tokens_[at - 1] : no_token; }
    Token after(std::size_t at) const { return token_at(tokens_, at + 1); }

    template <class Predicate>
    bool expands_to(const Token& token, Predicate predicate) const {
        return predicate(token) ||
               std::ranges::any_of(follow({token.text}, {&outline_.macros}),
                                   [&](const Piece* macro) {
                                       return std::ranges::any_of(macro->tokens, predicate);
                                   });
    }

    // `T* global*`, or `T**` where that is no product with what a pointer points to.
    bool is_second_level(std::size_t at) const {
        if (after(at + 1) == "*" && expands_to(after(at), is_global))
            return true;
        return after(at) == "*" && may_end_type(before(at)) &&
               (after(at + 1) == ")" || is_plain_keyword(before(at).text) ||
                may_end_type(before(at - 1)));
    }

    // Whether a typedef, a struct or a union starts here that has a star outside of array bounds.
    bool hides_pointer(std::size_t at) const {
        const bool is_typedef = tokens_[at] == "typedef";
        if (!is_typedef && !is_one_of(tokens_[at].text, {"struct", "union"}))
            return false;
        int braces = 0, bounds = 0;
        for (++at; at < tokens_.size(); ++at) {
            const Token& token = tokens_[at];
            braces += token == "{" ? 1 : token == "}" ? -1 : 0;
            bounds += token == "[" ? 1 : token == "]" ? -1 : 0;
            if (braces == 0 &&
                (token == ";" || (!is_typedef && is_one_of(token.text, {"*", "=", ",", "}"}))))
                return false;
            // `struct s x) {` starts the body of a function, and `aligned(8))) {` that of the
            // struct.
            if (!is_typedef && braces == 0 && token == ")" && before(at) != ")" && after(at) != ")")
                return false;
            if (bounds == 0 && (is_typedef || braces != 0) &&
                expands_to(token, [](const Token& each) { return each == "*"; }))
                return true;
        }
        return false;
    }

    // For the star that ends a cast.
    bool casts_to_global(std::size_t at) const {
        for (; at != 0 && before(at).kind == Token::Kind::word; --at)
            if (piece_.is_parameter(before(at)) || expands_to(before(at), is_global))
                return true;
        return before(at) != "(" || after(at) == ")"; // it is not plain, or is one to rows
    }

    // Whether the expression that starts here evidently starts with an address.
    bool is_address(std::size_t at) const {
        // In parentheses, the value may be that of a later operand.
        Brackets brackets;
        for (std::size_t in = at; in < tokens_.size() && (in == at || brackets.depth() != 0); ++in)
            if (!brackets.take(tokens_[in]) || tokens_[in] == "?" ||
                (tokens_[in] == "," && brackets.depth() == 1))
                return false;
        for (; token_at(tokens_, at) == "("; ++at) {
            std::size_t end = at + 1;
            while (token_at(tokens_, end).kind == Token::Kind::word)
                ++end;
            if (token_at(tokens_, end) == "*" && after(end) == ")")
                return true; // another cast, which is checked in its turn
        }
        const std::string_view name = token_at(tokens_, at).text;
        return name == "&" ||
               (addresses_.contains(name) && !numbers_.contains(name) &&
                !piece_.parameters.contains(name) && !is_one_of(after(at).text, {"[", "."}));
    }

    const Piece& piece_;
    const Outline& outline_;
    std::vector<Token> tokens_;
    Words addresses_, numbers_; // the names that it declares as pointers or arrays, and the others
};

} // namespace

bool may_find_pointers(std::span<const Piece* const> pieces, const Outline& outline, bool generic) {
    return std::ranges::any_of(pieces, [&](const Piece* piece) {
        const bool is_prototype = piece->end != 0 && piece->tokens.back() == ";";
        return !is_prototype && PointerScan(*piece, outline).finds_pointers(generic);
    });
}

} // namespace clinch::inline v1::detail
