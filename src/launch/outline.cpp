#include "launch/outline.hpp"

#include "driver/text.hpp"
#include "launch/builtins.hpp"
#include "launch/disguises.hpp"
#include "launch/heads.hpp"

#include <algorithm>
#include <utility>

namespace clinch::inline v1::detail {
namespace {

using Tokens = std::vector<Token>;

bool opens_conditional(std::string_view directive) {
    return is_one_of(directive, {"if", "ifdef", "ifndef"});
}

bool starts_branch(std::string_view directive) {
    return is_one_of(directive, {"else", "elif", "elifdef", "elifndef"});
}

// `#if 0`, and the usual ways to ask for C++. Such branches often have brackets that do not pair.
bool never_holds(Tokens condition) {
    std::erase_if(condition, [](const Token& token) { return token == "(" || token == ")"; });
    std::string text;
    for (const Token& token : condition)
        text.append(token.text) += ' ';
    return is_one_of(text, {"if 0 ", "ifdef __cplusplus ", "if defined __cplusplus "});
}

std::string_view mark_for(std::string_view conditional) {
    if (opens_conditional(conditional))
        return "#if";
    return conditional == "else" ? "#else" : conditional == "endif" ? "#endif" : "#elif";
}

// Cuts a text into macros and top-level declarations. Each of the latter ends with the first `;`
// or `}` that stands in no bracket. Every branch of a conditional must pair its own brackets, so
// that the cuts are the same whichever the compiler takes.
class Cutter {
public:
    explicit Cutter(Outline& outline) : lexer_(*outline.lexer), outline_(outline) {}

    std::optional<std::vector<Piece>> cut() && {
        for (Token token = lexer_.next(); token.kind != Token::Kind::end; token = lexer_.next())
            if (!(token.kind == Token::Kind::hash ? directive() : code(token)))
                return std::nullopt;
        return brackets_.depth() == 0 ? std::optional(std::move(declarations_)) : std::nullopt;
    }

private:
    bool code(const Token& token) {
        Piece& declaration = declarations_.back();
        declaration.tokens.push_back(token);
        declaration.begin = declaration.end == 0 ? lexer_.token_start() : declaration.begin;
        declaration.end = lexer_.token_end();
        if (!brackets_.take(token) || (!branches_.empty() && brackets_.depth() < branches_.back()))
            return false;
        if (brackets_.depth() == 0 && (token == ";" || token == "}"))
            declarations_.emplace_back();
        return true;
    }

    bool directive() {
        const Tokens words = lexer_.rest_of_directive();
        const std::string_view name = words.empty() ? "" : words[0].text;
        if (name == "define")
            return words.size() > 1 && define(words);
        if (name == "pragma")
            return words.size() == 1 || is_harmless_pragma(words[1].text);
        // A compiler that gets to one of these reads no comment in it.
        if (name == "error" || name == "warning")
            return !lexer_.line_from(words[0]).contains("/*");
        if (!opens_conditional(name) && !starts_branch(name) && name != "endif")
            return is_one_of(name, {"", "undef", "line"}) || words[0].kind == Token::Kind::literal;

        if (opens_conditional(name)) {
            if (never_holds(words) && skip_branch() == "endif")
                return true;
            branches_.push_back(brackets_.depth());
        }
        if (branches_.empty() || branches_.back() != brackets_.depth())
            return false;
        if (name == "endif")
            branches_.pop_back();
        note_tested(words);
        declarations_.back().tokens.push_back({Token::Kind::hash, mark_for(name)});
        return true;
    }

    void note_tested(Tokens condition) {
        std::erase(condition, "(");
        for (std::size_t at = 1; at < condition.size(); ++at)
            if (is_one_of(condition[at - 1].text, {"ifdef", "defined"}))
                outline_.tested.insert(condition[at].text);
    }

    // Returns the directive that ends the branch.
    std::string_view skip_branch() {
        std::size_t depth = 0;
        for (Token token = lexer_.next(); token.kind != Token::Kind::end; token = lexer_.next()) {
            const Tokens words = lexer_.rest_of_directive();
            const std::string_view name = words.empty() ? "" : words[0].text;
            if (depth == 0 && (name == "endif" || starts_branch(name)))
                return name;
            if (opens_conditional(name))
                ++depth;
            if (name == "endif")
                --depth;
        }
        return "";
    }

    bool define(const Tokens& words) {
        const std::string_view name = words[1].text;
        Piece macro;
        auto body = words.begin() + 2;
        const bool touches_name =
            body != words.end() && body->text.data() == std::to_address(name.end());
        if (touches_name && *body == "(") {
            const auto close = std::ranges::find(words, ")", &Token::text);
            if (close == words.end())
                return false;
            for (; body <= close; ++body)
                if (body->kind == Token::Kind::word || *body == ".")
                    macro.parameters.insert(*body == "." ? "__VA_ARGS__" : body->text);
        }
        macro.tokens.assign(body, words.end());
        outline_.macros.emplace(name, std::move(macro));
        return name != "__cplusplus"; // or `never_holds` would be wrong
    }

    Lexer& lexer_;
    Outline& outline_;
    std::vector<Piece> declarations_{1};
    Brackets brackets_;
    std::vector<std::size_t> branches_; // the depth of brackets at each open conditional
};

void append_words(std::vector<std::string_view>& words, const Piece& piece) {
    for (const Token& token : piece.tokens)
        if (token.kind == Token::Kind::word && !piece.is_parameter(token))
            words.push_back(token.text);
}

} // namespace

std::optional<Outline> outline_of(std::string_view text, std::string_view flags) {
    constexpr std::size_t longest = std::size_t{8} << 20;
    // C++ calls functions without naming them, and a flag such as -fms-extensions adds syntax.
    if (text.size() > longest || flags.contains("++") || flags.contains(" -f"))
        return std::nullopt;
    Outline outline;
    outline.lexer = std::make_unique<Lexer>(text);
    auto declarations = Cutter(outline).cut();
    if (!declarations)
        return std::nullopt;
    FunctionHeads heads(outline.macros);
    for (Piece& declaration : *declarations) {
        const Tokens& tokens = declaration.tokens;
        const std::string_view name = heads.name_in(tokens);
        if (name.empty()) {
            outline.rest.tokens.append_range(tokens);
            continue;
        }
        if (tokens.back() == "}")
            outline.defined_functions.insert(name);
        outline.functions.emplace(name, std::move(declaration));
    }
    for (const auto* pieces : {&outline.macros, &outline.functions})
        for (const auto& piece : *pieces)
            if (compiler_may_use(piece.first))
                outline.overriding.push_back(piece.first);
    if (may_be_disguised(text, outline))
        return std::nullopt;
    return outline;
}

std::vector<const Piece*> follow(std::vector<std::string_view> names,
                                 std::initializer_list<const Outline::Pieces*> among) {
    std::vector<const Piece*> reached;
    Words followed;
    while (!names.empty()) {
        const std::string_view name = names.back();
        names.pop_back();
        if (!followed.insert(name).second)
            continue;
        for (const auto* pieces : among) {
            const auto [first, last] = pieces->equal_range(name);
            for (const auto& entry : std::ranges::subrange(first, last)) {
                reached.push_back(&entry.second);
                append_words(names, entry.second);
            }
        }
    }
    return reached;
}

std::vector<const Piece*> Outline::reached_from(std::vector<std::string_view> names) const {
    append_words(names, rest);
    names.append_range(overriding);
    auto reached = follow(std::move(names), {&macros, &functions});
    reached.push_back(&rest);
    return reached;
}

} // namespace clinch::inline v1::detail
