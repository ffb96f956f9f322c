#include "algorithm/text.hpp"

#include "algorithm/faults.hpp"
#include "compile/lexer.hpp"
#include "driver/fail.hpp"

#include <algorithm>
#include <array>

namespace clinch::inline v1::detail::algorithm {
namespace {

// The checks read the very text that the compiler gets, so lines are joined first.
std::string on_one_line(std::string_view expression, Caller caller) {
    std::string text(Source(expression, "the expression", caller).text());
    replace_all(text, "\\\n", "");
    std::ranges::replace(text, '\n', ' ');
    return text;
}

// The tokens of a text that can neither leave the parentheses around it, nor spell a name in a way
// that the lexer does not see.
std::vector<Token> plain_tokens(Lexer& lexer, std::string_view text, Caller caller) {
    const auto refuse_holding = [&](std::string_view what) {
        refuse(CL_INVALID_VALUE, caller, "an expression cannot hold {}: {}", what, text);
    };
    if (has_trigraph(text))
        refuse_holding("a trigraph");
    std::vector<Token> tokens;
    int depth = 0;
    while (depth >= 0) {
        const std::size_t gap = lexer.token_end();
        const Token token = lexer.next();
        if (text.substr(gap, lexer.token_start() - gap).contains("/"))
            refuse_holding("a comment");
        if (token == "#" || token == "##" || token == "\\")
            refuse_holding(token.text);
        if (token.kind == Token::Kind::end)
            break;
        depth += token == "(" ? 1 : token == ")" ? -1 : 0;
        tokens.push_back(token);
    }
    if (depth != 0 || tokens.empty())
        refuse(CL_INVALID_VALUE, caller,
               "'{}' is not one expression: it is empty, or its parentheses do not match", text);
    return tokens;
}

// Whether a function of this name asks which work-item runs it, or meets other work-items.
bool concerns_work_items(std::string_view name) {
    constexpr std::array parts{"work_group", "sub_group", "group_events", "barrier", "_fence"};
    return name.starts_with("get_") || name.starts_with("enqueue_") ||
           std::ranges::any_of(parts, [&](const char* part) { return name.contains(part); });
}

// Clang's functions for all devices, such as __builtin_clz, and not those for one kind of device.
bool is_portable_builtin(std::string_view name) {
    constexpr std::array targets{"amdgcn", "r600", "IB_", "spirv", "ptx", "nvvm"};
    return name.starts_with("__builtin_") &&
           std::ranges::none_of(targets, [&](const char* part) { return name.contains(part); });
}

bool is_or_holds(const TypeInfo& type, std::string_view name) {
    return type.name == name || std::ranges::any_of(type.fields, [&](const Field& field) {
               return is_or_holds(*field.type, name);
           });
}

void check_names(std::span<const Token> tokens, const Node& formula,
                 std::span<const std::string_view> own_names, Caller caller) {
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        const std::string_view name = tokens[i].text;
        const bool is_member = i > 0 && tokens[i - 1] == ".";
        const bool is_type = is_or_holds(*formula.type, name) ||
                             std::ranges::any_of(formula.operands, [&](const Tree& operand) {
                                 return is_or_holds(*operand->type, name);
                             });
        if (tokens[i].kind != Token::Kind::word || is_member || is_type ||
            std::ranges::count(own_names, name) != 0)
            continue;
        if (concerns_work_items(name))
            refuse(CL_INVALID_VALUE, caller,
                   "an expression cannot use {}: an algorithm's work-items do not match its "
                   "elements; pass indices(n) as an operand, or write a kernel",
                   name);
        // Drivers have intrinsics for the same, and macros that paste tokens.
        const bool is_called = i + 1 < tokens.size() && tokens[i + 1] == "(";
        if ((name.starts_with('_') && is_called && !is_portable_builtin(name)) || name == "asm" ||
            name.starts_with("__asm"))
            refuse(CL_INVALID_VALUE, caller,
                   "an expression cannot use {}, which is a compiler's own and no function of "
                   "OpenCL C; write a kernel",
                   name);
    }
}

void check_loops(std::span<const Token> tokens, const Device& device, Caller caller) {
    if (!faults_of(device).ends_loops)
        return;
    for (const Token& token : tokens)
        if (is_one_of(token.text, {"for", "while", "goto"}))
            refuse(CL_INVALID_VALUE, caller,
                   "an expression cannot hold a loop ('{}') on {}, which silently ends a "
                   "work-item's loops after 65535 turns for all its elements; write a kernel",
                   token.text, device.name());
}

std::vector<std::string_view> names_of(const Node& formula, Caller caller) {
    std::vector<std::string_view> names = split(formula.names, ", \t\r\n");
    if (names.size() != formula.operands.size() || !std::ranges::all_of(names, is_identifier))
        refuse(CL_INVALID_VALUE, caller,
               "a formula needs one name for each of its {} operands, such as 'x, y', and got '{}'",
               formula.operands.size(), formula.names);
    return names;
}

} // namespace

// Its code is the type that the text is converted to.
Tree formula_of(std::string_view names, std::string_view text, const TypeInfo* result,
                std::span<const Tree> operands) {
    constexpr std::size_t letters_of_an_operation = 4;
    const auto weight =
        static_cast<unsigned>(std::min<std::size_t>(text.size() / letters_of_an_operation, 1'000));
    return grown({.kind = Kind::formula,
                  .type = &element_type(result != nullptr ? *result : info<bool>),
                  .code = {result != nullptr ? nullptr : "bool", nullptr, weight},
                  .text = std::string(text),
                  .names = std::string(names)},
                 operands);
}

std::string function_of(const Node& formula, std::string_view name, const Device& device,
                        Caller caller) {
    const std::vector<std::string_view> names = names_of(formula, caller);
    const std::string text = on_one_line(formula.text, caller);
    Lexer lexer(text);
    const std::vector<Token> tokens = plain_tokens(lexer, text, caller);
    check_names(tokens, formula, names, caller);
    check_loops(tokens, device, caller);

    std::string parameters;
    for (std::size_t i = 0; i < names.size(); ++i)
        parameters +=
            fmt::format("{}{} {}", i == 0 ? "" : ", ", formula.operands[i]->type->name, names[i]);
    return fmt::format(
        "static inline __attribute__((always_inline)) {} {}({}) {{\nreturn ({});\n}}\n",
        formula.code.one != nullptr ? formula.code.one : formula.type->name, name,
        names.empty() ? "void" : parameters, text);
}

} // namespace clinch::inline v1::detail::algorithm
