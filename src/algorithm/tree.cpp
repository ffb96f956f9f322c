// The leaves of trees, and the nodes that choose elements or take them apart.
#include "algorithm/tree.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace clinch::inline v1::detail::algorithm {
namespace {

Tree too_long(const TypeInfo& type, std::size_t length) {
    return refusal(
        type,
        fmt::format("an array may have at most {} elements, and one has {}; work on slices of it",
                    algorithm_limit, length),
        CL_INVALID_BUFFER_SIZE);
}

// As `grown`. But the first `tables` operands are read at other positions, so they have any length.
Tree grown_over(Node&& node, std::span<const Tree> operands, std::size_t tables) {
    if (node.buffer.state)
        node.queue = &node.buffer.queue({});
    node.is_exact =
        node.kind != Kind::formula && (node.kind != Kind::call || !is_floating(*node.type));
    for (std::size_t i = 0; i < operands.size(); ++i) {
        const Node& operand = *operands[i];
        if (operand.kind == Kind::refusal)
            return refusal(*node.type, operand.text, operand.error);
        const auto length = common_length(node.length, i < tables ? no_length : operand.length);
        if (!length)
            return refusal(*node.type, length_mismatch(node.length, operand.length),
                           CL_INVALID_BUFFER_SIZE);
        node.length = *length;
        node.is_exact = node.is_exact && operand.is_exact;
        node.depth = std::max(node.depth, operand.depth + 1);
        node.queue = node.queue != nullptr ? node.queue : operand.queue;
        node.operands.push_back(operands[i]);
    }
    if (node.depth > most_depth)
        return refusal(*node.type,
                       fmt::format("the expression is more than {} operations deep; in a loop, "
                                   "put it into a buffer with eval",
                                   most_depth));
    if (node.length != no_length && node.length > algorithm_limit)
        return too_long(*node.type, node.length);
    return std::make_shared<const Node>(std::move(node));
}

// A single value counts as one element here.
std::size_t table_length(const Tree& table) {
    return table->length == no_length ? 1 : table->length;
}

Tree window(const Tree& tree, std::ptrdiff_t offset, std::size_t length, const Tree& fill) {
    // An empty buffer has no element to read in place of a missing one.
    const Tree source = tree->length == 0 ? zero_of(*tree->type) : tree;
    const auto limit = static_cast<std::ptrdiff_t>(algorithm_limit);
    return grown_over({.kind = Kind::shift, .type = tree->type, .length = length},
                      std::array{source, number<cl_long>(std::clamp(offset, -limit, limit)),
                                 number(static_cast<cl_long>(table_length(tree))),
                                 fill ? fill : zero_of(*tree->type)},
                      1);
}

Tree part_of(const Tree& whole, const Part& part) {
    if (whole->kind == Kind::number)
        return number_of(whole->text.data() + part.offset, *part.type);
    const char* const code = "$0$F";
    return grown({.kind = Kind::call,
                  .type = part.type,
                  .code = {code, is_record(*whole->type) ? code : nullptr, 0},
                  .text = part.path},
                 {whole});
}

// Whether it is below `length`, with both as the numbers that a report holds.
struct Bounds {
    Tree position, length, inside;

    Bounds(const Tree& positions, std::size_t count)
        : position(converted(positions, info<cl_ulong>)), length(number<cl_ulong>(count)),
          inside(binary(position, "<", length)) {}

    Tree place_or(const Tree& otherwise) const {
        return chosen(inside, converted(position, info<cl_uint>), otherwise);
    }
    Tree reporting(const Tree& value) const {
        return grown({.kind = Kind::check, .type = value->type, .code = {"$3"}},
                     {position, length, inside, value});
    }
};

} // namespace

Tree grown(Node&& node, std::span<const Tree> operands) {
    return grown_over(std::move(node), operands, 0);
}

Tree refusal(const TypeInfo& type, std::string why, cl_int error) {
    return grown({.type = &type, .text = std::move(why), .error = error});
}

std::optional<std::size_t> common_length(std::size_t a, std::size_t b) {
    return a == b || a == no_length || b == no_length ? std::optional(std::min(a, b))
                                                      : std::nullopt;
}

std::string length_mismatch(std::size_t a, std::size_t b) {
    return fmt::format("the arrays need one length, and have {} and {} elements", a, b);
}

Tree array_of(const RawBuffer& buffer, const TypeInfo& type) {
    return grown({.kind = Kind::array,
                  .type = &element_type(type),
                  .buffer = buffer,
                  .length = buffer.bytes() / type.size});
}

Tree scalar_of(const RawBuffer& buffer, std::size_t offset, const TypeInfo& type) {
    return grown({.kind = Kind::scalar, .type = &type, .buffer = buffer, .offset = offset});
}

Tree number_of(const void* value, const TypeInfo& type) {
    return grown({.kind = Kind::number,
                  .type = &element_type(type),
                  .text = {static_cast<const char*>(value), type.size}});
}

Tree constant_of(std::string bytes, const TypeInfo& type) {
    return grown({.kind = Kind::constant, .type = &element_type(type), .text = std::move(bytes)});
}

