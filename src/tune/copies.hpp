// A launch's memory once more, so that a kernel can run without the program's seeing it.
#pragma once

#include "launch/prepared.hpp"

namespace clinch::inline v1::detail {

// Buffers that are only read are copied too, since a kernel can cast `const` away. The launch's
// arguments may share memory only as the very same buffer.
class Copies {
public:
    // The bytes that the kernel may write, as they lie in a buffer after `collect`.
    struct Result {
        std::size_t index; // of the first parameter that has it
        Place place;       // at a multiple of `widest_alignment`
        std::size_t bytes;
    };

    struct Size {
        std::size_t read = 0, written = 0;
    };
    static Size size_for(const PreparedLaunch& launch);
    // Whether the device can spare so many bytes, beside the program's own present and likely
    // needs.
    static bool fit(std::size_t bytes, const Queue& queue);

    // Takes the memory from the pool, and adds it to the uses of the launch's command.
    explicit Copies(PreparedLaunch& launch);

    // Copies all of it, or only what a run may have written.
    void fill(Steps& steps) const;
    void restore(Steps& steps) const;
    void collect(Steps& steps) const;

    Settings settings; // the launch's, for a run on the copies
    std::vector<Result> results;

private:
    struct OfBuffer {
        Place original, copy;
        std::size_t bytes, margin_after;
        bool written;
    };
    struct OfImage {
        StoragePointer original, copy;
        Sides size;
        Place pixels;
    };

    void add_buffer(PreparedLaunch& launch, const Operand& first);
    void add_image(PreparedLaunch& launch, const Operand& operand);

    std::vector<OfBuffer> buffers_;
    std::vector<OfImage> images_; // that are written
};

// Memory of the pool's for a launch's command, with no certain contents.
Place borrow(PreparedLaunch& launch, std::size_t bytes);
void zero_step(Steps& steps, cl_mem buffer, std::size_t offset, std::size_t bytes);

} // namespace clinch::inline v1::detail
