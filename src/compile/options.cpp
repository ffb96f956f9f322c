// Definitions go into the text and not among the flags, which drivers split at every blank.
#include "compile/lexer.hpp"
#include "compile/source.hpp"
#include "compile/types.hpp"
#include "driver/fail.hpp"
#include "driver/text.hpp"

#include <clinch/compile/options.hpp>

#include <algorithm>

namespace clinch::inline v1 {
namespace {

using detail::Base;
using detail::refuse;

// Quotes group, and a backslash escapes only a quote, so that Windows paths stay whole.
std::vector<std::string> split_flags(std::string_view text, Caller caller) {
    std::vector<std::string> words(1);
    bool quoted = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text.substr(at).starts_with("\\\""))
            words.back() += text[++at];
        else if (text[at] == '"')
            quoted = !quoted;
        else if (quoted || !detail::blanks.contains(text[at]))
            words.back() += text[at];
        else
            words.emplace_back();
    }
    if (quoted)
        refuse(CL_INVALID_BUILD_OPTIONS, caller, "a quote is not closed in the flags: {}", text);
    std::erase(words, "");
    return words;
}

} // namespace

BuildOptions& BuildOptions::define(std::string_view name, std::string_view text, Caller caller) {
    const auto bare = name.substr(0, name.find('('));
    if (!detail::is_identifier(bare) ||
        (bare != name && name.find_first_of(")\n\r") != name.size() - 1))
        refuse(CL_INVALID_BUILD_OPTIONS, caller, "'{}' is not a name for a macro", name);
    // Whatever the text holds, it must end where this definition does.
    std::string line = fmt::format("#define {} {}", name, Source(text, bare, caller).text());
    detail::replace_all(line, "\\\n", "");
    const bool several_lines = line.contains("\n");
    std::ranges::replace(line, '\n', ' ');
    detail::Lexer lexer(line + '\n');
    lexer.next();
    lexer.rest_of_directive();
    if (lexer.open_comment() || detail::trim(line).ends_with('\\') ||
        detail::trim(line).ends_with("?\?/") || (several_lines && line.contains("//")))
        refuse(CL_INVALID_BUILD_OPTIONS, caller,
               "the text of macro {} ends in a backslash or has a comment that would swallow code; "
               "define_string takes any text",
               bare);
    state_.prelude += fmt::format("#undef {}\n{}\n", bare, line);
    return *this;
}

BuildOptions& BuildOptions::define_string(std::string_view name, std::string_view text,
                                          Caller caller) {
    return define(name, detail::string_literal(text), caller);
}

BuildOptions& BuildOptions::preamble(std::string_view text, Caller caller) {
    state_.prelude += detail::line_marker(1, "<preamble>") +
                      Source(text, "the preamble", caller).text() + "\n\n" +
                      detail::line_marker(1, "<options>");
    return *this;
}

BuildOptions& BuildOptions::include_dir(const std::filesystem::path& path) {
    state_.include_dirs.push_back(std::filesystem::absolute(path.empty() ? "." : path));
    return *this;
}

BuildOptions& BuildOptions::flag(std::string_view flags, Caller caller) {
    const auto words = split_flags(flags, caller);
    for (std::size_t i = 0; i < words.size(); ++i) {
        const std::string kind = words[i].substr(0, 2);
        if (kind != "-D" && kind != "-I" && kind != "-U") {
            state_.flags += words[i].contains(" ") ? " \"" + words[i] + '"' : ' ' + words[i];
            continue;
        }
        if (words[i] == kind && i + 1 == words.size())
            refuse(CL_INVALID_BUILD_OPTIONS, caller, "{} needs a value", kind);
        const std::string value = words[i] == kind ? words[++i] : words[i].substr(2);
        const auto equals = value.find('=');
        if (kind == "-I")
            include_dir(detail::from_utf8(value));
        else if (kind == "-U")
            define(value, "", caller).state_.prelude += fmt::format("#undef {}\n", value);
        else
            define(value.substr(0, equals),
                   equals == std::string::npos ? "1" : value.substr(equals + 1), caller);
    }
    return *this;
}

BuildOptions& BuildOptions::declare(const detail::TypeInfo& type, Caller caller,
                                    bool spells_padding) {
    if (type.base == Base::f16 || type.base == Base::f64)
        state_.prelude += fmt::format(
            "#ifdef cl_khr_fp{0}\n#pragma OPENCL EXTENSION cl_khr_fp{0} : enable\n#endif\n",
            type.base == Base::f16 ? 16 : 64);
    if (type.base != Base::record)
        return *this;
    const std::string text = detail::declaration_of(type);
    for (const auto* known : state_.declared) {
        if (known->name == type.name && detail::declaration_of(*known) != text)
            refuse(CL_INVALID_BUILD_OPTIONS, caller, "two different structs are named {}",
                   type.name);
        if (known->name == type.name)
            return *this;
    }
    for (const auto& field : type.fields)
        declare(*field.type, caller);
    state_.declared.push_back(&type);
    state_.prelude += spells_padding ? detail::declaration_of(type, true) : text;
    return *this;
}

} // namespace clinch::inline v1
