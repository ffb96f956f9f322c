// Memory that a kernel or a foreign command cannot be given as it is. They work on a copy, which is
// filled before them and, if they may write it, copied back after.
#pragma once

#include "memory/state.hpp"

namespace clinch::inline v1::detail {

inline constexpr std::size_t widest_alignment = 128; // of a long16

// Whether any kernel can have the buffer's own handle.
inline bool is_plain(const BufferState& buffer) {
    return buffer.has_handle() && buffer.memory->lent() % widest_alignment == 0;
}

// The copying that belongs to one command.
class StandIns {
public:
    // Adds the uses of both, too.
    void add(const BufferState& original, const BufferState& copy, bool written, Uses& uses,
             Caller caller);
    void copy_in(Steps& steps) const;
    void copy_back(Steps& steps) const;

private:
    struct StandIn {
        Place original, copy;
        std::size_t bytes;
        bool written;
    };
    std::vector<StandIn> all_;
};

// One of the buffers that a command is given.
struct Demand {
    const BufferState* buffer;
    bool writes;
    bool needs_copy;
    bool is_constant = false; // so it need not show what is written through the others
};

// For each, a buffer with room for its copy, or one with no state if it stays as it is. Those that
// share bytes which one of them writes must go on seeing each other, so they are copied together,
// to slices of one buffer. Keep the result until the command is submitted, or the pool reuses it.
std::vector<RawBuffer> make_copies(std::span<const Demand> demands, const Queue& queue,
                                   Caller caller);

// Memory that a command writes.
struct Writer {
    const BufferState* buffer = nullptr; // if it lies in one
    bool copied = false, is_image = false;

    static Writer of(const ImageState& image) {
        return {image.backing.get(), image.stand_in != nullptr, true};
    }
};

// Copying back would erase what was written to the same bytes in any other way. Buffers that
// overlap share their copy, but an image cannot. Returns the places of such an image and of the
// other writer.
std::optional<std::pair<std::size_t, std::size_t>> find_clash(std::span<const Writer> writers);

// What has a handle that starts where a buffer does, or null if none can. Where sub-buffers are
// unsafe this makes one, for a single command that has no other way.
StoragePointer with_handle(const BufferState& buffer, Caller caller);

} // namespace clinch::inline v1::detail
