// The work of a launch's command: setting arguments and giving ranges to the driver.
#pragma once

#include "launch/settings.hpp"

namespace clinch::inline v1::detail {

// One command of the driver's.
struct Part {
    Grid grid;
    KernelCore* twin = nullptr; // if set, it runs in the kernel's place, with the same arguments
};

// The parts of a launch, which together run each of its ids once.
using Route = std::vector<Part>;

void append(Route& route, const Pieces& pieces, KernelCore* twin = nullptr);

// It can be run at any time, and more than once.
class LaunchWork {
public:
    LaunchWork(std::shared_ptr<KernelInstance> kernel, const Grid& range, Caller from)
        : instance(std::move(kernel)), grid(range), caller(from) {}

    void operator()(Steps& steps) const;
    // Runs the kernel with any settings that suit it. Returns the event of the first step, if steps
    // have events.
    cl_event run(Steps& steps, const Settings& given, std::span<const Part> parts,
                 Steps::Timed timed) const;

    std::shared_ptr<KernelInstance> instance;
    Settings settings;
    Grid grid;
    Route route; // empty if the grid goes to the kernel as it is
    // Comes just before the kernel, when all of its memory is ready.
    std::function<void(const LaunchWork&, Steps&)> prologue;
    // Comes last.
    std::function<void(Steps&)> epilogue;
    Caller caller;
    bool shared = false; // the user had the raw kernel when this was made

private:
    void run_with(const Extras& extras, Steps& steps) const;
    void run_kernel(Steps& steps) const;
    void run_part(Steps& steps, const Settings& given, const Part& part, Steps::Timed timed) const;
};

} // namespace clinch::inline v1::detail
