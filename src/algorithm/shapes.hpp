// How each method cuts up its work. The tests take their edge lengths from here.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace clinch::inline v1::detail::algorithm {

enum class Method : std::uint8_t {
    serial, // a long span for each core, in groups of one work-item
    groups, // tiles in local memory, with nothing beyond OpenCL 1.2
    warps,  // the same with NVIDIA's warp instructions, and groups that wait for earlier ones
};

// The work-items of a group, unless a shape has more.
constexpr std::size_t usual_group = 256;
// Serial spans are whole multiples of this, so that cores share no cache line.
constexpr std::size_t serial_rows = 64;
// With fewer bytes than this for a core, waking it costs more than it saves.
constexpr std::size_t least_bytes_for_a_core = 256 << 10;
// The steps of a floating-point sum that go from left to right; see cascade.h.
constexpr std::size_t chain_length = 32;

// Mesa's llvmpipe silently ends a work-item's loops after 65,535 turns of all of them together,
// those inside math functions included. So on software devices a span has at most so many tiles,
// and kernels loop over the totals of at most so many spans.
constexpr std::size_t short_span_tiles = 2, few_short_spans = 4;

// Four groups hide a compute unit's latency, and the totals of 1024 spans fit in a tile.
constexpr std::size_t wanted_groups(std::size_t units) {
    return std::min<std::size_t>(4 * units, 1024);
}

struct Shape {
    std::size_t group;     // the work-items of a group
    std::size_t rows;      // the elements that each takes at a time
    std::size_t width = 1; // the lanes of its vectors
    // What an element costs a core, as the bytes of a sum that take as long.
    std::size_t cost = 1;

    constexpr std::size_t tile() const { return group * rows; }
};

// NVIDIA's compiler takes time for each row, which only long arrays win back. On an H100 these take
// up to a third off the first call, and add at most an eighth to later ones.
constexpr std::size_t longest_light = 1 << 20;
constexpr struct {
    std::size_t built_in_reduce = 1, scan = 7, sort = 5, transform = 1, copy_if = 4;
} light_rows;

// Each `size` below is that of an element in bytes.

constexpr Shape scan_shape(Method method, std::size_t size) {
    const bool wide = size == 8;
    if (method == Method::serial)
        return {1, serial_rows, wide ? 8U : 16U, size};
    if (method == Method::groups)
        return {usual_group, 7, wide ? 2U : 4U};
    // Each tile waits for the ones before it, so they are as large as 48 KiB of local memory allow.
    return {usual_group, wide ? 23U : 47U, wide ? 2U : 4U};
}

// In groups, the built-in operations use no local tile, and take four vectors at a time.
constexpr Shape reduce_shape(Method method, std::size_t size, bool built_in) {
    Shape shape = scan_shape(method, size);
    if (built_in && method != Method::serial)
        shape.rows = 4 * shape.width;
    return shape;
}

// `size` is the larger of a key's and a value's.
constexpr Shape sort_shape(Method method, std::size_t size) {
    // A span has 1 KiB of counts, and each step of the sort wakes the cores anew.
    if (method == Method::serial)
        return {.group = 1, .rows = 1024, .cost = 8};
    // A tile has to fit in local memory, beside 1 KiB of counts or more for every 32 work-items.
    if (method == Method::groups)
        return {usual_group, size == 8 ? 4U : 8U};
    return size == 8 ? Shape{384, 11} : Shape{512, 15};
}

constexpr Shape transform_shape(Method method, std::size_t size) {
    // An expression may be costly, so cores are woken for fewer elements than for a sum.
    if (method == Method::serial)
        return {.group = 1, .rows = serial_rows, .cost = 32};
    return {usual_group, size < 4 ? 8U : 4U};
}

constexpr Shape copy_if_shape(Method method, std::size_t size) {
    if (method == Method::serial)
        return {.group = 1, .rows = serial_rows, .cost = size};
    // A work-item keeps up to 64 bytes in registers.
    return {usual_group, std::clamp<std::size_t>(64 / size, 1, 16)};
}

} // namespace clinch::inline v1::detail::algorithm
