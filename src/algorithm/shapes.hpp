// How each primitive cuts up its work. All tuning numbers stand here, with where they came from.
// The tests take their edge lengths from here too.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace clinch::inline v1::detail::algorithm {

enum class Method : std::uint8_t {
    serial, // a long span for each core, in groups of one work-item
    groups, // tiles in local memory, with nothing beyond OpenCL 1.2
    warps,  // the same with NVIDIA's warp instructions, and groups that wait for earlier ones
};

// `single` is any whose work-items take one result at a time, and `wide_sort` has 8-byte elements.
enum class Primitive : std::uint8_t {
    assign,
    reduce,
    scan,
    select,
    histogram,
    lines,
    single,
    sort,
    wide_sort
};

constexpr std::size_t divide_up(std::size_t n, std::size_t step) { return (n + step - 1) / step; }

// The work-items of a group, unless the table has more.
constexpr std::size_t usual_group = 256;
// With fewer bytes than this for a core, waking it costs more than it saves (PoCL and Intel, EPYC).
constexpr std::size_t least_bytes_for_a_core = 256 << 10;
// The steps of a floating-point sum that go from left to right; see cascade.h.
constexpr std::size_t chain_length = 32;
// How many such make a chunk of a matrix's row on a CPU, which has 8 or 16 lanes for them.
constexpr std::size_t row_chains = 32;

// Mesa's llvmpipe silently ends a work-item's loops after 65,535 turns of all of them together,
// those inside math functions included. So on software devices a span has at most so many tiles,
// and kernels loop over the totals of at most so many spans.
constexpr std::size_t short_span_tiles = 2, few_short_spans = 4;

// Four groups hide a compute unit's latency (H100), and one group folds so many totals at once.
constexpr std::size_t groups_for_a_unit = 4, most_spans = 1024;

// NVIDIA's compiler takes time for each row, which only long arrays win back. On an H100 the
// `short_rows` take up to a third off the first call, and add at most an eighth to later ones.
constexpr std::size_t longest_short = 1 << 20;
// The same goes for heavy expressions, which gain nothing from loads in flight. These two are
// estimates: the most weight that is unrolled on a CPU, and that all rows together have on a GPU.
constexpr std::size_t heaviest_unrolled = 32, weight_of_all_rows = 512;

// OpenCL 1.2 promises 32 KiB of local memory. A scan has a tile and a row of scratch in it.
constexpr std::size_t least_local_memory = 32 << 10, largest_in_a_tile = 60;
// The bins that a group counts in local memory; two such groups fit in the least of it.
constexpr std::size_t most_local_bins = 4096;
// The outputs that a work-item merges after one search: a cache line or so on a GPU, and on a CPU
// enough to make the searches a hundredth of the work, in parts that are no whole pages apart.
constexpr std::size_t merge_run_in_groups = 8, merge_run_serial = 16'000;
// `find` on a CPU tries so many elements first, which take as long as a wait does (Intel, EPYC),
// and then so many times more. That adds at most a fifteenth to a whole pass.
constexpr std::size_t first_searched = 1 << 16, search_growth = 16;

struct Tuned {
    std::size_t group;
    std::size_t rows;           // the most loads that a work-item makes at a time
    std::size_t row_bytes = 0;  // the most bytes of those, if there is a limit
    std::size_t short_rows = 0; // the most for a short array, if there is a limit
    std::size_t lane_bytes = 0; // of one load, if it may be a vector
    std::size_t cost = 0;       // see Shape; at least the element's size
};

