// Kernel objects: what they share, what they know, and those made from them.
#include "driver/fail.hpp"
#include "driver/query.hpp"
#include "launch/limits.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace clinch {
namespace detail {

KernelCore& ProgramCore::kernel(const std::string& name, Caller caller) {
    const std::scoped_lock lock(mutex);
    if (const auto known = kernels.find(name); known != kernels.end())
        return known->second;
    const Device& device = module.target.device;
    Signature signature = module.signature(name, caller);
    RawKernel raw{module.create_kernel(name, caller), std::vector<Held>(signature.size())};
    const auto ask = [&]<class T>(T& field, cl_uint what) {
        field = query<T>(caller, api().clGetKernelWorkGroupInfo, raw.handle.get(), device.native(),
                         what);
    };
    KernelLimits limits{};
    ask(limits.max_group_size, CL_KERNEL_WORK_GROUP_SIZE);
    ask(limits.preferred_multiple, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
    ask(limits.required_group, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    ask(limits.local_memory, CL_KERNEL_LOCAL_MEM_SIZE);
    ask(limits.private_memory, CL_KERNEL_PRIVATE_MEM_SIZE);
    if (habits_of(device).counts_local_memory_twice)
        limits.local_memory /= 2;
    Excess excess = excess_of(signature, limits, device);
    const std::size_t count = signature.size();
    KernelCore core{intern(name),
                    std::move(signature),
                    limits,
                    std::move(excess),
                    module.needs_uniform_groups(),
                    std::vector<const TypeInfo*>(count),
                    {},
                    {},
                    {},
                    Tuner(device, largest_chosen_group(limits, device), module.key.with(name))};
    core.spare.push_back(std::move(raw));
    return kernels.emplace(name, std::move(core)).first->second;
}

bool ProgramCore::shape_free(KernelCore& kernel) {
    if (!kernel.shape_free) {
        const Unit* unit = module.unit();
        if (unit != nullptr && !proof)
            proof.emplace(unit->text, unit->flags);
        kernel.shape_free = proof && proof->shape_free(kernel.name);
    }
    return *kernel.shape_free;
}

KernelInstance::KernelInstance(const Queue& queue, std::shared_ptr<ProgramCore> owner,
                               KernelCore& shared, cl_kernel adopted, Caller caller)
    : context(queue.context()), program(std::move(owner)), core(shared),
      handed_out(adopted != nullptr) {
    const std::scoped_lock lock(state_of(context).mutex);
    if (adopted == nullptr && !core.spare.empty()) {
        raw = std::move(core.spare.back());
        core.spare.pop_back();
    } else {
        raw = {adopted != nullptr ? Handle<cl_kernel>::retain(adopted, caller)
                                  : program->module.create_kernel(core.name, caller),
               std::vector<Held>(core.signature.size())};
    }
}

KernelInstance::~KernelInstance() {
    if (handed_out || !driver_alive())
        return;
    constexpr std::size_t most = 16;
    const std::scoped_lock lock(state_of(context).mutex);
    if (core.spare.size() < most)
        best_effort([&] { core.spare.push_back(std::move(raw)); });
}

} // namespace detail

namespace {

template <class Change>
Kernel changed(detail::KernelState state, Change change) {
    change(state);
    return Kernel(std::make_shared<detail::KernelState>(std::move(state)));
}

} // namespace

cl_kernel Kernel::native() const noexcept {
    state_->instance->handed_out = true;
    return state_->instance->raw.handle.get();
}

cl_int Kernel::ask(cl_uint query, std::size_t room, void* out, std::size_t* size) const {
    if (detail::forked())
        return CL_INVALID_OPERATION;
    const Api& cl = detail::loaded_api();
    cl_kernel raw = state_->instance->raw.handle.get();
    const std::scoped_lock lock(state_of(queue().context()).mutex);
    if (query >= CL_KERNEL_WORK_GROUP_SIZE)
        return cl.clGetKernelWorkGroupInfo(raw, queue().device().native(), query, room, out, size);
    return cl.clGetKernelInfo(raw, query, room, out, size);
}

Kernel Kernel::bind(const Arguments& args) const {
    return changed(*state_, [&](detail::KernelState& state) {
        auto next = args.begin();
        for (Argument& slot : state.bound)
            if (state_of(slot).kind == detail::Arg::Kind::unbound && next != args.end())
                slot = *next++;
        state.bound.insert(state.bound.end(), next, args.end());
    });
}

Kernel Kernel::on(const Queue& queue, Caller caller) const {
    detail::require_same_context(state_->queue, queue, "moving a kernel to a queue", caller);
    if (queue.device() != state_->queue.device())
        detail::refuse(CL_INVALID_DEVICE, caller,
                       "kernel {} is built for {}, and the queue is on {}", name(),
                       to_string(state_->queue.device()), to_string(queue.device()));
    return changed(*state_, [&](detail::KernelState& state) { state.queue = queue; });
}

Kernel Kernel::after(const std::vector<Event>& events) const {
    return changed(*state_, [&](detail::KernelState& state) {
        std::ranges::copy(events, std::back_inserter(state.after));
    });
}

Kernel Kernel::reaching(const std::vector<const void*>& addresses) const {
    return changed(*state_, [&](detail::KernelState& state) {
        std::ranges::copy(addresses, std::back_inserter(state.reached));
    });
}

std::string Kernel::name() const { return state_->instance->core.name; }
const KernelLimits& Kernel::limits() const noexcept { return state_->instance->core.limits; }
const Queue& Kernel::queue() const noexcept { return state_->queue; }

std::string Kernel::signature() const {
    std::vector<std::string> parameters;
    std::ranges::transform(state_->instance->core.signature, std::back_inserter(parameters),
                           &detail::Parameter::declaration);
    return fmt::format("{}({})", name(), fmt::join(parameters, ", "));
}

bool Kernel::shape_free() const {
    api();
    const std::scoped_lock lock(state_of(queue().context()).mutex);
    return state_->instance->program->shape_free(state_->instance->core);
}

} // namespace clinch
