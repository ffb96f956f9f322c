#pragma once

#include "compile/module.hpp"
#include "launch/proof.hpp"
#include "launch/tuner.hpp"
#include "memory/svm.hpp"

#include <clinch/launch/program.hpp>

namespace clinch::detail {

// What a driver's kernel holds for a parameter, so that the same is not set again.
struct Held {
    bool valid = false;
    std::uint64_t bits = 0; // a small value, an identity or a size
};

struct RawKernel {
    Handle<cl_kernel> handle;
    std::vector<Held> held;
};

// A limit of the device that a kernel exceeds.
struct Excess {
    std::string what = {}; // empty if there is none
    bool fatal = false;    // otherwise the driver may run it all the same
};

// What all Kernel objects of one name and program have in common. The context's mutex guards the
// parts that change.
struct KernelCore {
    const char* name;
    Signature signature;
    KernelLimits limits;
    Excess excess;
    bool uniform_groups;
    std::vector<const TypeInfo*> accepted; // for each parameter, the last type that passed
    std::vector<RawKernel> spare;          // of Kernel objects that have gone
    std::optional<bool> shape_free;
    std::optional<std::size_t> alignment; // that it needs of its buffers
    Tuner tuner;
};

// A context keeps these, so they hold neither it nor a queue.
struct ProgramCore {
    template <class... Args>
    explicit ProgramCore(Args&&... args) : module(std::forward<Args>(args)...) {}

    KernelCore& kernel(const std::string& name, Caller caller);
    bool shape_free(KernelCore& kernel);

    Module module;
    bool stateful = false;
    std::optional<ShapeProof> proof; // guarded by the context's mutex
    std::mutex mutex;                // for the kernels
    std::map<std::string, KernelCore> kernels;
};

// Memory that the kernel cannot be given as it is. It works on a copy, which is filled before the
// launch and, if the kernel may write it, copied back after.
struct StandIn {
    RawBuffer original, copy;
    bool written;
};

// One driver's kernel, shared by a Kernel and those that `bind`, `on` and `after` make from it.
struct KernelInstance {
    KernelInstance(const Queue& queue, std::shared_ptr<ProgramCore> owner, KernelCore& shared,
                   cl_kernel adopted, Caller caller);
    ~KernelInstance();

    Context context;
    std::shared_ptr<ProgramCore> program;
    KernelCore& core;
    RawKernel raw;
    std::atomic<bool> handed_out; // the user may set its arguments too

    // Of the launch under way; kept so that a launch allocates nothing.
    std::vector<Use*> uses;
    std::vector<SvmBlock*> svm;
    std::size_t largest_constant = 0; // the bytes of a buffer
};

struct KernelState {
    Queue queue;
    std::shared_ptr<KernelInstance> instance;
    Arguments bound = {};
    std::vector<Event> after = {};
    std::vector<const void*> reached = {};
};

// Checks the arguments and sets them, and fills the instance's notes on the launch. Call it with
// the context's mutex held.
void set_arguments(const KernelState& kernel, std::span<const Arg> given,
                   std::vector<StandIn>& stand_ins, Caller caller);

// Checks a range against the kernel and its device, and applies padding and a required group.
Grid resolve_range(const RangeState& range, const KernelCore& kernel, const Device& device,
                   Caller caller);

} // namespace clinch::detail
