#include "algorithm/checks.hpp"

#include <fmt/format.h>

namespace clinch::inline v1::detail::algorithm {

void Call::refuse(cl_int code, std::string_view why) const {
    throw ArgumentError(code, fmt::format("{}: {}", name, why), caller);
}

const Node& Call::accept(const Tree& tree) const {
    if (tree->kind == Kind::refusal)
        refuse(tree->error, tree->text);
    return *tree;
}

void Call::check_length(std::size_t& length, std::size_t other) const {
    const auto common = common_length(length, other);
    if (!common)
        refuse(CL_INVALID_BUFFER_SIZE, length_mismatch(length, other));
    if (*common != no_length && *common > algorithm_limit)
        accept(index_of(*common));
    length = *common;
}

std::size_t Call::length(std::initializer_list<Tree> trees, std::size_t known) const {
    check_length(known, no_length);
    for (const Tree& tree : trees)
        check_length(known, accept(tree).length);
    return known == no_length ? 1 : known;
}

RawBuffer Call::room(const RawBuffer& out, std::size_t count, const TypeInfo& type) const {
    const std::size_t size = out.bytes() / type.size;
    if (size < count)
        refuse(CL_INVALID_BUFFER_SIZE,
               fmt::format("there are {} results, and the output has room for {}", count, size));
    return size == count ? out : out.slice(0, {count, type.size}, caller);
}

void Call::check_readable(const RawBuffer& buffer, std::string_view role) const {
    if (buffer.access() == Access::write_only)
        refuse(
            CL_INVALID_MEM_OBJECT,
            fmt::format("it reads its {}, and got a write_only buffer; make it Access::read_write",
                        role));
}

void Call::check_writable(const RawBuffer& buffer, std::string_view role) const {
    if (buffer.access() == Access::read_only)
        refuse(
            CL_INVALID_MEM_OBJECT,
            fmt::format("it writes its {}, and got a read_only buffer; make it Access::read_write",
                        role));
}

void Call::check_context(const RawBuffer& buffer, const Queue& queue) const {
    if (buffer.bytes() != 0 && buffer.queue(caller).context() != queue.context())
        refuse(CL_INVALID_CONTEXT,
               "the buffers are of different contexts; copy_to moves data between engines, and an "
               "expression with no buffer runs on Engine::shared() unless it has .on(queue)");
}

Queue Call::queue(std::initializer_list<Tree> trees, const RawBuffer& out) const {
    for (const Tree& tree : trees)
        if (tree->queue != nullptr)
            return *tree->queue;
    return out.state ? out.queue(caller) : Engine::shared(caller).queue();
}

std::size_t length_of(const Tree& tree, std::string_view name, Caller caller) {
    return Call{name, caller}.length({tree});
}

} // namespace clinch::inline v1::detail::algorithm