// By primitive, and then by method. Serial rows are whole cache lines, so that cores share none.
// They and their costs were timed on PoCL 3.1 and Intel's runtime on EPYC cores, and the rest on an
// H100, unless a comment says otherwise.
constexpr std::array<std::array<Tuned, 3>, 9> tuning_table{{
    // assign
    {{{.group = 1, .rows = 64, .lane_bytes = 64, .cost = 32},
      {.group = usual_group, .rows = 4, .row_bytes = 32, .lane_bytes = 16},
      {.group = usual_group, .rows = 4, .row_bytes = 32, .short_rows = 1, .lane_bytes = 16}}},
    // reduce, with a built-in operation; a user's takes a scan's tiles
    {{{.group = 1, .rows = 64, .lane_bytes = 64},
      {.group = usual_group, .rows = 16, .row_bytes = 64, .lane_bytes = 16},
      {.group = usual_group, .rows = 16, .row_bytes = 64, .short_rows = 1, .lane_bytes = 16}}},
    // scan: each tile of warps waits for those before it, so they fill 48 KiB of local memory
    {{{.group = 1, .rows = 64, .lane_bytes = 64},
      {.group = usual_group, .rows = 7, .row_bytes = largest_in_a_tile},
      {.group = usual_group, .rows = 47, .row_bytes = 188, .short_rows = 7}}},
    // select: the rows are the bits of one mask
    {{{.group = 1, .rows = 64, .lane_bytes = 64},
      {.group = usual_group, .rows = 16, .row_bytes = 64},
      {.group = usual_group, .rows = 16, .row_bytes = 64, .short_rows = 4}}},
    // histogram
    {{{.group = 1, .rows = 64, .cost = 16},
      {.group = usual_group, .rows = 8},
      {.group = usual_group, .rows = 8, .short_rows = 2}}},
    // lines
    {{{.group = 1, .rows = 64, .lane_bytes = 64, .cost = 256},
      {.group = usual_group, .rows = 1},
      {.group = usual_group, .rows = 1}}},
    // single: a search for each result, by estimate
    {{{.group = 1, .rows = 16, .cost = 256},
      {.group = usual_group, .rows = 1},
      {.group = usual_group, .rows = 1}}},
    // sort: a span has 1 KiB of counts, and each step wakes the cores anew; a tile must fit in
    // local memory, beside 1 KiB of counts or more for every 32 work-items
    {{{.group = 1, .rows = 1024, .cost = 8},
      {.group = usual_group, .rows = 8},
      {.group = 512, .rows = 15, .short_rows = 5}}},
    // wide_sort
    {{{.group = 1, .rows = 1024, .cost = 8},
      {.group = usual_group, .rows = 4},
      {.group = 384, .rows = 11, .short_rows = 5}}},
}};

// What the shape depends on, of the elements and the expressions.
struct Burden {
    std::size_t size = 4;      // the bytes of an element that the kernel holds
    std::size_t widest = size; // of one in a buffer
    std::size_t weight = 0;    // see Code
    bool can_widen = false;    // lanes of its elements can be combined
    bool is_lanewise = false;  // and be loaded and stored without taking them apart
    bool is_aligned = false;   // every buffer starts at a whole vector
};

struct Shape {
    std::size_t group;     // the work-items of a group
    std::size_t rows;      // the elements that each takes at a time
    std::size_t width = 1; // the lanes of its vectors, which divide that
    // What an element costs a core, as the bytes of a sum that take as long.
    std::size_t cost = 1;

    constexpr std::size_t tile() const { return group * rows; }
};

constexpr Shape shape_for(Primitive primitive, Method method, const Burden& burden,
                          std::size_t length = SIZE_MAX) {
    const Tuned& tuned =
        tuning_table[static_cast<std::size_t>(primitive)][static_cast<std::size_t>(method)];
    const bool folds = primitive == Primitive::reduce || primitive == Primitive::scan ||
                       primitive == Primitive::lines;
    const std::size_t lanes = std::bit_floor(tuned.lane_bytes / burden.widest);
    if (method == Method::serial) {
        // A fold gains from lanes even if they are loaded one by one.
        const bool is_wide =
            tuned.lane_bytes != 0 && burden.can_widen && (burden.is_lanewise || folds);
        return {1, tuned.rows,
                !is_wide      ? 1U
                : lanes >= 16 ? 16U
                              : 8U,
                std::max({tuned.cost, burden.size, burden.widest, burden.weight})};
    }
    const bool is_short = tuned.short_rows != 0 && length <= longest_short;
    const bool is_wide = lanes > 1 && !is_short && burden.is_lanewise && burden.is_aligned &&
                         burden.weight <= heaviest_unrolled;
    const std::size_t width = is_wide ? std::min<std::size_t>(lanes, 8) : 1;
    const std::size_t bytes = is_wide ? width * burden.widest : burden.size;
    std::size_t rows =
        std::min(is_short ? tuned.short_rows : tuned.rows,
                 weight_of_all_rows / (width * std::max<std::size_t>(burden.weight, 1)));
    if (tuned.row_bytes != 0)
        rows = std::min(rows, tuned.row_bytes / bytes);
    rows = std::max<std::size_t>(rows, 1);
    if (primitive == Primitive::scan && rows % 2 == 0) // see tile.h
        --rows;
    return {tuned.group, rows * width, width};
}

} // namespace clinch::inline v1::detail::algorithm
