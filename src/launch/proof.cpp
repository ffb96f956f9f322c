#include "launch/proof.hpp"

#include "launch/builtins.hpp"
#include "launch/declarations.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {

ShapeProof::ShapeProof(std::string_view text, std::string_view flags)
    : outline_(outline_of(text, flags)) {
    if (!outline_)
        return;
    declared_ = declared_names(*outline_);
    declared_.insert(outline_->tested.begin(), outline_->tested.end());
    rest_tells_nothing_ = tell_nothing(outline_->reached_from({}));
}

bool ShapeProof::shape_free(std::string_view kernel) const {
    return rest_tells_nothing_ && outline_->defined_functions.contains(kernel) &&
           tell_nothing(follow({kernel}, {&outline_->macros, &outline_->functions}));
}

bool ShapeProof::tell_nothing(const std::vector<const Piece*>& pieces) const {
    return std::ranges::all_of(pieces, [&](const Piece* piece) { return tells_nothing(*piece); });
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

} // namespace clinch::inline v1::detail
