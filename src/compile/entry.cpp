#include "compile/entry.hpp"

#include "compile/lexer.hpp"
#include "driver/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace clinch::inline v1::detail {
namespace {

using Takes = Parameter::Kind;

// The type of the entry's parameter. Buffers lose their own. Local memory keeps its type, by which
// drivers align it.
std::string type_in_entry(const Parameter& p, const EntryForm& form) {
    switch (p.kind) {
    case Takes::global:
        return fmt::format("__global {}{}*{}", p.writes ? "" : "const ", form.element,
                           form.restricts ? " __restrict" : "");
    case Takes::constant: return "__constant char*";
    case Takes::local: return (p.spelling.ends_with('*') ? "__local " : "") + p.spelling;
    case Takes::image:
        return (!p.writes ? "__read_only "
                : p.reads ? "__read_write "
                          : "__write_only ") +
               p.image_type();
    default: return p.spelling;
    }
}

} // namespace

std::optional<EntryKernel> make_entry(const std::string& symbol, const Signature& signature,
                                      const std::array<std::size_t, 3>& group,
                                      const EntryForm& form) {
    EntryKernel entry{form.prefix + symbol, signature, ""};
    std::vector<std::string> parameters, offsets, arguments;
    // The driver's spellings are what the source's macros expanded to, and must not expand again.
    std::set<std::string> words{symbol, "void", "ulong"};
    for (const Parameter& p : signature) {
        const std::string type = type_in_entry(p, form);
        const auto type_words = split(type, " *");
        if (p.kind == Takes::unknown || !std::ranges::all_of(type_words, is_identifier))
            return std::nullopt;
        for (const std::string_view word : type_words)
            if (!word.starts_with("__"))
                words.emplace(word);
        const auto constant = form.constants.find(parameters.size());
        const std::string name = fmt::format("clinch_{}", parameters.size());
        parameters.push_back(fmt::format("{} {}", type, name));
        if (p.kind != Takes::global) {
            arguments.push_back(constant != form.constants.end() ? constant->second
                                : p.kind == Takes::constant      ? "(__constant void*)" + name
                                                                 : name);
            continue;
        }
        if (!form.offsets) {
            arguments.push_back("(__global void*)" + name);
            continue;
        }
        // Without the choice, rusticl 22's compiler crashes on a copy of the first struct there.
        arguments.push_back(
            fmt::format("(__global void*)({0}_at != 0 ? {0} + {0}_at : {0})", name));
        offsets.push_back(fmt::format("ulong {}_at", name));
        Parameter& offset = entry.signature.emplace_back();
        offset.name = "offset_of_" + p.name;
        offset.spelling = "ulong";
        offset.kind = Takes::value;
        offset.set_type(type_of<cl_ulong>);
    }
    if (form.offsets && offsets.empty())
        return std::nullopt;
    parameters.append_range(offsets);
    std::string body;
    for (const std::string& lead : form.calls)
        body += fmt::format("{}({}{}); ", symbol, lead, fmt::join(arguments, ", "));
    entry.text =
        fmt::format("#undef {}\n__kernel {}void {}({}) {{ {}}}\n", fmt::join(words, "\n#undef "),
                    group[0] != 0 ? fmt::format("__attribute__((reqd_work_group_size({}))) ",
                                                fmt::join(group, ", "))
                                  : "",
                    entry.name, fmt::join(parameters, ", "), body);
    return entry;
}

} // namespace clinch::inline v1::detail
