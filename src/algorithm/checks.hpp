// One call of an algorithm, and what it refuses.
#pragma once

#include "algorithm/tree.hpp"

namespace clinch::inline v1::detail::algorithm {

struct Call {
    std::string_view name; // the algorithm's, for messages
    Caller caller;

    [[noreturn]] void refuse(cl_int code, std::string_view why) const;
    // Throws the refusal that a tree may hold.
    const Node& accept(const Tree& tree) const;
    // The length that all these have, and `known` too unless that is `no_length`. Single values
    // alone count as one element.
    std::size_t length(std::initializer_list<Tree> trees, std::size_t known = no_length) const;
    void check_length(std::size_t& length, std::size_t other) const;
    // The first `count` elements of a buffer that must have room for them.
    RawBuffer room(const RawBuffer& out, std::size_t count, const TypeInfo& type) const;
    // Whether the buffer's `Access` lets kernels do so. `role` says which buffer it is.
    void check_readable(const RawBuffer& buffer, std::string_view role) const;
    void check_writable(const RawBuffer& buffer, std::string_view role) const;
    void check_context(const RawBuffer& buffer, const Queue& queue) const;

    // That of the first buffer in these trees, or else of the output, or else of the shared engine.
    Queue queue(std::initializer_list<Tree> trees, const RawBuffer& out = {}) const;
    // Memory with no certain contents.
    RawBuffer temporary(const Queue& queue, std::size_t count, const TypeInfo& type) const {
        return RawBuffer::allocate(queue, {count, type.size}, {}, false, caller);
    }
    RawBuffer zeroed(const Queue& queue, std::size_t count, const TypeInfo& type) const {
        return RawBuffer::allocate(queue, {count, type.size}, {}, true, caller);
    }
    // No elements, on the tree's queue if it has one.
    RawBuffer nothing(const Tree& tree) const {
        return tree->queue != nullptr ? temporary(*tree->queue, 0, *tree->type) : RawBuffer();
    }
};

} // namespace clinch::inline v1::detail::algorithm
