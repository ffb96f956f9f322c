// Kernel objects: what they share, what they know, and those made from them.
#include "driver/fail.hpp"
#include "launch/limits.hpp"
#include "queue/recorder.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace clinch::inline v1 {
namespace detail {

KernelCore::KernelCore(const std::string& kernel, Module& owner, Signature parameters,
                       Caller caller)
    : module(owner), name(intern(kernel)), signature(std::move(parameters)),
      uniform_groups(module.needs_uniform_groups()), accepted(signature.size()) {
    const Device& device = module.target.device;
    RawKernel raw = take_raw(caller);
    limits = read_limits(raw.handle.get(), device, caller);
    excess = excess_of(signature, limits, device);
    give_back(std::move(raw));
}

RawKernel KernelCore::take_raw(Caller caller) {
    if (const std::scoped_lock lock(mutex_); !spare_.empty()) {
        RawKernel raw = std::move(spare_.back());
        spare_.pop_back();
        return raw;
    }
    return {module.create_kernel(name, caller), std::vector<Held>(signature.size())};
}

void KernelCore::give_back(RawKernel raw) noexcept {
    constexpr std::size_t most = 16;
    const std::scoped_lock lock(mutex_);
    if (spare_.size() < most)
        best_effort([&] { spare_.push_back(std::move(raw)); });
}

KernelCore& ProgramCore::kernel(const std::string& name, Caller caller) {
    std::unique_lock lock(kernels_mutex_);
    if (const auto known = kernels_.find(name); known != kernels_.end())
        return *known->second;
    // Its signature may need a probe, for which the program's other kernels need not wait.
    lock.unlock();
    auto made = std::make_unique<KernelCore>(name, module, module.signature(name, caller), caller);
    lock.lock();
    KernelCore& kept = *kernels_.try_emplace(name, std::move(made)).first->second;
    lock.unlock();
    return kept;
}

const ShapeProof& ProgramCore::proof() {
    const std::scoped_lock lock(proof_mutex_);
    if (!proof_)
        proof_.emplace(module.unit()->text, module.unit()->flags);
    return *proof_;
}

bool ProgramCore::shape_free(KernelCore& kernel) {
    using Shape = KernelCore::Shape;
    if (kernel.shape == Shape::unknown)
        kernel.shape = module.unit() != nullptr && proof().shape_free(kernel.name)
                           ? Shape::free
                           : Shape::observed;
    return kernel.shape == Shape::free;
}

KernelInstance::KernelInstance(const Queue& queue, std::shared_ptr<ProgramCore> owner,
                               KernelCore& shared, cl_kernel adopted, Caller caller)
    : context(queue.context()), program(std::move(owner)), core(shared),
      raw(adopted == nullptr ? core.take_raw(caller)
                             : RawKernel{Handle<cl_kernel>::retain(adopted, caller),
                                         std::vector<Held>(core.signature.size())}),
      handed_out(adopted != nullptr) {}

KernelInstance::~KernelInstance() {
    if (!handed_out && driver_alive())
        core.give_back(std::move(raw));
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
    if (!state_)
        return nullptr;
    state_->instance->handed_out = true;
    return state_->instance->raw.handle.get();
}

cl_int Kernel::ask(cl_uint query, std::size_t room, void* out, std::size_t* size) const {
    if (detail::forked())
        return CL_INVALID_OPERATION;
    const Api& cl = detail::loaded_api();
    cl_kernel raw = state_->instance->raw.handle.get();
    const std::scoped_lock lock(state_->instance->mutex);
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

Kernel Kernel::with(std::size_t index, const Argument& argument, Caller caller) const {
    if (index >= state_.follow(caller).instance->core.signature.size())
        detail::refuse(CL_INVALID_ARG_INDEX, caller, "kernel {} has no parameter at index {}",
                       signature(), index);
    return changed(*state_, [&](detail::KernelState& state) {
        state.bound.resize(std::max(state.bound.size(), index + 1));
        state.bound[index] = argument;
    });
}

Kernel Kernel::on(const Queue& queue, Caller caller) const {
    detail::require_same_context(state_.follow(caller).queue, queue, "moving a kernel to a queue",
                                 caller);
    if (queue.device() != state_->queue.device())
        detail::refuse(CL_INVALID_DEVICE, caller,
                       "kernel {} is built for {}, and the queue is on {}", name(),
                       to_string(state_->queue.device()), to_string(queue.device()));
    return changed(*state_, [&](detail::KernelState& state) { state.queue = queue; });
}

Kernel Kernel::after(const std::vector<Event>& events) const {
    return changed(*state_, [&](detail::KernelState& state) {
        std::ranges::transform(events, std::back_inserter(state.after), detail::pointer_to);
    });
}

Kernel Kernel::reaching(const std::vector<const void*>& addresses) const {
    return changed(*state_,
                   [&](detail::KernelState& state) { state.reached.append_range(addresses); });
}

Kernel Kernel::as_written() const {
    return changed(*state_, [](detail::KernelState& state) { state.as_written = true; });
}

Kernel Kernel::reporting(const Buffer<cl_long>& report, std::string_view message,
                         Caller caller) const {
    if (report.empty())
        detail::refuse(CL_INVALID_BUFFER_SIZE, caller, "a report needs at least one element");
    detail::require_same_context(state_.follow(caller).queue, report.queue(caller),
                                 "a kernel's report", caller);
    return changed(*state_, [&](detail::KernelState& state) {
        state.report = report;
        state.message = message;
    });
}

std::string Kernel::name() const { return state_->instance->core.name; }
const KernelLimits& Kernel::limits() const { return state_->instance->core.limits; }
const Queue& Kernel::queue() const { return state_->queue; }

std::string Kernel::signature() const {
    std::vector<std::string> parameters;
    std::ranges::transform(state_->instance->core.signature, std::back_inserter(parameters),
                           &detail::Parameter::declaration);
    return fmt::format("{}({})", name(), fmt::join(parameters, ", "));
}

std::vector<KernelParameter> Kernel::parameters() const {
    using detail::Base;
    constexpr std::array spaces{AddressSpace::value,  AddressSpace::global, AddressSpace::constant,
                                AddressSpace::local,  AddressSpace::image,  AddressSpace::sampler,
                                AddressSpace::unknown};
    std::vector<KernelParameter> all;
    for (const detail::Parameter& p : state_->instance->core.signature) {
        const AddressSpace space = spaces.at(static_cast<std::size_t>(p.kind));
        std::string type(p.base < Base::record ? detail::builtin_type(p.base, p.lanes).name
                                               : p.type_name().substr(0, p.type_name().find('[')));
        if (p.base == Base::any && p.size != 0) // the probe found a typedef of it
            type = "void";
        if (space == AddressSpace::image || space == AddressSpace::sampler)
            type = space == AddressSpace::image ? p.image_type() : "sampler_t";
        all.push_back({p.name, space, std::move(type), p.base == Base::any ? 0 : p.size,
                       p.writes && space != AddressSpace::value && space != AddressSpace::sampler,
                       p.declaration()});
    }
    return all;
}

bool Kernel::shape_free() const {
    detail::require_driver({});
    return state_->instance->program->shape_free(state_->instance->core);
}

} // namespace clinch::inline v1
