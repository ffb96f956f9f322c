#include "launch/alignment.hpp"

#include "driver/text.hpp"
#include "launch/outline.hpp"
#include "memory/stand_ins.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

// Clinch's algorithms define this.
constexpr std::string_view by_elements = "CLINCH_ACCESSES_BY_ELEMENTS";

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

std::size_t alignment_beyond_types(const Token& token) {
    constexpr std::size_t widest_halves = 32;
    if (token.kind != Token::Kind::word)
        return 1;
    if (makes_a_type(token.text))
        return widest_alignment;
    if (token.text.starts_with("vloada_half") || token.text.starts_with("vstorea_half"))
        return widest_halves;
    return 1;
}

std::size_t alignment_for(const Token& token) {
    return std::max(alignment_beyond_types(token),
                    find_builtin(token.text).value_or(TypeInfo{}).size);
}

std::size_t alignment_for_all(std::string_view text) {
    // Pasting can make any type's name, and trigraphs can paste.
    if (has_trigraph_that_counts(text))
        return widest_alignment;
    std::size_t needed = 1;
    Lexer lexer(text);
    for (Token token = lexer.next(); token.kind != Token::Kind::end; token = lexer.next())
        needed = token == "##" ? widest_alignment : std::max(needed, alignment_for(token));
    return needed;
}

// The size of the type that the address space at this place goes with, if that is a built-in type
// or a name for one in the signature. A pointer to void becomes any other without a word.
std::optional<std::size_t> size_beside(const std::vector<Token>& tokens, std::size_t at,
                                       const Signature& signature, const Outline& outline) {
    const auto is_qualifier = [](const Token& token) {
        return is_one_of(token.text, {"const", "volatile", "signed", "unsigned"});
    };
    const auto here = tokens.begin() + static_cast<std::ptrdiff_t>(at);
    const auto after = std::find_if_not(here + 1, tokens.end(), is_qualifier);
    const auto before = std::find_if_not(std::reverse_iterator(here), tokens.rend(), is_qualifier);
    if (after == tokens.end() || (*after == "*" && before == tokens.rend()))
        return std::nullopt;
    const std::string_view name = *after == "*" ? before->text : after->text;
    if (*after == "*" && is_one_of((after - 1)->text, {"signed", "unsigned"}))
        return sizeof(cl_int);
    if (name == "size_t")
        return sizeof(cl_long);
    if (outline.macros.contains(name))
        return std::nullopt;
    if (const auto builtin = find_builtin(name))
        return builtin->size;
    const auto known = std::ranges::find(signature, name, &Parameter::type_name);
    return known != signature.end() && known->base < Base::record ? std::optional(known->size)
                                                                  : std::nullopt;
}

} // namespace

std::size_t alignment_needed(std::string_view kernel, const Signature& signature,
                             const Unit* source) {
    if (source == nullptr)
        return widest_alignment;
    if (source->text.contains(by_elements))
        return that_of_the_elements;
    std::size_t needed = 1;
    for (const Parameter& p : signature)
        if ((p.kind == Parameter::Kind::global || p.kind == Parameter::Kind::constant) &&
            p.base < Base::record)
            needed = std::max(needed, p.size);
    // A source that uses pasting has no outline.
    const auto outline = outline_of(source->text, source->flags);
    if (!outline || !outline->defined_functions.contains(kernel))
        return std::max(needed, alignment_for_all(source->text));
    // Before OpenCL C 2.0, each type of pointer to a buffer names its address space. If all those
    // are plain to read, no other type matters.
    bool plain = !asks_for_2_0(source->flags);
    std::size_t of_pointers = needed;
    for (const Piece* piece : outline->reached_from({kernel}))
        for (std::size_t at = 0; at < piece->tokens.size(); ++at) {
            const Token& token = piece->tokens[at];
            needed = std::max(needed, alignment_for(token));
            of_pointers = std::max(of_pointers, alignment_beyond_types(token));
            plain = plain && (token != "typedef" || piece == &outline->rest); // it may hide another
            if (!is_one_of(token.text, {"global", "__global", "constant", "__constant"}))
                continue;
            const auto size = size_beside(piece->tokens, at, signature, *outline);
            plain = plain && size && piece->parameters.empty();
            of_pointers = std::max(of_pointers, size.value_or(1));
        }
    return plain ? of_pointers : needed;
}

} // namespace clinch::inline v1::detail
