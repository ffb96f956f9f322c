#pragma once

#include <clinch/compile/options.hpp>
#include <clinch/compile/source.hpp>
#include <clinch/launch/kernel.hpp>

namespace clinch::inline v1 {

namespace detail {
struct ProgramCore;
struct ObjectCode;
} // namespace detail

/// A source that is compiled and not yet linked.
class CLINCH_API Compiled : public detail::Object<const detail::ObjectCode, CL_INVALID_PROGRAM> {
public:
    /// An empty handle, which tests false.
    Compiled() = default;
    /// Compiles for the queue's device. Throws `BuildError`.
    Compiled(const Queue& queue, const Source& source, const BuildOptions& options = {},
             Caller caller = {});
    /// The raw handle.
    cl_program native() const noexcept;

private:
    friend class Program;
    Queue queue_;
};

/// Kernels that are built for one device.
class CLINCH_API Program : private detail::Object<detail::ProgramCore, CL_INVALID_PROGRAM> {
public:
    /// An empty handle, which tests false.
    Program() = default;
    using Object::operator bool;
    /// Builds sources, in this order, as one text. Throws `BuildError`.
    Program(const Queue& queue, std::span<const Source> sources, const BuildOptions& options = {},
            Caller caller = {});
    /// What `make` gave for this key, context and device, so that generated text need not be made
    /// again. A context keeps the 256 that were used last.
    static Program remembered(const Queue& queue, std::string_view key,
                              const std::function<Program()>& make, Caller caller = {});
    /// Links compiled parts.
    static Program link(const Queue& queue, const std::vector<Compiled>& parts, Caller caller = {});
    /// Loads what `binary()` gave for the same device and driver version.
    static Program from_binary(const Queue& queue, std::span<const std::byte> binary,
                               Caller caller = {});
    /// Builds a SPIR-V module. Of the options, only flags count.
    static Program from_spirv(const Queue& queue, std::span<const std::byte> module,
                              const BuildOptions& options = {}, Caller caller = {});
    /// The built program behind a raw handle. The caller keeps their own reference.
    static Program adopt(const Queue& queue, cl_program raw, Caller caller = {});
    /// The raw handle.
    cl_program native() const noexcept;

    /// A kernel by its name. An unknown name's error lists the known ones.
    Kernel kernel(std::string_view name, Caller caller = {}) const;
    /// The names of its kernels, sorted.
    std::vector<std::string> kernel_names() const;
    /// The compiler's warnings, as `file:line:column: message`.
    std::string log() const;
    /// The driver's binary with the signatures and a checksum, for saving.
    std::vector<std::byte> binary(Caller caller = {}) const;
    /// The driver's binary alone, such as NVIDIA's PTX, for looking at.
    std::string driver_binary(Caller caller = {}) const;
    /// The queue that its kernels launch on.
    const Queue& queue() const;

private:
    friend Kernel;
    Kernel instantiate(const std::string& name, cl_kernel adopted, Caller caller) const;
    Program(const Queue& queue, std::shared_ptr<detail::ProgramCore> core)
        : Object(std::move(core)), queue_(queue) {}

    Queue queue_;
};

} // namespace clinch::inline v1
