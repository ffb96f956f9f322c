#include "driver/fail.hpp"
#include "driver/query.hpp"
#include "memory/state.hpp"

namespace clinch::inline v1 {
namespace {

using detail::Handle;
using detail::SamplerState;

std::shared_ptr<SamplerState> create_sampler(const Context& context, const SamplerOptions& options,
                                             Caller caller) {
    const Api& cl = api(caller);
    for (const auto& device : state_of(context, caller).devices)
        detail::require(device.has_images(), device, "images, and so no samplers", caller);
    if (!options.normalized && (options.addressing == CL_ADDRESS_REPEAT ||
                                options.addressing == CL_ADDRESS_MIRRORED_REPEAT))
        detail::refuse(CL_INVALID_VALUE, caller,
                       "a sampler that repeats needs normalized coordinates");
    return std::make_shared<SamplerState>(
        context, Handle<cl_sampler>::create(
                     "creating a sampler", caller, cl.clCreateSampler, context.native(),
                     static_cast<cl_bool>(options.normalized), options.addressing, options.filter));
}

} // namespace

Sampler::Sampler(const Context& context, const SamplerOptions& options, Caller caller)
    : Object(create_sampler(context, options, caller)) {}

Sampler Sampler::adopt(cl_sampler raw, Caller caller) {
    auto handle = Handle<cl_sampler>::retain(raw, caller);
    auto* context =
        detail::query<cl_context>(caller, api().clGetSamplerInfo, raw, CL_SAMPLER_CONTEXT);
    return Sampler(
        std::make_shared<SamplerState>(Context::adopt(context, caller), std::move(handle)));
}

cl_sampler Sampler::native() const noexcept { return state_ ? state_->handle.get() : nullptr; }

} // namespace clinch::inline v1
