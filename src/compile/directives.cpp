#include "compile/directives.hpp"

#include "compile/lexer.hpp"
#include "driver/text.hpp"

#include <algorithm>
#include <span>

namespace clinch::inline v1::detail {
namespace {

// The guard that a condition could be: `#ifndef X`, `#if !defined X` or `#if !X`, with any
// parentheses.
Guard guard_in(std::vector<Token> words) {
    std::erase_if(words, [](const Token& word) { return word == "(" || word == ")"; });
    const bool negates = words.size() > 2 && words[0] == "if" && words[1] == "!";
    const bool ifndef = words.size() == 2 && words[0] == "ifndef";
    const bool not_defined = negates && words.size() == 4 && words[2] == "defined";
    const bool by_value = negates && words.size() == 3;
    return ifndef || not_defined || by_value ? Guard{std::string(words.back().text), by_value}
                                             : Guard{};
}

class DirectiveReader {
public:
    explicit DirectiveReader(std::string_view text) : text_(text), lexer_(text) {}

    Directives read() && {
        found_.needs_driver = text_.contains("?\?=") || text_.contains("?\?/");
        for (Token token = lexer_.next(); token.kind != Token::Kind::end; token = lexer_.next()) {
            ++items_;
            if (token.kind == Token::Kind::hash)
                directive();
            else
                note(token);
        }
        if (outermost_ && outermost_->last_item == items_)
            take_as_guard(*outermost_);
        found_.self_contained = found_.self_contained && open_.empty() && !lexer_.open_comment();
        found_.needs_driver = found_.needs_driver || !found_.self_contained;
        return std::move(found_);
    }

private:
    using Kind = Directive::Kind;

    // Items are the tokens and directives of the file, counted from 1.
    struct Conditional {
        std::size_t index; // of its #if in the list
        Guard guard;
        std::size_t first_item, last_item = 0;
    };

    // Some words steer includes in a way that is not followed here, in `_Pragma` too.
    void note(const Token& word) {
        if (word.text.starts_with("__has_include") || word.text.contains("pop_macro") ||
            word == "\"once\"")
            found_.needs_driver = true;
        if (word == "__INCLUDE_LEVEL__")
            found_.asks_include_level = true;
    }

    void take_as_guard(const Conditional& last) {
        const auto onward = std::span(found_.list).subspan(last.index);
        const bool defines_it = std::ranges::any_of(onward, [&](const Directive& d) {
            return d.kind == Kind::define && d.name == last.guard.macro;
        });
        const bool whole_file = last.first_item == 1;
        // The first is more likely a switch. The second has `#pragma once` after its end.
        if ((last.guard.by_value && !defines_it) ||
            (!whole_file && onward.back().kind != Kind::close))
            return;
        found_.guard = {last.guard.macro, last.guard.by_value, whole_file, onward.front().start};
        onward.front().name = last.guard.macro;
    }

    void directive() {
        start_ = lexer_.token_start();
        const auto words = lexer_.rest_of_directive();
        if (words.empty())
            return;
        const std::string_view name = words[0].text;
        for (const Token& word : words)
            note(word);
        if (name == "include_next" || name == "import" || name == "embed")
            found_.needs_driver = true;
        if (name == "include") {
            include(words.size() > 1 ? lexer_.line_from(words[1]) : "");
        } else if (name == "pragma" && words.size() > 1 && words[1] == "once") {
            found_.once = true;
            --items_; // it may stand outside a guard
            add({Kind::once});
        } else if ((name == "define" || name == "undef") && words.size() > 1) {
            add({name == "define" ? Kind::define : Kind::undefine, std::string(words[1].text)});
        } else if (name == "if" || name == "ifdef" || name == "ifndef") {
            open_.push_back({found_.list.size(), guard_in(words), items_});
            add({Kind::open});
        } else if (name == "endif" || name == "else" || name.starts_with("elif")) {
            end_branch(name == "endif");
        } else if (name == "line" || words[0].kind == Token::Kind::literal) {
            renumber({words.begin() + (name == "line" ? 1 : 0), words.end()});
        }
    }

    void include(std::string_view operand) {
        const bool quoted = operand.starts_with('"');
        const auto end = operand.find(quoted ? '"' : '>', 1);
        if ((quoted || operand.starts_with('<')) && end != std::string_view::npos)
            add({Kind::include, std::string(operand.substr(1, end - 1)), quoted});
        else
            found_.needs_driver = true;
    }

    void end_branch(bool last) {
        if (open_.empty()) {
            found_.self_contained = false;
            return;
        }
        Conditional& ending = open_.back();
        if (!last) {
            ending.guard = {};
            add({Kind::branch});
            return;
        }
        ending.last_item = items_;
        if (open_.size() == 1)
            outermost_ = ending;
        if (items_ == ending.first_item + 2 && found_.list.back().kind == Kind::include &&
            !ending.guard.by_value)
            found_.list[ending.index].name = ending.guard.macro;
        open_.pop_back();
        add({Kind::close});
    }

    // After an include, the numbering must be put back as the user's #line left it. That is unknown
    // if a macro or a condition other than a guard has a say.
    void renumber(const std::vector<Token>& operands) {
        const auto number =
            operands.empty() ? std::nullopt : parse_number<std::size_t>(operands[0].text);
        const bool named = operands.size() > 1;
        const bool in_guard = open_.size() == 1 && open_[0].first_item == 1 &&
                              !open_[0].guard.macro.empty() && !open_[0].guard.by_value;
        if (!number || (named && !operands[1].text.starts_with('"')) ||
            !(open_.empty() || in_guard)) {
            lines_unknown_ = true;
            return;
        }
        line_at(lexer_.token_end());
        line_ = *number;
        counted_ = std::min(counted_ + 1, text_.size()); // it numbers the line after this one
        if (named)
            renamed_ = operands[1].text;
    }

    void add(Directive made) {
        made.start = start_;
        made.end = lexer_.token_end();
        made.line = line_at(made.start);
        made.next_line = line_at(made.end) + 1;
        if (made.kind != Kind::define && made.kind != Kind::undefine)
            made.renamed = renamed_;
        if (made.kind == Kind::include && lines_unknown_)
            found_.needs_driver = true;
        found_.list.push_back(std::move(made));
    }

    // For offsets that never go back.
    std::size_t line_at(std::size_t offset) {
        line_ += static_cast<std::size_t>(
            std::ranges::count(text_.substr(counted_, offset - counted_), '\n'));
        counted_ = offset;
        return line_;
    }

    std::string_view text_;
    Lexer lexer_;
    Directives found_;
    std::vector<Conditional> open_;
    std::optional<Conditional> outermost_; // the last one that stood in no other
    std::size_t items_ = 0, start_ = 0, counted_ = 0, line_ = 1;
    std::string_view renamed_;
    bool lines_unknown_ = false;
};

} // namespace

Directives read_directives(std::string_view text) { return DirectiveReader(text).read(); }

} // namespace clinch::inline v1::detail
