#include "tune/forms.hpp"

#include "launch/limits.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace clinch::inline v1::detail {
namespace {

// How far apart the ids of one work-item are.
std::size_t step_of(const Code& code, const KernelCore& kernel) {
    return code.ids.interleaved ? std::max<std::size_t>(kernel.limits.preferred_multiple, 1) : 1;
}

// It stands before the source, out of reach of its macros. A GPU's compiler starts all the loads of
// a work-item at once only if it knows that ids do not overflow an int; on a CPU that knowledge
// was measured to do harm.
std::string id_functions(const Code& code, const Situation& situation, const KernelCore& kernel) {
    const auto size = std::ranges::find(code.constants, Constant::outer_size, &Constant::index);
    const bool bounded = kernel.module.target.device.kind() < DeviceKind::cpu;
    return fmt::format(
        "static inline ulong clinch_nth_id(uint nth) {{\n"
        "    uint own = get_global_id({outer});\n"
        "    ulong id = (ulong)(own / {step} * {step} * {ids} + own % {step}) + nth * {step};\n"
        "#if {bounded:d} && defined(__clang__)\n"
        "    __builtin_assume(id < {end});\n"
        "#endif\n"
        "    return id;\n"
        "}}\n"
        "static inline size_t clinch_global_id(uint dimension, ulong id) {{\n"
        "    return dimension == {outer} ? (size_t)id : get_global_id(dimension);\n"
        "}}\n"
        "typedef ulong clinch_id_type;\n"
        "#undef get_global_id\n"
        "#define get_global_id(dimension) clinch_global_id(dimension, clinch_id)\n",
        fmt::arg("outer", situation.outer()), fmt::arg("step", step_of(code, kernel)),
        fmt::arg("ids", code.ids.count), fmt::arg("bounded", bounded),
        fmt::arg("end", size != code.constants.end() ? size->bits : INT32_MAX));
}

// Such as `#pragma unroll`, which is an error anywhere else.
bool ends_with_its_block(const std::vector<Token>& directive) {
    return token_at(directive, 0) == "pragma" && token_at(directive, 1) != "pack" &&
           token_at(directive, 2) != "EXTENSION";
}

// Where a piece is narrower than the shape, its groups are as wide as can be, unless each width
// would have to be compiled.
Sides shape_for_rest(const Grid& piece, Sides shape, const Device& device) {
    for (unsigned d = 0; d < 3; ++d)
        if (piece.size[d] < shape[d])
            shape[d] = habits_of(device).compiles_per_shape ? 1 : std::gcd(piece.size[d], shape[d]);
    return shape;
}

} // namespace

std::string text_for(std::string_view text, const Outline& outline, std::string_view kernel,
                     bool takes_id) {
    const auto list = outline.reached_from({kernel});
    const std::unordered_set<const Piece*> reached(list.begin(), list.end());
    std::map<std::size_t, std::size_t> unreached; // where each ends, and where it begins
    for (const auto& [name, function] : outline.functions)
        if (!reached.contains(&function))
            unreached[function.end] = function.begin;

    std::string kept;
    std::size_t done = 0;
    const auto leave_out = [&](std::size_t start, std::size_t end) {
        kept.append(text, done, start - done);
        // Lines that are joined within it stay so.
        for (const char c : text.substr(start, end - start))
            kept += c == '\n' ? "\\\n" : "";
        done = end;
    };
    Lexer lexer(text);
    Token last = no_token;
    for (Token token = lexer.next(); token.kind != Token::Kind::end; token = lexer.next()) {
        const std::size_t start = lexer.token_start(), end = lexer.token_end();
        const auto around = unreached.upper_bound(start);
        const bool is_unreached = around != unreached.end() && around->second <= start;
        if (token.kind == Token::Kind::hash) {
            if (ends_with_its_block(lexer.rest_of_directive()) && is_unreached)
                leave_out(start, lexer.token_end());
        } else if (is_unreached) {
            leave_out(start, end);
        } else if (takes_id && last == kernel && token == "(") {
            kept.append(text, done, end - done).append("clinch_id_type clinch_id, ");
            done = end;
        }
        last = token;
    }
    return kept.append(text, done);
}

