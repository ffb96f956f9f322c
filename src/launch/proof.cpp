#include "launch/proof.hpp"

#include "launch/builtins.hpp"
#include "launch/declarations.hpp"

namespace clinch::inline v1::detail {

ShapeProof::ShapeProof(std::string_view text, std::string_view flags)
    : outline_(outline_of(text, flags)) {
    if (!outline_)
        return;
    declared_ = declared_names(*outline_);
    declared_.insert(outline_->tested.begin(), outline_->tested.end());
    add_telling_names(outline_->reached_from({}), of_the_rest_);
}

bool ShapeProof::shape_free(std::string_view kernel) const {
    const auto names = telling_names(kernel);
    return names && names->empty();
}

std::optional<Words> ShapeProof::telling_names(std::string_view kernel) const {
    if (!outline_ || !outline_->defined_functions.contains(kernel))
        return std::nullopt;
    Words names = of_the_rest_;
    add_telling_names(follow({kernel}, {&outline_->macros, &outline_->functions}), names);
    return names;
}

void ShapeProof::add_telling_names(const std::vector<const Piece*>& pieces, Words& names) const {
    for (const Piece* piece : pieces)
        for (std::size_t at = 0; at < piece->tokens.size(); ++at)
            if (may_tell(*piece, at))
                names.insert(piece->tokens[at].text);
}

bool ShapeProof::may_tell(const Piece& piece, std::size_t at) const {
    const Token& token = piece.tokens[at];
    if (token.kind != Token::Kind::word || piece.is_parameter(token))
        return false;
    const std::string_view name = token.text;
    // The source's own definition of such a name may be in a branch that is not compiled.
    if (is_reserved(name))
        return true;
    const bool harmless = is_plain_keyword(name) || is_harmless_builtin(name);
    // What these stand for is reached too, and is checked in its turn.
    const bool defined =
        outline_->macros.contains(name) || outline_->defined_functions.contains(name);
    const bool variable = declared_.contains(name) && token_at(piece.tokens, at + 1) != "(";
    return !harmless && !defined && !variable;
}

} // namespace clinch::inline v1::detail
