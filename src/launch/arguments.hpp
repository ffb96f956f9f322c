// The arguments of one launch, checked and copied.
#pragma once

#include "launch/state.hpp"

namespace clinch::inline v1::detail {

// One call that sets an argument.
struct Setting {
    Arg::Kind kind;
    const TypeInfo* type; // for messages
    std::size_t size;
    const Storage* slice; // set if it has no sub-buffer, so that one must be made
    // The value, handle or address; for a value that is larger, where it starts in `large_values`.
    std::uint64_t word;
    Held bits; // if valid and the same as at the last launch, it need not be set again
};

// Memory that the kernel cannot be given as it is. It works on a copy, which is filled before the
// launch and, if the kernel may write it, copied back after.
struct StandIn {
    Place original, copy;
    std::size_t bytes;
    bool written;
};

// What few launches have.
struct Extras {
    std::string large_values;
    std::vector<std::shared_ptr<const SamplerState>> samplers;
    std::vector<const void*> reached;
    std::vector<std::shared_ptr<const SvmBlock>> coarse_blocks;
    std::vector<StandIn> stand_ins;
};

// What a launch needs of its arguments when it is issued. The command's uses keep their memory.
struct Settings {
    std::vector<Setting> each;
    std::shared_ptr<Extras> extras;   // null if there are none
    std::size_t largest_constant = 0; // the bytes of a buffer

    Extras& more() { return *(extras ? extras : extras = std::make_shared<Extras>()); }
    bool reaches() const noexcept { return extras && !extras->reached.empty(); }
};

struct CheckedArguments {
    Settings settings;
    std::vector<Use> uses;
    // The stand-ins' buffers, by the address of the memory that they stand for. They must stay out
    // of the pool until the launch is submitted.
    std::vector<std::pair<std::uintptr_t, RawBuffer>> aligned_copies;
};

// Takes no lock that a launch holds, and may compile a probe.
CheckedArguments check_arguments(const KernelState& kernel, std::span<const Arg> given,
                                 Caller caller);

// Gives them to a driver's kernel. If `remember`, nobody else sets its arguments. Returns the
// sub-buffers that it made, which must live until the kernel is enqueued.
[[nodiscard]] std::vector<Handle<cl_mem>> set_arguments(const Settings& settings,
                                                        const KernelCore& core, RawKernel& raw,
                                                        bool remember, Caller caller);

} // namespace clinch::inline v1::detail
