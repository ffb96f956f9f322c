// Expressions beside what they could at best be: a copy on the device, kernels fused by hand, and a
// plain launch. Each pair is timed in turns, by the host's clock around finished work.
#include "../examples/poisson/solver.hpp"
#include "common.hpp"

#include <cmath>
#include <complex>

namespace {

using namespace bench;
using clinch::Buffer;
using clinch::cast;
using Work = std::function<void()>;

// The median seconds of one call of each.
std::pair<double, double> in_turns(const clinch::Engine& engine, int calls, const Work& first,
                                   const Work& second) {
    std::array<std::vector<double>, 2> times;
    for (std::size_t round = 0; round < 24; ++round)
        times[round % 2].push_back(seconds([&] {
                                       for (int call = 0; call < calls; ++call)
                                           round % 2 == 0 ? first() : second();
                                       engine.finish();
                                   }) /
                                   calls);
    return {median(times[0]), median(times[1])};
}

void bandwidth(const clinch::Engine& engine) {
    constexpr std::size_t n = 1 << 26;
    const auto x = engine.upload(ramp(n)), y = engine.upload(ramp(n)), z = engine.buffer<float>(n);
    const auto bytes = x.as<cl_uchar>().slice(0, n), other_bytes = z.as<cl_uchar>().slice(0, n);
    const auto waves = x.as<std::complex<float>>(), other_waves = y.as<std::complex<float>>();
    const auto shifted = x.slice(1, n - 1);
    const auto source = engine.upload(ramp(n)), target = engine.buffer<float>(n);
    fmt::print("{:<44} {:>9} {:>9} {:>9}\n", "2^26 elements", "ms", "GB/s", "of a copy");
    const auto row = [&](const char* name, double bytes_each, const Work& work) {
        const auto [ours, copy] = in_turns(engine, engine.device().unified_memory() ? 1 : 5, work,
                                           [&] { source.copy_to(target); });
        fmt::print("{:<44} {:9.3f} {:9.1f} {:8.0f}%\n", name, 1e3 * ours,
                   1e-9 * bytes_each * n / ours,
                   100 * (bytes_each / ours) / (2 * sizeof(float) / copy));
    };
    row("assign(z, 2 * x + y)", 12, [&] { assign(z, 2 * x + y); });
    row("assign(z, z * 0.5)", 8, [&] { assign(z, z * 0.5); });
    row("assign(z, where(x > 9, sqrt(x), -y))", 12, [&] { assign(z, where(x > 9, sqrt(x), -y)); });
    row("assign(z, x - shift(x, -1))", 8, [&] { assign(z, x - shift(x, -1)); });
    row("assign(bytes, 255 - bytes)", 2, [&] { assign(other_bytes, 255 - bytes); });
    row("assign(z, bytes / 255.0F)", 5, [&] { assign(z, bytes / 255.0F); });
    row("complex product, of half as many", 12,
        [&] { assign(z.as<std::complex<float>>(), waves * other_waves); });
    row("sum(x)", 4, [&] { (void)sum(x); });
    row("sum(x), a slice from element 1", 4, [&] { (void)sum(shifted); });
    row("sum((x - y) * (x - y))", 8, [&] { (void)sum((x - y) * (x - y)); });
    row("sum(waves), of half as many", 4, [&] { (void)sum(waves); });
    row("count(bytes > 9)", 1, [&] { (void)count(bytes > 9); });
    row("argmax(x)", 4, [&] { (void)argmax(x); });
    row("min, max and sum in one pass", 4, [&] { (void)reduce(min_of(x), max_of(x), sum_of(x)); });
    row("sums of 8192 rows", 4, [&] { (void)reduce_rows(sum_of(x), 8192); });
    row("sums of 8192 columns", 4, [&] { (void)reduce_columns(sum_of(x), 8192); });
    row("histogram(bytes, 256)", 1, [&] { (void)histogram(bytes, 256); });
    row("assign(z, uniform<float>(n, 1))", 4, [&] { assign(z, clinch::uniform<float>(n, 1)); });
}

// Three passes, of which two leave a sum for each group, and two small launches that finish those.
// On a CPU a group is one work-item with a long span, which it takes 16 floats at a time.
constexpr const char* fused_source = R"(
#if GROUP == 1
typedef struct __attribute__((packed)) { float16 all; } Unaligned;
#define Real float16
#define AT(array, i) ((global Unaligned*)(array + (i)))->all
#define SPAN (n / (int)get_num_groups(0))
#define EACH(i) for (int i = SPAN * get_group_id(0), end = i + SPAN; i < end; i += 16)
#define FROM(v, k) shuffle2(v, (Real)(0), (uint16)(0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15) + k)
#define LEFT(p, i) (i % side > 0 ? AT(p, i - 1) : FROM(AT(p, i), 31))
#define RIGHT(p, i) (i % side + 16 < side ? AT(p, i + 1) : FROM(AT(p, i), 1))
#define LEAVE(sum, sums) const float4 s = sum.lo.lo + sum.lo.hi + sum.hi.lo + sum.hi.hi; \
    sums[get_group_id(0)] = s.x + s.y + s.z + s.w;
#else
#define Real float
#define AT(array, i) array[i]
#define EACH(i) for (int i = get_global_id(0); i < n; i += get_global_size(0))
#define LEFT(p, i) (i % side > 0 ? p[i - 1] : 0)
#define RIGHT(p, i) (i % side + 1 < side ? p[i + 1] : 0)
#define LEAVE(sum, sums) local float s[GROUP]; const int me = get_local_id(0); s[me] = sum; \
    for (int step = GROUP / 2; step > 0; step /= 2) { \
        barrier(CLK_LOCAL_MEM_FENCE); \
        if (me < step) s[me] += s[me + step]; \
    } \
    if (me == 0) sums[get_group_id(0)] = s[0];
#endif
kernel void apply(global float* restrict ap, global const float* restrict p, global float* sums,
                  int n, int side) {
    Real sum = 0;
    EACH(i) {
        const Real value = 4 * AT(p, i) - (i + side < n ? AT(p, i + side) : 0) -
                           (i >= side ? AT(p, i - side) : 0) - LEFT(p, i) - RIGHT(p, i);
        AT(ap, i) = value;
        sum += AT(p, i) * value;
    }
    LEAVE(sum, sums)
}
kernel void advance(global float* restrict x, global float* restrict r, global const float* restrict p,
                    global const float* restrict ap, global const float* rr,
                    global const float* pap, global float* sums, int n) {
    const float alpha = *pap > 0 ? *rr / *pap : 0;
    Real sum = 0;
    EACH(i) {
        const Real next = AT(r, i) - alpha * AT(ap, i);
        AT(x, i) += alpha * AT(p, i);
        AT(r, i) = next;
        sum += next * next;
    }
    LEAVE(sum, sums)
}
kernel void turn(global float* restrict p, global const float* restrict r, global const float* rr,
                 global const float* next, int n) {
    const float beta = *rr > 0 ? *next / *rr : 0;
    EACH(i) AT(p, i) = AT(r, i) + beta * AT(p, i);
}
kernel void finish(global const float* sums, global float* total, int count) {
    float sum = 0;
    for (int i = get_local_id(0); i < count; i += GROUP)
        sum += sums[i];
#if GROUP == 1
    *total = sum;
#else
    LEAVE(sum, total)
#endif
})";

