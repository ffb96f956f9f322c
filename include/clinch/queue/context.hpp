#pragma once

#include <clinch/device/device.hpp>

namespace clinch::inline v1 {

namespace detail {
struct ContextState;
} // namespace detail

/// The space that buffers, programs and events live in. It owns the pool and the built programs.
class CLINCH_API Context : public detail::Object<detail::ContextState, CL_INVALID_CONTEXT> {
public:
    using Object::Object;
    /// An empty handle, which tests false.
    Context() = default;
    /// A new context for one device.
    explicit Context(const Device& device, Caller caller = {});
    /// A new context for several devices of one platform.
    explicit Context(const std::vector<Device>& devices, Caller caller = {});
    /// The same with pairs of a property and its value, such as those for sharing with OpenGL. The
    /// closing 0 may be left out.
    Context(const std::vector<Device>& devices, std::vector<cl_context_properties> properties,
            Caller caller = {});
    /// The context behind a raw handle. The caller keeps their own reference.
    static Context adopt(cl_context raw, Caller caller = {});
    /// The raw handle.
    cl_context native() const noexcept;
    /// Whether both are the same context.
    bool operator==(const Context& other) const noexcept { return state_ == other.state_; }
    /// Its devices.
    const std::vector<Device>& devices() const;
};

} // namespace clinch::inline v1
