#pragma once

#include <clinch/device/device.hpp>

namespace clinch::inline v1 {

namespace detail {
struct ContextState;
} // namespace detail

/// The space that buffers, programs and events live in. It owns the pool and the built programs.
class CLINCH_API Context : public detail::Object<detail::ContextState> {
public:
    using Object::Object;
    /// A new context for one device.
    explicit Context(const Device& device, Caller caller = {});
    /// A new context for several devices of one platform.
    explicit Context(const std::vector<Device>& devices, Caller caller = {});
    /// The context behind a raw handle. The caller keeps their own reference.
    static Context adopt(cl_context raw, Caller caller = {});
    /// The raw handle.
    cl_context native() const noexcept;
    /// Whether both are the same context.
    bool operator==(const Context& other) const noexcept { return state_ == other.state_; }
    /// Its devices.
    const std::vector<Device>& devices() const noexcept;
};

} // namespace clinch::inline v1
