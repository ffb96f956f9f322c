// Cuts OpenCL C into preprocessing tokens. It expands and evaluates nothing.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace clinch::inline v1::detail {

struct Token {
    // A directive's tokens stand between `hash` and `line_end`.
    enum class Kind : std::uint8_t { word, literal, punctuation, hash, line_end, end };
    Kind kind;
    std::string_view text; // digraphs are given as what they stand for

    bool operator==(std::string_view other) const { return text == other; }
};

inline constexpr Token no_token{Token::Kind::end, {}};

// The token at a place that may be past the end.
inline Token token_at(const std::vector<Token>& tokens, std::size_t place) {
    return place < tokens.size() ? tokens[place] : no_token;
}

class Lexer {
public:
    // Takes text with plain line ends.
    explicit Lexer(std::string_view text);
    Lexer(const Lexer&) = delete;
    Lexer& operator=(const Lexer&) = delete;
    ~Lexer() = default;

    Token next();
    // The tokens up to the end of the current directive.
    std::vector<Token> rest_of_directive();
    // The text from a token of this lexer's to the end of its line.
    std::string_view line_from(const Token& token) const;
    // Where the last token starts and ends in the original text.
    std::size_t token_start() const { return original(start_); }
    std::size_t token_end() const { return original(at_); }
    // Whether the text ended inside a comment.
    bool open_comment() const { return open_comment_; }

private:
    std::size_t original(std::size_t offset) const;
    bool skip_blanks();

    std::string text_;                 // with continued lines joined
    std::vector<std::size_t> splices_; // for each character taken out, where
    std::size_t at_ = 0, start_ = 0;
    bool line_start_ = true, in_directive_ = false, open_comment_ = false;
};

bool is_identifier(std::string_view text);
// Some compilers take two question marks and a sign for another character. The lexer does not.
bool has_trigraph(std::string_view text);
// In a comment only the one for a backslash counts, since it may join lines.
bool has_trigraph_that_counts(std::string_view text);

} // namespace clinch::inline v1::detail