std::optional<EntryKernel> source_of(const Code& code, const Situation& situation,
                                     const KernelCore& kernel, const Outline& outline) {
    const bool merges = code.ids.count != 1;
    EntryForm form{.prefix = "clinch_variant_",
                   .offsets = situation.memory.by_entry,
                   .restricts = code.restricts};
    // From the type, NVIDIA's compiler learns that it may load neighbouring elements at once.
    if (situation.memory.aligned && kernel.module.target.device.kind() < DeviceKind::cpu)
        form.element = "uint4";
    for (const Constant& constant : code.constants)
        if (constant.index != Constant::outer_size)
            form.constants[constant.index] =
                literal(builtin_type(kernel.signature[constant.index].base, 1), &constant.bits);
    if (merges) {
        form.calls.clear();
        for (unsigned nth = 0; nth < code.ids.count; ++nth)
            form.calls.push_back(fmt::format("clinch_nth_id({}), ", nth));
    }
    auto entry = make_entry(kernel.module.symbol_of(kernel.name), kernel.signature,
                            kernel.limits.required_group, form);
    if (entry)
        entry->text = fmt::format(
            "{}{}\n#line 1 \"<variant>\"\n{}", merges ? id_functions(code, situation, kernel) : "",
            text_for(kernel.module.unit()->text, outline, kernel.name, merges), entry->text);
    return entry;
}

Route route_of(const Variant& variant, KernelCore* twin, const Situation& situation,
               const LaunchWork& work) {
    const KernelCore& kernel = work.instance->core;
    const Device& device = kernel.module.target.device;
    const Grid& whole = work.grid;
    const unsigned ids = variant.code.ids.count, outer = situation.outer();
    const bool given = whole.group[0] != 0;
    // In an uneven range, the driver's own groups would leave some of the twin's work-items outside
    // of vectors.
    const bool needs_shape = twin != nullptr && situation.range.fit != Situation::Fit::even &&
                             habits_of(device).reorders_sums_outside_vectors;
    const Sides usual =
        variant.shape[0] != 0 ? variant.shape : usual_shape(whole, kernel.limits, device);
    const Sides shape = variant.shape[0] != 0 || needs_shape ? usual : whole.group;
    if (ids == 1 && (given || shape[0] == 0))
        return {{whole, twin}};

    // The ids that one group of the bulk runs. Merged ones must make whole steps too.
    Sides block = shape[0] != 0 ? shape : Sides{1, 1, 1};
    if (ids != 1)
        block[outer] =
            ids * std::lcm((shape[0] != 0 ? shape : usual)[outer], step_of(variant.code, kernel));
    Route route;
    const Pieces pieces(whole, block, Pieces::Rest::last);
    for (Grid piece : pieces.grids()) {
        if (piece.group == block) {
            piece.size[outer] /= ids;
            piece.group = shape;
            route.push_back({piece, twin});
        } else if (given) {
            piece.group = whole.group;
            route.push_back({piece});
        } else {
            append(route, {piece, shape_for_rest(piece, usual, device), Pieces::Rest::last});
        }
    }
    return route;
}

std::string name_of(const Variant& variant, const Situation& situation, const KernelCore& kernel) {
    std::vector<std::string> parts;
    if (variant.code.restricts)
        parts.emplace_back("restrict");
    for (const Constant& constant : variant.code.constants)
        if (constant.index != Constant::outer_size)
            parts.push_back(
                with_value(kernel.signature[constant.index].base, &constant.bits, [&](auto number) {
                    return fmt::format("{} = {}", kernel.signature[constant.index].name, +number);
                }));
    if (variant.code.ids.count != 1)
        parts.push_back(fmt::format("{} ids to a work-item", variant.code.ids.count));
    if (variant.shape[0] != 0)
        parts.push_back("groups of " + spell(variant.shape, situation.range.dimensions));
    return parts.empty() ? "as written" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string grounds_for(const Variant& variant) {
    std::vector<std::string_view> grounds;
    if (variant.code.restricts)
        grounds.emplace_back("its buffers do not overlap");
    if (!variant.code.constants.empty())
        grounds.emplace_back("those arguments stay the same");
    if (variant.code.ids.count != 1 || variant.shape[0] != 0)
        grounds.emplace_back("it cannot see its groups");
    return fmt::format("{}", fmt::join(grounds, ", "));
}

} // namespace clinch::inline v1::detail
