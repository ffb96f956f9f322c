#include "launch/alignment.hpp"

#include "compile/lexer.hpp"
#include "driver/text.hpp"

#include <algorithm>

namespace clinch::detail {

std::size_t alignment_needed(const Signature& signature, const Unit* source) {
    if (source == nullptr)
        return widest_alignment;
    std::size_t needed = 1;
    bool generic = false;
    for (const Parameter& p : signature) {
        generic = generic || p.type_name() == "void";
        if (p.kind != Parameter::Kind::value && p.base < Base::record)
            needed = std::max(needed, p.size);
    }
    // Pasting can make any type's name. But a kernel with an untyped pointer is taken to be generic
    // code that knows what it may be given, as Clinch's own algorithms are.
    Lexer lexer(source->text);
    for (Token token = lexer.next(); token.kind != Token::Kind::end; token = lexer.next()) {
        if ((token == "##" && !generic) || contains(token.text, "a_half16") ||
            is_one_of(token.text, {"aligned", "__aligned__", "_Alignas", "alignas",
                                   "ext_vector_type", "vector_size"}))
            return widest_alignment;
        if (token.kind == Token::Kind::word)
            needed = std::max(needed, find_builtin(token.text).value_or(TypeInfo{}).size);
    }
    return needed;
}

} // namespace clinch::detail
