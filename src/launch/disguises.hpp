// The ways in which a compiler may cut or name a text's pieces differently than its outline does.
#pragma once

#include "launch/outline.hpp"

namespace clinch::inline v1::detail {

// Whether the text has one of them, in its code or in a macro that the code uses.
bool may_be_disguised(std::string_view text, const Outline& outline);

// By its first word. Others may rename a function, as `redefine_extname` does.
bool is_harmless_pragma(std::string_view word);

// Follows brackets of all three kinds.
class Brackets {
public:
    // Returns false if the token closes a bracket that is not the innermost open one.
    bool take(const Token& token);
    std::size_t depth() const { return open_.size(); }

private:
    std::string open_;
};

} // namespace clinch::inline v1::detail
