#include "launch/proof.hpp"

#include "driver/text.hpp"
#include "launch/builtins.hpp"
#include "launch/declarations.hpp"

#include <algorithm>

namespace clinch::detail {

ShapeProof::ShapeProof(std::string_view text, std::string_view flags) {
    constexpr std::size_t longest = std::size_t{8} << 20;
    // C++ calls functions without naming them, and a flag such as -fms-extensions adds syntax.
    if (text.size() > longest || contains(flags, "++") || contains(flags, " -f"))
        return;
    outline_ = outline_of(text);
    if (outline_)
        declared_ = declared_names(*outline_);
}

bool ShapeProof::shape_free(std::string_view kernel) const {
    if (!outline_ || !outline_->defined_functions.contains(kernel))
        return false;
    return std::ranges::all_of(outline_->reached_from({kernel}),
                               [&](const Piece* piece) { return tells_nothing(*piece); });
}

bool ShapeProof::tells_nothing(const Piece& piece) const {
    for (std::size_t at = 0; at < piece.tokens.size(); ++at) {
        const Token& token = piece.tokens[at];
        if (token.kind != Token::Kind::word || piece.is_parameter(token))
            continue;
        const std::string_view name = token.text;
        // The source's own definition of such a name may be in a branch that is not compiled.
        if (is_reserved(name))
            return false;
        const bool harmless = is_plain_keyword(name) || is_harmless_builtin(name);
        // What these stand for is reached too, and is checked in its turn.
        const bool defined =
            outline_->macros.contains(name) || outline_->defined_functions.contains(name);
        const bool variable = declared_.contains(name) && token_at(piece.tokens, at + 1) != "(";
        if (!harmless && !defined && !variable)
            return false;
    }
    return true;
}

} // namespace clinch::detail
