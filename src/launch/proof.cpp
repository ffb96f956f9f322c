#include "launch/proof.hpp"

#include "driver/text.hpp"
#include "launch/builtins.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace clinch::detail {
namespace {

int nesting(const Token& token) {
    if (token.kind != Token::Kind::punctuation)
        return 0;
    return contains("([{", token.text) ? 1 : contains(")]}", token.text) ? -1 : 0;
}

bool is_word(const Token& token) { return token.kind == Token::Kind::word; }

// The token at a place that may be outside the list.
Token at(const std::vector<Token>& tokens, std::size_t place) {
    return place < tokens.size() ? tokens[place] : Token{Token::Kind::end, {}};
}

// Reads past a branch that is never compiled, and returns the directive that ends it.
std::string_view skip_branch(Lexer& lexer) {
    int depth = 0;
    for (Token token = lexer.next(); token.kind != Token::Kind::end; token = lexer.next()) {
        const auto name =
            token.kind == Token::Kind::hash ? at(lexer.rest_of_directive(), 0).text : "";
        if (depth == 0 && (name == "endif" || name.starts_with("el")))
            return name;
        depth += name.starts_with("if") ? 1 : name == "endif" ? -1 : 0;
    }
    return "";
}

bool has_token(const std::vector<Token>& tokens, std::string_view text) {
    return std::ranges::count(tokens, text, &Token::text) != 0;
}

} // namespace

ShapeProof::ShapeProof(std::string_view text, std::string_view flags) : budget_(4 * text.size()) {
    constexpr std::size_t longest = std::size_t{8} << 20;
    if (text.size() > longest || contains(lower(flags), "++"))
        return;
    lexer_ = std::make_unique<Lexer>(text);
    readable_ = read(*lexer_);
    if (!unpaired_.empty())
        for (const Piece& piece : pieces_)
            for (const Token& token : piece.tokens)
                readable_ = readable_ && !unpaired_.contains(token.text) && token != "##";
    for (const std::size_t id : declarations_)
        if (readable_)
            index(id);
}

// Cuts the text into pieces. Returns false if where they begin and end depends on a condition or
// on a macro.
bool ShapeProof::read(Lexer& lexer) {
    struct Conditional {
        int depth;
        bool inside_piece; // a piece is under way at one of its directives
    };
    std::vector<Conditional> open;
    std::size_t inside = 0;
    Piece piece;
    int depth = 0;
    bool data = false; // the piece has had `=` or `typedef`, so its braces are no body
    for (Token token = lexer.next(); token.kind != Token::Kind::end; token = lexer.next()) {
        if (token.kind == Token::Kind::hash) {
            const auto words = lexer.rest_of_directive();
            const auto name = at(words, 0).text;
            if (name.starts_with("include"))
                return false;
            if (name == "define")
                define(words);
            const bool never =
                words.size() == 2 && ((name == "if" && words[1] == "0") ||
                                      (name == "ifdef" && words[1] == "__cplusplus"));
            if (never && skip_branch(lexer) == "endif")
                continue;
            if (name.starts_with("if"))
                open.push_back({depth, false});
            else if (!name.starts_with("el") && name != "endif")
                continue;
            if (open.empty() || open.back().depth != depth)
                return false;
            if (!piece.tokens.empty() && !std::exchange(open.back().inside_piece, true))
                ++inside;
            if (name == "endif") {
                inside -= open.back().inside_piece ? 1U : 0U;
                open.pop_back();
            }
            continue;
        }
        const Token before = at(piece.tokens, piece.tokens.size() - 1);
        if (depth == 0) {
            if (token == "{" && (piece.tokens.empty() || before == ";"))
                return false;
            data = data || token == "=" || token == "typedef";
            piece.function = piece.function || (token == "{" && before == ")" && !data);
        }
        depth += nesting(token);
        if (depth < (open.empty() ? 0 : open.back().depth) || (token == "?" && before == "?"))
            return false;
        piece.tokens.push_back(token);
        if (depth == 0 && (token == ";" || (token == "}" && piece.function))) {
            if (inside != 0)
                return false;
            declarations_.push_back(pieces_.size());
            pieces_.push_back(std::exchange(piece, {}));
            data = false;
        }
    }
    declarations_.push_back(pieces_.size());
    pieces_.push_back(std::move(piece));
    return depth == 0;
}

void ShapeProof::define(const std::vector<Token>& words) {
    if (words.size() < 2)
        return;
    Piece macro;
    macro.macro = true;
    auto body = words.begin() + 2;
    if (body != words.end() && body->text.data() == std::to_address(words[1].text.end()) &&
        *body == "(") {
        for (; body != words.end() && *body != ")"; ++body)
            macro.parameters.insert(body->text);
        body += body != words.end() ? 1 : 0;
    }
    macro.tokens.assign(body, words.end());
    int depth = 0;
    for (const Token& token : macro.tokens) {
        depth += nesting(token);
        if (depth < 0)
            break;
    }
    if (depth != 0)
        unpaired_.insert(words[1].text);
    macros_[words[1].text].push_back(pieces_.size());
    pieces_.push_back(std::move(macro));
}

