#include "launch/alignment.hpp"

#include "driver/text.hpp"
#include "launch/outline.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

// Clinch's algorithms define this. They paste vector types, and access buffers by elements.
constexpr std::string_view pasting_is_harmless = "CLINCH_PASTED_TYPES_NEED_NO_ALIGNMENT";

// Whether the word makes a type, or an alignment, that no built-in type's name tells.
bool makes_a_type(std::string_view word) {
    while (word.starts_with('_'))
        word.remove_prefix(1);
    while (word.ends_with('_'))
        word.remove_suffix(1);
    return is_one_of(word, {"aligned", "Alignas", "alignas", "align_value",
                            "builtin_assume_aligned", "ext_vector_type", "vector_size", "typeof",
                            "typeof_unqual", "decltype", "auto", "auto_type"});
}

std::size_t alignment_for(const Token& token) {
    constexpr std::size_t widest_halves = 32;
    if (token.kind != Token::Kind::word)
        return 1;
    if (makes_a_type(token.text))
        return widest_alignment;
    if (token.text.starts_with("vloada_half") || token.text.starts_with("vstorea_half"))
        return widest_halves;
    return find_builtin(token.text).value_or(TypeInfo{}).size;
}

std::size_t alignment_for_all(std::string_view text) {
    // Pasting can make any type's name, and trigraphs can paste.
    if (has_trigraph_that_counts(text))
        return widest_alignment;
    const bool harmless = contains(text, pasting_is_harmless);
    std::size_t needed = 1;
    Lexer lexer(text);
    for (Token token = lexer.next(); token.kind != Token::Kind::end; token = lexer.next())
        needed =
            token == "##" && !harmless ? widest_alignment : std::max(needed, alignment_for(token));
    return needed;
}

} // namespace

std::size_t alignment_needed(std::string_view kernel, const Signature& signature,
                             const Unit* source) {
    if (source == nullptr)
        return widest_alignment;
    std::size_t needed = 1;
    for (const Parameter& p : signature)
        if (p.kind != Parameter::Kind::value && p.base < Base::record)
            needed = std::max(needed, p.size);
    // A source that uses pasting has no outline.
    const auto outline = outline_of(source->text, source->flags);
    if (!outline || !outline->defined_functions.contains(kernel))
        return std::max(needed, alignment_for_all(source->text));
    for (const Piece* piece : outline->reached_from({kernel}))
        for (const Token& token : piece->tokens)
            needed = std::max(needed, alignment_for(token));
    return needed;
}

} // namespace clinch::inline v1::detail
