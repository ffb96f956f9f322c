#pragma once

#include "compile/lexer.hpp"

#include <memory>
#include <unordered_map>
#include <unordered_set>

namespace clinch::detail {

// Decides which kernels of a source cannot observe their work-groups or their range.
//
// It reads all conditional branches at once and expands nothing. A kernel is free if each name
// that it can reach, through functions, macros and declarations, is known to be harmless: an
// allowed built-in, something defined in the source, or evidently a variable. All else is doubt.
class ShapeProof {
public:
    ShapeProof(std::string_view text, std::string_view flags);
    // With `little_stack`, a kernel with more than a few array elements of its own is not free
    // either: a driver that keeps a whole group's on one stack could overflow it.
    bool shape_free(std::string_view kernel, bool little_stack) const;

private:
    using Names = std::unordered_set<std::string_view>;
    // A top-level declaration or function, or one definition of a macro.
    struct Piece {
        std::vector<Token> tokens;
        Names parameters; // of a macro
        bool function = false, macro = false;
    };

    bool read(Lexer& lexer);
    void define(const std::vector<Token>& words);
    void index(std::size_t id);
    void link_expansion(std::string_view macro, std::size_t id, Names& seen);
    // Returns the product of the bounds of the piece's private arrays.
    double note_variables(const Piece& piece, Names& variables) const;

    std::unique_ptr<Lexer> lexer_; // owns the tokens' text
    bool readable_ = false;
    std::vector<Piece> pieces_;
    std::vector<std::size_t> declarations_, everywhere_;
    std::unordered_map<std::string_view, std::vector<std::size_t>> macros_, links_;
    Names functions_, unpaired_; // the latter: macros whose brackets do not pair up
    std::size_t budget_ = 0;
};

} // namespace clinch::detail
