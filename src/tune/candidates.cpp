// The numbers here are from PolyBench/GPU and from byte-wise kernels, on an H100 and on Intel's CPU
// runtime. They only limit what is tried.
#include "tune/candidates.hpp"

#include "launch/limits.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

using Shapes = std::vector<Sides>;

// Nanoseconds of one compute unit.
constexpr double group_time = 40; // the least that any group takes
constexpr double light_item = 3;  // a work-item that takes longer gains nothing from sharing

// Work-items that a compute unit needs to stay busy.
constexpr std::size_t gpu_fill = 1024, cpu_fill = 16384;

Shapes likely_shapes(bool flat, bool cpu) {
    if (flat)
        return cpu ? Shapes{{1024, 1, 1}, {8, 1, 1}, {64, 1, 1}, {4096, 1, 1}, {256, 1, 1}}
                   : Shapes{{256, 1, 1}, {8, 1, 1}, {32, 1, 1}, {128, 1, 1}, {1024, 1, 1}};
    return cpu ? Shapes{{16, 16, 1}, {8, 32, 1}, {16, 128, 1}, {64, 8, 1}, {512, 2, 1}}
               : Shapes{{16, 16, 1}, {32, 8, 1}, {8, 32, 1}, {128, 2, 1}, {4, 64, 1}, {32, 32, 1}};
}

// Smaller and larger, and in two dimensions also more and less slender.
Shapes neighbours_of(const Sides& shape, bool flat) {
    const auto [x, y, z] = shape;
    if (flat)
        return {{x / 2, y, z}, {x * 2, y, z}, {x / 4, y, z}};
    return {{x / 2, y * 2, z}, {x * 2, y / 2, z}, {x, y / 2, z}, {x, y * 2, z}};
}

Grid least_grid(const Situation& situation) {
    return {situation.range.dimensions, situation.range.least, {}, {}};
}

} // namespace

Sides starting_shape(const Situation& situation, ProgramCore& program, KernelCore& kernel) {
    // Fewer items cost less in the driver's shape than compiling for another does.
    constexpr std::size_t worth_compiling = 1 << 22;
    const Device& device = kernel.module.target.device;
    if (situation.range.fit != Situation::Fit::awkward ||
        (habits_of(device).compiles_per_shape && volume(situation.range.least) < worth_compiling) ||
        !program.shape_free(kernel))
        return {};
    return fit_shape(
        likely_shapes(situation.outer() == 0, device.kind() >= DeviceKind::cpu).front(),
        least_grid(situation), kernel.limits, device);
}

std::vector<Sides> shapes_to_try(const Situation& situation, const KernelCore& kernel,
                                 const Sides& current, double time) {
    const Device& device = kernel.module.target.device;
    const bool flat = situation.outer() == 0;
    const std::size_t units = std::max(device.compute_units(), 1U);
    const std::size_t items = volume(situation.range.least);
    Shapes wanted = likely_shapes(flat, device.kind() >= DeviceKind::cpu);
    wanted.append_range(neighbours_of(current, flat));
    Shapes shapes;
    for (const Sides& each : wanted) {
        if (volume(each) == 0)
            continue;
        const Sides shape = fit_shape(each, least_grid(situation), kernel.limits, device);
        const std::size_t size = volume(shape);
        const bool too_small = size < 256 && static_cast<double>(size * units) * time < group_time;
        const bool leaves_units_idle = size > 32 && 2 * (items / size) < units;
        if (!too_small && !leaves_units_idle)
            shapes.push_back(shape);
    }
    return shapes;
}

std::vector<Ids> ids_to_try(const Situation& situation, const KernelCore& kernel, double time) {
    const Device& device = kernel.module.target.device;
    const bool cpu = device.kind() >= DeviceKind::cpu;
    const std::size_t units = std::max(device.compute_units(), 1U);
    const unsigned outer = situation.outer();
    // A CPU runs the first dimension in vectors, which ids with gaps would spoil.
    if (situation.range.has_offset || time * static_cast<double>(units) > light_item ||
        (cpu && outer == 0))
        return {};
    std::vector<Ids> ids = outer == 0 ? std::vector<Ids>{{8, true}} : std::vector<Ids>{{4}, {8}};
    // As many as fill a load of 16 bytes.
    std::size_t smallest = sizeof(cl_uint4);
    for (const Parameter& p : kernel.signature)
        smallest = p.kind == Parameter::Kind::global && p.size != 0 ? std::min(smallest, p.size)
                                                                    : smallest;
    if (outer == 0 && situation.memory.aligned && smallest <= sizeof(cl_uint))
        ids.push_back({static_cast<unsigned>(sizeof(cl_uint4) / smallest)});
    std::erase_if(ids, [&](const Ids& each) {
        const unsigned count = each.count;
        return volume(situation.range.least) / count < units * (cpu ? cpu_fill : gpu_fill) ||
               situation.range.least[outer] / count < situation.range.group[outer];
    });
    return ids;
}

} // namespace clinch::inline v1::detail
