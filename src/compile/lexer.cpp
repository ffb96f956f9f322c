#include "compile/lexer.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace clinch::inline v1::detail {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool in_word(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' ||
           c == '$' || static_cast<unsigned char>(c) >= 0x80;
}

constexpr std::array<std::array<std::string_view, 2>, 9> long_punctuation{{{"%:%:", "##"},
                                                                           {"##", "##"},
                                                                           {"%:", "#"},
                                                                           {"<%", "{"},
                                                                           {"%>", "}"},
                                                                           {"<:", "["},
                                                                           {":>", "]"},
                                                                           {"->", "."},
                                                                           {"==", "=="}}};

} // namespace

bool is_identifier(std::string_view text) {
    return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, in_word);
}

bool has_trigraph(std::string_view text) {
    for (auto at = text.find("??"); at != std::string_view::npos; at = text.find("??", at + 1))
        if (text.substr(at + 2, 1).find_first_of("=/'()!<>-") != std::string_view::npos)
            return true;
    return false;
}

bool has_trigraph_that_counts(std::string_view text) {
    if (!has_trigraph(text))
        return false;
    Lexer lexer(text);
    while (lexer.next().kind != Token::Kind::end) {
        // With two more characters, for one that only starts in the token.
        const std::size_t start = lexer.token_start();
        if (has_trigraph(text.substr(start, lexer.token_end() - start + 2)))
            return true;
    }
    return text.contains("?\?/");
}

Lexer::Lexer(std::string_view text) {
    text_.reserve(text.size());
    std::size_t done = 0;
    for (auto at = text.find('\\'); at != std::string_view::npos; at = text.find('\\', at + 1)) {
        // Compilers allow blanks between the backslash and the line's end.
        const auto end = text.find_first_not_of(" \t\v\f", at + 1);
        if (end == std::string_view::npos || text[end] != '\n')
            continue;
        text_.append(text, done, at - done);
        splices_.insert(splices_.end(), end + 1 - at, text_.size());
        done = end + 1;
    }
    text_.append(text, done);
}

std::size_t Lexer::original(std::size_t offset) const {
    return offset +
           static_cast<std::size_t>(std::ranges::upper_bound(splices_, offset) - splices_.begin());
}

// Returns false at the end of the text or of a directive.
bool Lexer::skip_blanks() {
    while (at_ < text_.size()) {
        const char c = text_[at_];
        if (c == '\n' && in_directive_)
            return false;
        if (c == '\n' || c == ' ' || c == '\t' || c == '\v' || c == '\f') {
            line_start_ = line_start_ || c == '\n';
            ++at_;
        } else if (c == '/' && text_[at_ + 1] == '/') {
            at_ = std::min(text_.find('\n', at_), text_.size());
        } else if (c == '/' && text_[at_ + 1] == '*') {
            const auto end = text_.find("*/", at_ + 2);
            open_comment_ = end == std::string::npos;
            at_ = open_comment_ ? text_.size() : end + 2;
        } else {
            return true;
        }
    }
    return false;
}

Token Lexer::next() {
    const bool more = skip_blanks();
    start_ = at_;
    if (!more)
        return {std::exchange(in_directive_, false) ? Token::Kind::line_end : Token::Kind::end, {}};
    const bool first = std::exchange(line_start_, false);
    const std::string_view rest = std::string_view(text_).substr(at_);
    const auto take = [&](Token::Kind kind, std::size_t size) {
        at_ += size;
        return Token{kind, rest.substr(0, size)};
    };
    const char c = rest[0];
    std::size_t size = 1;
    if (in_word(c)) {
        while (size < rest.size() && (in_word(rest[size]) || (is_digit(c) && rest[size] == '.')))
            ++size;
        return take(is_digit(c) ? Token::Kind::literal : Token::Kind::word, size);
    }
    if (c == '"' || c == '\'') {
        // A lone quote, as in prose under `#if 0`, ends with its line.
        while (size < rest.size() && rest[size] != c && rest[size] != '\n')
            size += rest[size] == '\\' ? 2U : 1U;
        return take(Token::Kind::literal,
                    std::min(size < rest.size() && rest[size] == c ? size + 1 : size, rest.size()));
    }
    Token token{Token::Kind::punctuation, rest.substr(0, 1)};
    for (const auto& [spelling, meaning] : long_punctuation) {
        if (c == spelling[0] && rest.starts_with(spelling)) {
            size = spelling.size();
            token.text = meaning;
            break;
        }
    }
    at_ += size;
    if (first && token == "#") {
        in_directive_ = true;
        token.kind = Token::Kind::hash;
    }
    return token;
}

std::vector<Token> Lexer::rest_of_directive() {
    std::vector<Token> tokens;
    while (in_directive_)
        if (const Token token = next(); token.kind != Token::Kind::line_end)
            tokens.push_back(token);
    return tokens;
}

std::string_view Lexer::line_from(const Token& token) const {
    if (token != "<" && token.kind == Token::Kind::punctuation)
        return {}; // may be a digraph's meaning, which is not in the text
    const auto rest =
        std::string_view(text_).substr(static_cast<std::size_t>(token.text.data() - text_.data()));
    return rest.substr(0, rest.find('\n'));
}

} // namespace clinch::inline v1::detail
