#pragma once

#include "compile/module.hpp"
#include "launch/grid.hpp"
#include "launch/proof.hpp"
#include "memory/svm.hpp"

#include <clinch/launch/program.hpp>

namespace clinch::inline v1::detail {

// What a driver's kernel holds for a parameter, so that the same is not set again.
struct Held {
    bool valid = false;
    std::uint64_t word = 0;
    std::uint64_t identity = 0; // of a storage, or else the size

    bool operator==(const Held&) const = default;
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

// What a later layer keeps for a kernel. Like the kernel, it holds neither a context nor a queue.
struct Companion {
    virtual ~Companion() = default;
};

// What all Kernel objects of one name and program have in common. Any thread may use it.
struct KernelCore {
    KernelCore(const std::string& kernel, Module& owner, Signature parameters, Caller caller);

    // A driver's kernel that nobody else has, and the way back for one that is still clean.
    RawKernel take_raw(Caller caller);
    void give_back(RawKernel raw) noexcept;

    // The one companion, which is made from the kernel when it is first asked for.
    template <class T>
    T& companion() {
        if (!has_companion_.load(std::memory_order_acquire)) {
            const std::scoped_lock lock(mutex_);
            if (!companion_)
                companion_ = std::make_unique<T>(*this);
            has_companion_.store(true, std::memory_order_release);
        }
        return static_cast<T&>(*companion_);
    }

    Module& module; // NOLINT(*-avoid-const-or-ref-data-members)
    const char* name;
    Signature signature;
    KernelLimits limits{};
    Excess excess;
    bool uniform_groups;

    // Answers that are worked out when first needed. Threads that race get the same.
    std::vector<std::atomic<const TypeInfo*>> accepted; // each parameter's last type that passed
    enum class Shape : std::uint8_t { unknown, free, observed };
    std::atomic<Shape> shape{Shape::unknown};
    std::atomic<KernelCore*> entry{nullptr}; // from Entries
    std::atomic<std::size_t> alignment{0};   // from alignment_needed

private:
    std::mutex mutex_;
    std::vector<RawKernel> spare_;
    std::unique_ptr<Companion> companion_;
    std::atomic<bool> has_companion_{false};
};

// Whether the driver runs a generated kernel as it runs the one that it calls.
bool can_stand_in(const KernelCore& entry, const KernelCore& kernel);

class Entries {
public:
    // The kernel's twin that adds an offset to each pointer to global memory (see
    // compile/entry.hpp), or null if it can have none. The first call builds the program again.
    KernelCore* of(KernelCore& kernel, Caller caller);

private:
    Answers<const Module*, std::unique_ptr<Module>> modules_;
    Answers<const KernelCore*, std::unique_ptr<KernelCore>> kernels_;
};

// A context keeps these, so they hold neither it nor a queue.
struct ProgramCore {
    template <class... Args>
    explicit ProgramCore(Args&&... args) : module(std::forward<Args>(args)...) {}

    KernelCore& kernel(const std::string& name, Caller caller);
    // Of the whole source, which must be known.
    const ShapeProof& proof();
    bool shape_free(KernelCore& kernel);

    Module module;
    Entries entries;
    bool stateful = false;

private:
    std::mutex kernels_mutex_, proof_mutex_;
    std::map<std::string, std::unique_ptr<KernelCore>> kernels_;
    std::optional<ShapeProof> proof_;
};

// One driver's kernel, shared by a Kernel and those that `bind`, `on` and `after` make from it.
struct KernelInstance {
    KernelInstance(const Queue& queue, std::shared_ptr<ProgramCore> owner, KernelCore& shared,
                   cl_kernel adopted, Caller caller);
    ~KernelInstance();

    Context context;
    std::shared_ptr<ProgramCore> program;
    KernelCore& core;
    std::mutex mutex; // held from setting the arguments of `raw` until it is enqueued
    RawKernel raw;
    std::atomic<bool> handed_out; // the user may set its arguments too
};

struct KernelState {
    Queue queue;
    std::shared_ptr<KernelInstance> instance;
    Arguments bound = {};
    std::vector<EventPointer> after = {};
    std::vector<const void*> reached = {};
    bool as_written = false;
    Buffer<cl_long> report = {}; // from `reporting`
    std::string message = {};
};

// Checks a range against the kernel and its device, and applies padding and a required group.
Grid resolve_range(const RangeState& range, const KernelCore& kernel, const Device& device,
                   Caller caller);

} // namespace clinch::inline v1::detail
