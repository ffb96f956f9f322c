#pragma once

#include "driver/process.hpp"

#include <clinch/driver/api.hpp>

#include <type_traits>
#include <utility>

namespace clinch::inline v1::detail {

// The one owner of a reference to a driver's object.
template <class Raw>
class Handle {
public:
    Handle() = default;
    explicit Handle(Raw owned) noexcept : raw_(owned) {}
    Handle(Handle&& other) noexcept : raw_(other.release()) {}
    Handle& operator=(Handle other) noexcept {
        std::swap(raw_, other.raw_);
        return *this;
    }
    Handle(const Handle&) = delete;
    ~Handle() {
        if (raw_ == nullptr)
            return;
        if (driver_alive())
            counters().second(raw_);
        else
            abandon(raw_);
    }

    // Takes a reference of its own; the caller keeps theirs.
    static Handle retain(Raw raw, Caller caller) {
        require_driver(caller);
        if (raw == nullptr)
            throw ArgumentError(CL_INVALID_VALUE, "cannot adopt a null handle", caller);
        check(counters().first(raw), "adopting a raw handle", caller);
        return Handle(raw);
    }

    // Calls a clCreate function, adding its last argument.
    template <class Function, class... Args>
    static Handle create(std::string_view tried, Caller caller, const Function& function,
                         Args... args) {
        cl_int code = CL_SUCCESS;
        Handle made(function(args..., &code, caller));
        check(code, tried, caller);
        return made;
    }

    Raw get() const noexcept { return raw_; }
    Raw release() noexcept { return std::exchange(raw_, nullptr); }
    explicit operator bool() const noexcept { return raw_ != nullptr; }

private:
    static auto counters() noexcept {
        const Api& cl = loaded_api();
        if constexpr (std::is_same_v<Raw, cl_device_id>)
            return std::pair(cl.clRetainDevice.pointer, cl.clReleaseDevice.pointer);
        else if constexpr (std::is_same_v<Raw, cl_context>)
            return std::pair(cl.clRetainContext.pointer, cl.clReleaseContext.pointer);
        else if constexpr (std::is_same_v<Raw, cl_command_queue>)
            return std::pair(cl.clRetainCommandQueue.pointer, cl.clReleaseCommandQueue.pointer);
        else if constexpr (std::is_same_v<Raw, cl_mem>)
            return std::pair(cl.clRetainMemObject.pointer, cl.clReleaseMemObject.pointer);
        else if constexpr (std::is_same_v<Raw, cl_sampler>)
            return std::pair(cl.clRetainSampler.pointer, cl.clReleaseSampler.pointer);
        else if constexpr (std::is_same_v<Raw, cl_program>)
            return std::pair(cl.clRetainProgram.pointer, cl.clReleaseProgram.pointer);
        else if constexpr (std::is_same_v<Raw, cl_kernel>)
            return std::pair(cl.clRetainKernel.pointer, cl.clReleaseKernel.pointer);
        else
            return std::pair(cl.clRetainEvent.pointer, cl.clReleaseEvent.pointer);
    }

    Raw raw_ = nullptr;
};

} // namespace clinch::inline v1::detail
