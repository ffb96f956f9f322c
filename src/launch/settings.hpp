// The arguments of one launch, checked and copied, in the form that a driver's kernel takes.
#pragma once

#include "launch/state.hpp"
#include "memory/stand_ins.hpp"

namespace clinch::inline v1::detail {

// One call that sets an argument.
struct Setting {
    Arg::Kind kind;
    const TypeInfo* type; // for messages
    std::size_t size;
    // The value, handle or address; for a value that is larger, where it starts in `large_values`.
    std::uint64_t word;
    const Storage* storage; // if it is memory, whose handle is asked for at the last moment
    bool lasts;             // if the last launch had the same, it need not be set again
};

inline std::uint64_t word_of(const void* pointer) noexcept {
    std::uint64_t word = 0;
    std::memcpy(&word, static_cast<const void*>(&pointer), sizeof pointer);
    return word;
}

// What few launches have.
struct Extras {
    std::string large_values;
    std::vector<std::shared_ptr<const SamplerState>> samplers;
    std::vector<const void*> reached;
    std::vector<std::shared_ptr<const SvmBlock>> coarse_blocks;
    StandIns stand_ins;
};

// What a launch needs of its arguments when it is issued. The command's uses keep their memory.
struct Settings {
    SmallVector<Setting, 12> each;
    std::shared_ptr<Extras> extras;   // null if there are none
    KernelCore* entry = nullptr;      // set if they are for that, with offsets at the end
    std::size_t largest_constant = 0; // the bytes of a buffer
    bool has_shared_memory = false;

    Extras& more() { return *(extras ? extras : extras = std::make_shared<Extras>()); }
    bool reaches() const noexcept { return extras && !extras->reached.empty(); }
};

// A buffer or an image that a launch is given. It is valid only during the call.
struct Operand {
    std::size_t index;
    const BufferState* buffer; // for an image, what that lies over, if anything
    const ImageState* image;
    bool writes;
};

using Operands = SmallVector<Operand, 12>;

// Where the checked arguments go.
struct CheckedArguments {
    // NOLINTBEGIN(*-avoid-const-or-ref-data-members)
    Settings& settings;
    Uses& uses;
    Operands& operands;
    std::vector<RawBuffer>& copies; // from make_copies
    // NOLINTEND(*-avoid-const-or-ref-data-members)
};

// Gives them to a driver's kernel. If `remember`, nobody else sets its arguments.
void set_arguments(const Settings& settings, const KernelCore& core, RawKernel& raw, bool remember,
                   Caller caller);

} // namespace clinch::inline v1::detail
