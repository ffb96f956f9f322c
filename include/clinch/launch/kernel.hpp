#pragma once

#include <clinch/launch/argument.hpp>
#include <clinch/launch/range.hpp>

namespace clinch::inline v1 {

namespace detail {
struct KernelState;
} // namespace detail

/// What a kernel allows and needs on its device.
struct KernelLimits {
    std::size_t max_group_size;                ///< The most work-items in a group.
    std::size_t preferred_multiple;            ///< What a group's size is best a multiple of.
    std::array<std::size_t, 3> required_group; ///< Its `reqd_work_group_size`, or zeros.
    std::uint64_t local_memory;                ///< The bytes that it declares itself.
    std::uint64_t private_memory;              ///< The bytes of one work-item.
};

/// Where a kernel's parameter points to, or else what it is.
enum class AddressSpace : std::uint8_t {
    value,    ///< It is no pointer, and is passed by value.
    global,   ///< It takes a buffer, shared virtual memory or `nullptr`.
    constant, ///< The same, in constant memory.
    local,    ///< It takes `local<T>(count)`.
    image,    ///< It takes an `Image`.
    sampler,  ///< It takes a `Sampler`.
    unknown,  ///< The driver does not tell, as for some binaries.
};

/// One parameter of a kernel.
struct KernelParameter {
    std::string name;           ///< As declared.
    AddressSpace address_space; ///< What kind of argument it takes.
    /// The type of the value or of what it points to, with typedefs resolved and no array bounds:
    /// "float4", "void", or the name of a struct or of an image's type.
    std::string type;
    std::size_t size;        ///< The bytes of that type; 0 for void, images and samplers.
    bool writes;             ///< Whether the kernel may write memory through it.
    std::string declaration; ///< Such as "global const real* x".

    /// Whether all is the same.
    bool operator==(const KernelParameter&) const = default;
};

/// What Clinch has found out about the launches of a kernel that are like its latest.
struct Tuning {
    std::string variant; ///< What runs, such as "restrict, n = 512, groups of 32", or "as written".
    std::string reason;  ///< Why that is allowed, or why nothing else runs.
    double gain = 1;     ///< How many times as fast it was as the kernel as written.
    bool settled = false; ///< Whether nothing is left to try, as things stand.
};

/// A kernel, ready to call from any thread. Each call is checked against its signature.
class CLINCH_API Kernel : public detail::Object<const detail::KernelState, CL_INVALID_KERNEL>,
                          public Queries<Kernel, Property::Scope::kernel> {
public:
    using Object::Object;
    /// An empty handle, which tests false.
    Kernel() = default;
    /// The kernel behind a raw handle. The caller keeps their own reference.
    static Kernel adopt(const Queue& queue, cl_kernel raw, Caller caller = {});
    /// The raw handle. Each launch through Clinch sets all its arguments anew.
    cl_kernel native() const noexcept;

    /// Enqueues a launch and returns.
    template <class... Args>
    void operator()(const Launch& range, const Args&... args) const {
        launch(range, std::array<detail::Arg, sizeof...(Args)>{detail::to_arg(args)...}, false);
    }
    /// The same with a list of arguments.
    void operator()(const Launch& range, const Arguments& args) const;
    /// @cond
    void operator()(const Launch& range, std::span<const detail::Arg> args) const {
        launch(range, args, false);
    }
    /// @endcond
    /// Enqueues a launch and returns its event.
    template <class... Args>
    Event enqueue(const Launch& range, const Args&... args) const {
        return Event(
            launch(range, std::array<detail::Arg, sizeof...(Args)>{detail::to_arg(args)...}, true));
    }
    /// The same with a list of arguments.
    Event enqueue(const Launch& range, const Arguments& args) const;

    /// This kernel with its first open parameters given; `unbound` leaves one open. They are
    /// checked at each launch.
    template <class... Args>
    [[nodiscard]] Kernel bind(const Args&... args) const {
        return bind(Arguments{Argument(args)...});
    }
    /// The same with a list of arguments.
    [[nodiscard]] Kernel bind(const Arguments& args) const;
    /// This kernel with the parameter at `index`, counted from 0, given anew or made `unbound`.
    [[nodiscard]] Kernel with(std::size_t index, const Argument& argument,
                              Caller caller = {}) const;
    /// This kernel on another queue of its context and device.
    [[nodiscard]] Kernel on(const Queue& queue, Caller caller = {}) const;
    /// This kernel, with launches that wait for these events.
    [[nodiscard]] Kernel after(const std::vector<Event>& events) const;
    /// This kernel, with launches that reach this shared virtual memory through stored pointers.
    [[nodiscard]] Kernel reaching(const std::vector<const void*>& addresses) const;
    /// This kernel, with launches that get no variant and no choice of groups.
    [[nodiscard]] Kernel as_written() const;
    /// This kernel, with launches that fail if they leave anything but 0 in `report[0]`. The next
    /// wait throws the message, in which each `{}` stands for the next element.
    [[nodiscard]] Kernel reporting(const Buffer<cl_long>& report, std::string_view message,
                                   Caller caller = {}) const;

    /// Its name.
    std::string name() const;
    /// Its name and parameters as declared.
    std::string signature() const;
    /// Its parameters, bound ones too.
    std::vector<KernelParameter> parameters() const;
    /// Its limits on its device.
    const KernelLimits& limits() const;
    /// Whether it provably cannot observe its groups or its range, so that Clinch may choose them.
    bool shape_free() const;
    /// Which variant of it runs, and why.
    Tuning tuning() const;
    /// The queue that it launches on.
    const Queue& queue() const;

private:
    friend Queries;
    cl_int ask(cl_uint query, std::size_t room, void* out, std::size_t* size) const;
    std::shared_ptr<detail::EventState>
    launch(const Launch& range, std::span<const detail::Arg> args, bool want_event) const;
};

} // namespace clinch::inline v1
