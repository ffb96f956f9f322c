#pragma once

#include <clinch/device/select.hpp>
#include <clinch/launch/program.hpp>
#include <clinch/memory/pool.hpp>
#include <clinch/tune/parameters.hpp>

namespace clinch::inline v1 {

/// A device, its context and a queue: the front door to all the rest.
class CLINCH_API Engine {
public:
    /// On the best device, or the one that `CLINCH_DEVICE` names.
    Engine(Caller caller = {}) : Engine(std::string_view(), caller) {}
    /// On the best device that matches a selector, such as "gpu" or "fp64,mem>=8G".
    explicit Engine(std::string_view selector, Caller caller = {})
        : Engine(select_device(selector, caller), caller) {}
    /// On a platform's device, by their indices.
    Engine(std::size_t platform_index, std::size_t device_index, Caller caller = {});
    /// On a device, with a new context.
    explicit Engine(const Device& device, Caller caller = {})
        : queue_(Context(device, caller), device, QueueOrder::in_order, caller) {}
    /// On the first device of a context that exists.
    explicit Engine(const Context& context, Caller caller = {})
        : queue_(context, context.devices().front(), QueueOrder::in_order, caller) {}
    /// On a queue that exists.
    explicit Engine(const Queue& queue) : queue_(queue) {}
    /// On a raw queue. The caller keeps their own reference.
    explicit Engine(cl_command_queue raw, Caller caller = {}) : queue_(Queue::adopt(raw, caller)) {}
    /// An empty handle, which tests false.
    template <std::same_as<std::nullptr_t> Null>
    Engine(Null) noexcept {}
    /// A lone number means nothing: give a selector, or a platform's and a device's index.
    template <std::integral Number>
    explicit Engine(Number, Caller = {}) = delete;
    /// Whether it is not empty.
    explicit operator bool() const noexcept { return bool(queue_); }

    /// The process-wide engine, made on first use. Safe from any thread, and at exit.
    static Engine shared(Caller caller = {});
    /// Lets go of the process-wide engine. Copies stay valid; `shared()` will make a new one.
    static void release_shared();

    /// Its device.
    const Device& device() const { return queue_.device(); }
    /// Its context.
    const Context& context() const { return queue_.context(); }
    /// Its queue.
    const Queue& queue() const { return queue_; }
    /// Its context's pool of buffers.
    Pool pool() const { return Pool(context()); }
    /// Waits for its queue. If a command failed, throws with its name.
    void finish(Caller caller = {}) const { queue_.finish(caller); }
    /// One more queue to its device.
    Queue new_queue(QueueOrder order = QueueOrder::in_order, Caller caller = {}) const {
        return {context(), device(), order, caller};
    }

    /// Builds OpenCL C text. Throws `BuildError`.
    Program build(std::string_view text, const BuildOptions& options = {},
                  Caller caller = {}) const {
        return build(Source(text, "<source>", caller), options, caller);
    }
    /// Builds a source, such as an embedded one.
    Program build(const Source& source, const BuildOptions& options = {},
                  Caller caller = {}) const {
        return {queue_, {&source, 1}, options, caller};
    }
    /// Builds several sources, in this order, as one text.
    Program build(const std::vector<Source>& sources, const BuildOptions& options = {},
                  Caller caller = {}) const {
        return {queue_, sources, options, caller};
    }
    /// Builds a file and what it includes.
    Program build_file(const std::filesystem::path& path, const BuildOptions& options = {},
                       Caller caller = {}) const {
        return build(Source::file(path, caller), options, caller);
    }
    /// The fastest of a kernel's configurations; see `clinch::tune`.
    TunedKernel tune(const Source& source, std::string_view kernel, const TuneRequest& request,
                     Caller caller = {}) const {
        return clinch::tune(queue_, source, kernel, request, caller);
    }
    /// Compiles a source for `link`.
    Compiled compile(const Source& source, const BuildOptions& options = {},
                     Caller caller = {}) const {
        return {queue_, source, options, caller};
    }
    /// Links compiled parts.
    Program link(const std::vector<Compiled>& parts, Caller caller = {}) const {
        return Program::link(queue_, parts, caller);
    }

    /// A buffer with a copy of a contiguous range, which is the caller's again on return.
    template <class Data>
    auto upload(const Data& data, MemoryFlags flags = {}, Caller caller = {}) const {
        using T = std::remove_cvref_t<decltype(*std::data(data))>;
        return Buffer<T>(queue_, std::span<const T>(std::data(data), std::size(data)), flags,
                         caller);
    }
    /// A buffer of `count` zeroed elements.
    template <class T>
    Buffer<T> buffer(std::size_t count, MemoryFlags flags = {}, Caller caller = {}) const {
        return {queue_, count, flags, caller};
    }
    /// A buffer of `count` elements that are not zeroed.
    template <class T>
    Buffer<T> buffer(std::size_t count, Uninitialized, MemoryFlags flags = {},
                     Caller caller = {}) const {
        return {queue_, count, uninitialized, flags, caller};
    }
    /// A buffer over the caller's own memory; see `Buffer::wrap`.
    template <class Data>
    auto wrap(Data&& data, MemoryFlags flags = {}, Caller caller = {}) const {
        static_assert(std::is_lvalue_reference_v<Data> || std::ranges::borrowed_range<Data>,
                      "the memory must outlive the buffer");
        using T = std::remove_reference_t<decltype(*std::data(data))>;
        return Buffer<T>::wrap(queue_, {std::data(data), std::size(data)}, flags, caller);
    }
    /// `count` zeroed elements of page-locked host memory.
    template <class T>
    Pinned<T> pinned(std::size_t count, Caller caller = {}) const {
        return {queue_, count, caller};
    }
    /// A vector of `count` elements in shared virtual memory.
    template <class T>
    SvmVector<T> svm_vector(std::size_t count, Caller caller = {}) const {
        return SvmVector<T>(count, SvmAllocator<T>(queue_, caller));
    }
    /// A zeroed image.
    Image image(ImageKind kind, const Extent& size, ImageFormat format, MemoryFlags flags = {},
                Caller caller = {}) const {
        return {queue_, kind, size, format, flags, caller};
    }
    /// A sampler.
    Sampler sampler(const SamplerOptions& options = {}, Caller caller = {}) const {
        return Sampler(context(), options, caller);
    }

private:
    Queue queue_;
};

/// An engine for each usable device that matches, the best first.
CLINCH_API std::vector<Engine> engines(std::string_view selector = "", Caller caller = {});

} // namespace clinch::inline v1