// Links each name that a top-level piece may define to that piece.
void ShapeProof::index(std::size_t id) {
    const Piece& piece = pieces_[id];
    int depth = 0;
    bool in_call = false; // among the arguments of a top-level macro
    const bool enumeration = !piece.function && has_token(piece.tokens, "enum");
    Names seen;
    for (std::size_t i = 0; i < piece.tokens.size(); ++i) {
        const Token& token = piece.tokens[i];
        const bool called = at(piece.tokens, i + 1) == "(";
        const bool macro = macros_.contains(token.text);
        depth += nesting(token);
        if (!is_word(token))
            continue;
        if (depth == 0)
            in_call = macro && called;
        const bool outside = depth == 0 || in_call;
        if (outside && macro)
            link_expansion(token.text, id, seen);
        const bool bracketed = at(piece.tokens, i + 1) == ")" && at(piece.tokens, i + 2) == "(" &&
                               at(piece.tokens, i - 1) == "(";
        if (is_plain_keyword(token.text))
            continue;
        if ((outside && (called || in_call || !piece.function)) || (bracketed && depth == 1) ||
            (depth == 1 && enumeration))
            links_[token.text].push_back(id);
        if (depth == 0 && called && piece.function && !macro)
            functions_.insert(token.text);
    }
}

// A macro outside any function may rename one, or expand to whole ones.
void ShapeProof::link_expansion(std::string_view macro, std::size_t id, Names& seen) {
    std::vector<std::string_view> todo{macro};
    while (!todo.empty()) {
        const auto found = macros_.find(todo.back());
        todo.pop_back();
        if (found == macros_.end() || !seen.insert(found->first).second)
            continue;
        for (const std::size_t definition : found->second) {
            const Piece& body = pieces_[definition];
            if (budget_ <= body.tokens.size()) {
                readable_ = false;
                return;
            }
            budget_ -= body.tokens.size() + 1;
            for (const Token& token : body.tokens) {
                if (token == "##")
                    everywhere_.push_back(id);
                if (!is_word(token) || body.parameters.contains(token.text))
                    continue;
                todo.push_back(token.text);
                if (!is_plain_keyword(token.text))
                    links_[token.text].push_back(id);
            }
        }
    }
}

// Names that stand where no function's could.
double ShapeProof::note_variables(const Piece& piece, Names& variables) const {
    const auto& tokens = piece.tokens;
    const bool enumeration = !piece.function && has_token(tokens, "enum");
    const bool table = !piece.function && !piece.macro &&
                       (has_token(tokens, "constant") || has_token(tokens, "__constant")) &&
                       !has_token(tokens, "struct") && !has_token(tokens, "typedef");
    double elements = 1;
    int parentheses = 0;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        parentheses += tokens[i] == "(" ? 1 : tokens[i] == ")" ? -1 : 0;
        if (!is_word(tokens[i]))
            continue;
        std::size_t back = i - 1;
        while (at(tokens, back) == "*")
            --back;
        const Token before = at(tokens, back);
        const Token after = at(tokens, i + 1);
        const bool after_type = is_word(before) && !starts_expression(before.text) &&
                                (back == i - 1 || is_plain_keyword(before.text) ||
                                 links_.contains(before.text) || macros_.contains(before.text));
        const bool declared = after_type || before == "}" || (before == "," && parentheses == 0);
        for (std::size_t j = i + 1; declared && before != "}" && !table && at(tokens, j) == "[";
             j += 3)
            elements *= at(tokens, j + 2) == "]"
                            ? parse_number<double>(at(tokens, j + 1).text).value_or(HUGE_VAL)
                            : HUGE_VAL;
        const bool ends = after == ";" || (!piece.macro && after == ",");
        if (after != "(" && !piece.parameters.contains(tokens[i].text) &&
            (enumeration || after_type || (declared && ends) || before == "." || before == "&" ||
             before == "goto" || after == "=" || after == "["))
            variables.insert(tokens[i].text);
    }
    return elements;
}

bool ShapeProof::shape_free(std::string_view kernel, bool little_stack) const {
    if (!readable_ || !functions_.contains(kernel))
        return false;
    std::vector<std::size_t> todo = everywhere_;
    std::vector<bool> visited(pieces_.size());
    Names followed;
    Names variables;
    Names unexplained;
    const auto follow = [&](std::string_view name) {
        if (!followed.insert(name).second)
            return;
        for (const auto* table : {&macros_, &links_})
            if (const auto found = table->find(name); found != table->end())
                todo.insert(todo.end(), found->second.begin(), found->second.end());
    };
    follow(kernel);
    constexpr double few = 64;
    double elements = 1;
    while (!todo.empty()) {
        const std::size_t id = todo.back();
        todo.pop_back();
        if (visited[id])
            continue;
        visited[id] = true;
        const Piece& piece = pieces_[id];
        elements *= note_variables(piece, variables);
        if (little_stack && elements > few)
            return false;
        for (std::size_t i = 0; i < piece.tokens.size(); ++i) {
            const Token& token = piece.tokens[i];
            if (token == "##" || token == "\\")
                return false;
            if (!is_word(token) || piece.parameters.contains(token.text))
                continue;
            if (is_reserved(token.text))
                return false;
            follow(token.text);
            if (macros_.contains(token.text) || functions_.contains(token.text) ||
                is_plain_keyword(token.text) || is_harmless_builtin(token.text))
                continue;
            if (at(piece.tokens, i + 1) == "(")
                return false;
            unexplained.insert(token.text);
        }
    }
    return std::ranges::all_of(unexplained,
                               [&](std::string_view name) { return variables.contains(name); });
}

} // namespace clinch::detail