Tree given(const char* name, const TypeInfo& type) {
    return grown({.kind = Kind::given, .type = &element_type(type), .text = name});
}

Tree index_of(std::size_t length, const TypeInfo& type) {
    if (length == no_length) // which would make it a single value
        return too_long(element_type(type), length);
    return grown({.kind = Kind::index, .type = &element_type(type), .length = length});
}

Tree placed_on(const Tree& tree, const Queue& queue, Caller caller) {
    return grown({.kind = Kind::call,
                  .type = tree->type,
                  .code = {"$0", "$0", 0},
                  .buffer = RawBuffer::allocate(queue, {0, 1}, {}, false, caller)},
                 {tree});
}

Tree chosen(const Tree& condition, const Tree& yes, const Tree& no) {
    const char* const lanes = "select($2, $1, convert_$I($0) != ($I)(0))";
    return grown({.kind = Kind::choice,
                  .type = yes->type,
                  .code = {"$0 ? $1 : $2", is_scalar(*yes->type) ? lanes : nullptr}},
                 {condition, yes, no});
}

Tree checked(const Tree& positions, std::size_t length, std::size_t otherwise) {
    const Bounds bounds(positions, length);
    return bounds.reporting(bounds.place_or(number(static_cast<cl_uint>(otherwise))));
}

Tree gathered(const Tree& table, const Tree& positions) {
    const Bounds bounds(positions, table_length(table));
    const Tree zero = zero_of(*table->type);
    if (table->length == 0)
        return bounds.reporting(zero);
    const Tree element = grown_over({.kind = Kind::at, .type = table->type},
                                    std::array{table, bounds.place_or(constant(0U))}, 1);
    return bounds.reporting(chosen(bounds.inside, element, zero));
}

Tree shifted(const Tree& tree, std::ptrdiff_t offset, const Tree& fill) {
    return window(tree, offset, table_length(tree), fill);
}

Tree sliced(const Tree& tree, std::size_t offset, std::size_t count) {
    const std::size_t length = table_length(tree);
    if (tree->kind != Kind::refusal && (offset > length || count > length - offset))
        return refusal(
            *tree->type,
            fmt::format("a slice of {} elements from {} on goes past the {} that there are", count,
                        offset, length));
    return window(tree, static_cast<std::ptrdiff_t>(offset), count, nullptr);
}

std::vector<Tree> parts(const Tree& whole) {
    std::vector<Tree> all;
    for (const Part& part : parts_of(*whole->type))
        all.push_back(part_of(whole, part));
    return all;
}

Tree part_at(const Tree& whole, std::size_t offset, const TypeInfo& type) {
    const TypeInfo& wanted = element_type(type);
    // A struct's description has two numbers for a complex one.
    if (wanted.is_complex && offset != SIZE_MAX) {
        const TypeInfo& half = builtin(wanted.base);
        return made_of(wanted, std::array{part_at(whole, offset, half),
                                          part_at(whole, offset + half.size, half)});
    }
    for (const Part& part : parts_of(*whole->type))
        if (part.offset == offset && part.type->name == wanted.name)
            return part_of(whole, part);
    return refusal(wanted, fmt::format("{} has no such part: the index is too large, or "
                                       "CLINCH_STRUCT does not list the member",
                                       whole->type->name));
}

Tree made_of(const TypeInfo& type, std::span<const Tree> given_parts) {
    const TypeInfo& whole = element_type(type);
    const std::vector<Part> wanted = parts_of(whole);
    std::vector<Tree> operands;
    for (const Tree& each : given_parts) {
        const bool is_split = each->type->is_complex && operands.size() < wanted.size() &&
                              is_scalar(*wanted[operands.size()].type);
        operands.append_range(is_split ? parts(each) : std::vector{each});
    }
    if (operands.size() != wanted.size())
        return refusal(whole, fmt::format("a {} is made of {} parts, and got {}", whole.name,
                                          wanted.size(), operands.size()));
    std::string members;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        operands[i] = converted(operands[i], *wanted[i].type);
        members += fmt::format("{} = ${}, ", wanted[i].path, i);
    }
    const char* const of_struct = "($T){$F}";
    return grown(
        {.kind = Kind::call,
         .type = &whole,
         .code = is_record(whole) ? Code{of_struct, of_struct, 0} : Code{"($T)($*)", nullptr, 0},
         .text = std::move(members)},
        operands);
}

Tree packed(std::span<const Tree> trees) {
    if (trees.size() == 1)
        return trees.front();
    std::vector<const TypeInfo*> types(trees.size());
    std::ranges::transform(trees, types.begin(), &Node::type);
    return made_of(tuple_of(types), trees);
}

std::vector<Tree> unpacked(const Tree& whole, std::size_t count) {
    return count == 1 ? std::vector{whole} : parts(whole);
}

Tree stored(const RawBuffer& out, const Tree& value) {
    return grown({.kind = Kind::store, .type = value->type, .buffer = out}, {value});
}

Tree stored_at(const RawBuffer& out, const Tree& value, const Tree& position,
               const Tree& condition) {
    return grown({.kind = Kind::store, .type = value->type, .buffer = out},
                 {value, position, condition});
}

} // namespace clinch::inline v1::detail::algorithm