void conjugate_gradient(const clinch::Engine& engine) {
    constexpr cl_uint side = 1024, n = side * side;
    const bool on_cpu = engine.device().kind() == clinch::DeviceKind::cpu;
    const std::size_t group = on_cpu ? 1 : 256,
                      groups = std::bit_ceil(engine.device().compute_units() * (on_cpu ? 1U : 4U));
    const auto b = eval(clinch::normal<float>(n, 1).on(engine.queue()));
    Solver ours(b, side), theirs(b, side); // the second lends its buffers
    const auto program =
        engine.build(fused_source, clinch::BuildOptions().define("GROUP", int(group)));
    const auto kernel = [&](const char* name) { return program.kernel(name).as_written(); };
    const auto apply = kernel("apply"), advance = kernel("advance"), turn = kernel("turn"),
               finish = kernel("finish");
    const auto sums = engine.buffer<float>(groups), pap = engine.buffer<float>(1);
    auto rr = eval(theirs.rr), next = engine.buffer<float>(1);
    const auto all = clinch::Range(groups * group).local(group),
               one = clinch::Range(group).local(group);
    const auto by_hand = [&] {
        apply(all, theirs.ap, theirs.p, sums, n, side);
        finish(one, sums, pap, groups);
        advance(all, theirs.x, theirs.r, theirs.p, theirs.ap, rr, pap, sums, n);
        finish(one, sums, next, groups);
        turn(all, theirs.p, theirs.r, rr, next, n);
        std::swap(rr, next);
    };
    const auto [fused, hand] = in_turns(engine, 20, [&] { ours.step(); }, by_hand);
    expect(std::abs(ours.rr.get() / rr.download()[0] - 1) < 0.01, "the residuals differ");
    fmt::print(
        "\nconjugate gradient, 2^20 unknowns: {:.1f} us a step, by hand {:.1f} us, ratio {:.2f}\n",
        1e6 * fused, 1e6 * hand, fused / hand);
}

// Only the calls are timed, and they are too few for the host to wait for the device.
void host_cost(const clinch::Engine& engine) {
    constexpr int calls = 50;
    const auto x = engine.buffer<float>(256), y = engine.buffer<float>(256);
    const auto saxpy = engine.build(source).kernel("saxpy").as_written();
    std::array<std::vector<double>, 2> times;
    float a = 0;
    for (std::size_t round = 0; round < 1000; ++round) {
        times[round % 2].push_back(seconds([&] {
            for (int call = 0; call < calls; ++call)
                round % 2 == 0 ? assign(y, ++a * x + y)
                               : saxpy(clinch::Range(256).local(256), y, x, ++a, 1.0F);
        }));
        engine.finish();
    }
    fmt::print("the host's cost of a five-node assign: {:.2f} us above a plain launch\n",
               1e6 * (median(times[0]) - median(times[1])) / calls);
}

} // namespace

int main(int argc, char** argv) try {
    const clinch::Engine engine;
    fmt::print("{}, driver {}\n", engine.device().name(), engine.device().driver_version());
    const std::string_view only = argc > 1 ? argv[1] : "";
    for (const auto& [name, run] : {std::pair("bandwidth", &bandwidth),
                                    {"gradient", &conjugate_gradient},
                                    {"host", &host_cost}})
        if (only.empty() || only == name)
            run(engine);
    return 0;
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
