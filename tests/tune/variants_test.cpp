// Tuning on a real driver, as a program sees it.
#include "tune/settling.hpp"

#include <numeric>

using namespace testing_support;
using Variants = OnTunedDevice;

namespace {

// With 1 and 0 as constants its loop is gone, which is a gain that no noise can hide.
constexpr const char* churn_source = R"(
uint churned(uint x, uint times, uint plus) {
    for (int i = 0; i < 1000; ++i)
        x = (x * times) ^ ((x >> 3) & plus);
    return x;
}
kernel void churn(global uint* out, global const uint* in, uint times, uint plus) {
    const size_t i = get_global_id(0);
    out[i] += 1;
    out[i] += churned(in[i], times, plus);
}
kernel void paint(write_only image2d_t out, read_only image2d_t in, uint times, uint plus) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imageui(out, at, churned(read_imageui(in, at).x, times, plus) + 1);
})";

cl_uint churned(cl_uint x, cl_uint times, cl_uint plus) {
    for (int i = 0; i < 1000; ++i)
        x = (x * times) ^ ((x >> 3) & plus);
    return x;
}

std::vector<cl_uint> ramp(std::size_t count) {
    std::vector<cl_uint> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0U);
    return numbers;
}

bool has_constants(const clinch::Kernel& kernel) {
    return kernel.tuning().variant.find("times = 1, plus = 0") != std::string::npos;
}

} // namespace

TEST_F(Variants, ALaunchThatBreaksAnAssumptionStaysRight) {
    constexpr std::size_t n = 4096;
    const auto churn = engine().build(churn_source).kernel("churn");
    const auto in = engine().upload(ramp(n)), out = engine().buffer<cl_uint>(n);
    churn.as_written()(n, out, in, 1, 0);
    if (driver_is("Portable") && out.download()[5] != 6)
        GTEST_SKIP() << "PoCL 7.1 gets this kernel wrong as it is written, so no variant can match";
    cl_uint launches = 1;
    ASSERT_TRUE(launch_until(
        churn, [&] { churn(n, out, in, 1, 0), ++launches; }, [&] { return has_constants(churn); }))
        << churn.tuning().variant << ": " << churn.tuning().reason;
    const auto sums = out.download();
    for (cl_uint i = 0; i < n; ++i)
        ASSERT_EQ(sums[i], launches * (i + 1)) << "so a trial has written the real memory";

    out.fill(0);
    churn(n, out, in, 3, 5);
    const auto others = out.download();
    for (cl_uint i = 0; i < n; i += 97)
        ASSERT_EQ(others[i], 1 + churned(i, 3, 5));

    churn(n, in, in, 1, 0);
    EXPECT_EQ(in.download()[10], 22) << "the second read must see the first write";
}

TEST_F(Variants, AWrittenImageIsCopiedAndCompared) {
    if (!engine().device().has_images())
        GTEST_SKIP() << "the device has no images";
    constexpr std::size_t side = 64;
    const auto paint = engine().build(churn_source).kernel("paint");
    const auto image = [&] {
        return engine().image(clinch::ImageKind::image2d, {side, side},
                              {CL_RGBA, CL_UNSIGNED_INT32});
    };
    const auto in = image(), out = image();
    in.write(ramp(4 * side * side));
    const auto launch = [&] { paint(clinch::Range(side, side), out, in, 1, 0); };
    ASSERT_TRUE(launch_until(paint, launch, [&] { return has_constants(paint); }))
        << paint.tuning().variant << ": " << paint.tuning().reason;
    out.fill({});
    launch();
    EXPECT_EQ(out.download<cl_uint>()[4 * 100], 401);
}

TEST_F(Variants, ASliceKeepsRoomForItsGhostCells) {
    constexpr std::size_t n = 4096, pitch = 1 << 12;
    const auto blend = engine()
                           .build(std::string(churn_source) + R"(
        kernel void blend(global uint* out, global const uint* in, int pitch, uint times, uint plus) {
            const int i = get_global_id(0);
            out[i] = churned(in[i - pitch] + in[i + pitch], times, plus);
        })")
                           .kernel("blend");
    const auto in = engine().upload(ramp(n + (2 * pitch))).slice(pitch, n);
    const auto whole = engine().buffer<cl_uint>(3 * n);
    const auto launch = [&] { blend(n, whole.slice(n, n), in, pitch, 1, 0); };
    ASSERT_TRUE(launch_until(blend, launch, [&] { return has_constants(blend); }))
        << blend.tuning().reason;
    whole.fill(0);
    launch();
    const auto got = whole.download();
    EXPECT_EQ(got[n + 5], 5 + 5 + (2 * pitch));
    EXPECT_EQ(got[n - 1] + got[2 * n], 0);
}

TEST_F(Variants, ZerosDoNotClearAVariantThatMayRound) {
    constexpr std::size_t n = 4096;
    const auto halve = engine()
                           .build(std::string(churn_source) + R"(
        kernel void halve(global float* out, global const uint* in, uint times, uint plus) {
            out[get_global_id(0)] = 0.5f * churned(in[get_global_id(0)], times, plus);
        })")
                           .kernel("halve");
    const auto in = engine().buffer<cl_uint>(n);
    const auto out = engine().buffer<float>(n);
    const auto launch = [&] { halve(n, out, in, 1, 0); };
    ASSERT_TRUE(settles(halve, launch));
    EXPECT_EQ(halve.tuning().variant, "as written");
    EXPECT_TRUE(mentions(halve.tuning().reason, {"zeros"}));
    in.fill(3);
    EXPECT_TRUE(launch_until(halve, launch, [&] { return has_constants(halve); }));
}

TEST_F(Variants, ADivisorOfZeroIsNeverCompiledIn) {
    constexpr std::size_t n = 4096;
    const auto share = engine()
                           .build(R"(
        kernel void share(global uint* data, uint parts, uint same) {
            uint x = data[get_global_id(0)];
            const uint turns = (x / parts) * (parts != 0);
            for (uint i = 0; i < turns + 1000; ++i)
                x = (x * (same - 6)) ^ ((x >> 3) & (same - 7));
            data[get_global_id(0)] = x + 1;
        })")
                           .kernel("share");
    const auto data = engine().buffer<cl_uint>(n);
    cl_uint launches = 0;
    const Watchdog watchdog;
    ASSERT_TRUE(settles(share, [&] { share(n, data, 0, 7), ++launches; }));
    EXPECT_EQ(share.tuning().variant.find("parts"), std::string::npos);
    EXPECT_EQ(data.download(), std::vector(n, launches));
}

TEST_F(Variants, AKernelThatCastsConstAwayChangesItsMemoryOnce) {
    constexpr std::size_t n = 4096;
    const auto cheat = engine()
                           .build(std::string(churn_source) + R"(
        kernel void cheat(global const uint* data, uint times, uint plus) {
            ((global uint*)data)[get_global_id(0)] = churned(data[get_global_id(0)], times, plus) + 1;
        })")
                           .kernel("cheat");
    const auto data = engine().buffer<cl_uint>(n);
    cl_uint launches = 0;
    ASSERT_TRUE(launch_until(
        cheat, [&] { cheat(n, data, 1, 0), ++launches; }, [&] { return has_constants(cheat); }));
    EXPECT_EQ(data.download(), std::vector(n, launches));
}
