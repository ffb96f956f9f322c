#include "driver/compiling.hpp"

#include "driver/fail.hpp"

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

namespace clinch::inline v1::detail {
namespace {

// While a build or a followed launch is under way, a thread renews our exit handler at least
// every millisecond. Drivers register theirs in their first few compilations, so little is lost
// when its ticks are used up.
class Sentry {
public:
    void begin() noexcept {
        const std::scoped_lock lock(mutex_);
        ++under_way_;
        if (!running_ && ticks_left_ != 0 && expects(loses_compiler))
            best_effort([&] {
                std::thread([this] {
                    while (tick())
                        std::this_thread::sleep_for(pause());
                }).detach();
                running_ = true;
            });
    }

    void end() noexcept { --under_way_; }

    void follow(cl_event launch) {
        struct Callback {
            static void CL_CALLBACK ended(cl_event /*event*/, cl_int /*status*/, void* sentry) {
                static_cast<Sentry*>(sentry)->end();
            }
        };
        launched_ = true;
        begin();
        if (loaded_api().clSetEventCallback(launch, CL_COMPLETE, Callback::ended, this) !=
            CL_SUCCESS)
            end();
    }

private:
    // The handler that does the most harm is registered in the first launch that compiles.
    std::chrono::microseconds pause() {
        const bool quick = launched_ && quick_ticks_left_ != 0 &&
                           expects(compiles_new_shapes | compiles_every_launch);
        quick_ticks_left_ -= quick ? 1 : 0;
        return std::chrono::microseconds(quick ? 50 : 1000);
    }

    // The last tick comes after all has ended.
    bool tick() {
        const std::scoped_lock lock(mutex_);
        --ticks_left_;
        running_ = ticks_left_ != 0 && under_way_ != 0 && !compiler_gone();
        renew_exit_handler();
        return running_;
    }

    std::mutex mutex_;
    std::atomic<int> under_way_{0};
    std::atomic<bool> launched_{false};
    int quick_ticks_left_ = 4000;
    int ticks_left_ = 12'000;
    bool running_ = false;
};

// The shapes that followed launches had, which PoCL can run again with no compiler.
class CompiledShapes {
public:
    using Shape = std::vector<std::size_t>;

    static Shape shape_of(cl_uint dimensions, const std::size_t* offset, const std::size_t* size,
                          const std::size_t* group) {
        Shape shape;
        for (const std::size_t* sides : {offset, size, group})
            for (cl_uint i = 0; i < dimensions; ++i)
                shape.push_back(sides != nullptr ? sides[i] : 0);
        return shape;
    }

    void add(cl_kernel kernel, Shape shape) {
        constexpr std::size_t most = 1024;
        const std::scoped_lock lock(mutex_);
        if (shapes_.size() < most && shapes_[kernel].size() < most)
            shapes_[kernel].insert(std::move(shape));
    }

    bool has(cl_kernel kernel, const Shape& shape) {
        const std::scoped_lock lock(mutex_);
        const auto known = shapes_.find(kernel);
        return known != shapes_.end() && known->second.contains(shape);
    }

    // A new kernel may have the address of one that is gone.
    void forget(cl_kernel kernel) {
        const std::scoped_lock lock(mutex_);
        shapes_.erase(kernel);
    }

private:
    std::mutex mutex_;
    std::map<cl_kernel, std::set<Shape>> shapes_;
};

constexpr int launches_after_a_build = 64;
std::atomic<int> launches_to_follow{launches_after_a_build};
decltype(Api::clEnqueueNDRangeKernel.pointer) drivers_launch = nullptr;
decltype(Api::clCreateKernel.pointer) drivers_create_kernel = nullptr;

// Of the launch that the exiting thread is making.
Caller& late_caller() { return immortal<Caller>(); }

cl_int CL_API_CALL followed_launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                   const std::size_t* offset, const std::size_t* size,
                                   const std::size_t* group, cl_uint waits, const cl_event* after,
                                   cl_event* event) {
    const auto launch = [&](cl_event* out) {
        return drivers_launch(queue, kernel, dimensions, offset, size, group, waits, after, out);
    };
    const auto shape = [&] { return CompiledShapes::shape_of(dimensions, offset, size, group); };
    if (compiler_gone() && exiting_here()) {
        if (expects(compiles_new_shapes) && !immortal<CompiledShapes>().has(kernel, shape()))
            refuse_at_exit("launch a kernel with a new range", late_caller());
        return launch(event);
    }
    if (launches_to_follow.load(std::memory_order_relaxed) <= 0 || !expects(loses_compiler))
        return launch(event);
    --launches_to_follow;
    // Following costs as much as a short launch, and a repeat gives a compiler nothing to do.
    bool is_repeat = false;
    best_effort([&] { is_repeat = immortal<CompiledShapes>().has(kernel, shape()); });
    if (is_repeat && !expects(compiles_every_launch))
        return launch(event);
    const ExitDelay delay;
    cl_event own = nullptr;
    const cl_int code = launch(event != nullptr ? event : &own);
    if (code != CL_SUCCESS)
        return code;
    best_effort([&] {
        immortal<CompiledShapes>().add(kernel, shape());
        immortal<Sentry>().follow(event != nullptr ? *event : own);
    });
    if (own != nullptr)
        loaded_api().clReleaseEvent(own);
    return code;
}

cl_kernel CL_API_CALL followed_create_kernel(cl_program program, const char* name, cl_int* code) {
    cl_kernel kernel = drivers_create_kernel(program, name, code);
    immortal<CompiledShapes>().forget(kernel);
    return kernel;
}

} // namespace

Compiling::Compiling(Caller caller) : delay_(std::in_place) {
    watch_this_thread();
    if (compiler_gone()) {
        delay_.reset();
        refuse_at_exit("build a program", caller);
    }
    immortal<Sentry>().begin();
}

Compiling::~Compiling() {
    renew_exit_handler();
    launches_to_follow = launches_after_a_build;
    immortal<Sentry>().end();
}

void follow_launches(Api& table) {
    drivers_launch = std::exchange(table.clEnqueueNDRangeKernel.pointer, followed_launch);
    drivers_create_kernel = std::exchange(table.clCreateKernel.pointer, followed_create_kernel);
}

void require_launch(Caller caller) {
    require_driver(caller);
    watch_this_thread();
    if (driver_alive())
        return;
    if (compiler_gone() && (expects(compiles_every_launch) || !exiting_here()))
        refuse_at_exit("launch a kernel", caller);
    if (exiting_here()) {
        late_caller() = caller;
        drain_after_this_handler();
    }
}

} // namespace clinch::inline v1::detail
