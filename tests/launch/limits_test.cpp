// Launches at and past what a device or its driver can do.
#include "support/fake.hpp"

using namespace testing_support;
using clinch::Range;

namespace {

constexpr std::size_t two_to(unsigned power) { return std::size_t{1} << power; }

std::string with_private_array(std::size_t count) {
    return "#define N " + std::to_string(count) + R"(
            kernel void k(global int* out) {
                int __attribute__((aligned(16))) a[N];
                const int i = get_global_id(0);
                for (int j = 0; j < 8; j++) a[(i + j) % N] = j;
                out[i] = a[(i + (out[i] == 77) + 3) % N];
            })";
}

class Limits : public OnDevice {
protected:
    clinch::Kernel kernel(const std::string& source) const {
        return engine().build(source).kernel("k");
    }

    // Either the first and last ids run once and no others outside them, or the limit is named.
    bool runs_right(const Range& range, cl_ulong2 first, cl_ulong2 last,
                    const std::string& also = "1") const {
        const auto hits = engine().buffer<int>(3);
        try {
            kernel(R"(kernel void k(global int* hits, ulong2 first, ulong2 last) {
                const ulong x = get_global_id(0), y = get_global_id(1);
                if (x == first.x && y == first.y) atomic_inc(hits);
                if (x == last.x && y == last.y && ()" +
                   also + R"()) atomic_inc(hits + 1);
                if (x < first.x || x > last.x || y < first.y || y > last.y) hits[2] = 1;
            })")(range, hits, first, last);
        } catch (const clinch::ArgumentError& error) {
            EXPECT_TRUE(mentions(error.what(), {"the range", "limit"}));
            return false;
        }
        EXPECT_EQ(hits.download(), (std::vector{1, 1, 0})) << first.s[0] << " to " << last.s[0];
        return true;
    }

    bool is_software() const { return engine().device().kind() == clinch::DeviceKind::software; }
};

clinch::Kernel fake_kernel(const std::string& parameters, const std::string& body = "") {
    return clinch::Engine().build("kernel void k(" + parameters + ") {" + body + '}').kernel("k");
}

} // namespace

TEST_F(Limits, LargeOffsetsGiveTheRightIdsOrARefusal) {
    constexpr std::size_t count = 16'411; // enough to be cut into pieces
    EXPECT_TRUE(runs_right(Range(count).offset(two_to(31) - count - 1),
                           {{two_to(31) - count - 1, 0}}, {{two_to(31) - 2, 0}}));
    for (const std::size_t first : {two_to(31) - 9, two_to(31), two_to(32) - 9, two_to(40)}) {
        runs_right(Range(count).offset(first), {{first, 0}}, {{first + count - 1, 0}});
        runs_right(Range(3, 20).offset(0, first), {{0, first}}, {{2, first + 19}});
    }
}

TEST_F(Limits, VastRangesGiveTheRightIdsOrARefusal) {
    if (is_software())
        GTEST_SKIP() << "too slow";
    runs_right(Range(two_to(32) + 15), {}, {{two_to(32) + 14, 0}});
    runs_right(Range(two_to(31)), {}, {{two_to(31) - 1, 0}}, "get_global_size(0) == last.x + 1");
    EXPECT_FALSE(runs_right(Range(two_to(32) + 15), {}, {}, "get_num_groups(0)"));
    if (engine().device().kind() == clinch::DeviceKind::cpu)
        return;
    EXPECT_TRUE(runs_right(Range(3'000'000'019), {}, {{3'000'000'018, 0}}));
    EXPECT_TRUE(runs_right(Range(65'537, 65'539), {}, {{65'536, 65'538}}));
    EXPECT_TRUE(runs_right(Range(2, 70'001).local(2, 1), {}, {{1, 70'000}},
                           "get_group_id(1) == 70000 && get_num_groups(1) == 70001"));
    runs_right(Range(1, 3 * two_to(30)), {}, {{0, (3 * two_to(30)) - 1}});
}

TEST(FakeLimits, IdsStopAt32BitsOnAnUnknownDriver) {
    IN_NEW_PROCESS();
    use_fake();
    const auto k = fake_kernel("int n");
    k(two_to(32) - 1, 0);
    EXPECT_EQ(fake_count("items"), two_to(32) - 1);
    EXPECT_ERROR(ArgumentError, k(two_to(32), 0), "4294967296", "4294967295");
    EXPECT_ERROR(ArgumentError, k(Range(2, 2).offset(0, two_to(32) - 2), 0), "4294967295");
    EXPECT_ERROR(ArgumentError, k(Range(65'536, 65'536).local(1, 1), 0), "4294967296 groups",
                 "2147483647");
    EXPECT_EQ(fake_count("items"), two_to(32) - 1);
}

TEST(FakeLimits, NvidiaGetsNoOffsetPast31Bits) {
    IN_NEW_PROCESS();
    use_fake(R"({"platforms":[{"suffix":"NV"}]})");
    const auto k = fake_kernel("int n");
    k(3'000'000'019, 0);
    EXPECT_EQ(fake_count("items"), 3'000'000'019);
    EXPECT_EQ(fake_count("largest_offset"), 3'000'000'019 % 256);
    EXPECT_ERROR(ArgumentError, k(Range(1).offset(two_to(31)), 0), "2147483647");
    EXPECT_ERROR(ArgumentError, k(Range(1, two_to(31)), 0), "2147483647");
    EXPECT_ERROR(ArgumentError, fake_kernel("int n", "get_global_size(0);")(two_to(31), 0),
                 "2147483647");
    clinch::choose_shapes(false);
    k(3 * two_to(30), 0);
    EXPECT_ERROR(ArgumentError, k(3'000'000'019, 0), "groups of 1", "padded()");
}

TEST_F(Limits, PrivateArraysFitInAnyGroup) {
    const auto k = kernel(with_private_array(2048));
    EXPECT_TRUE(k.shape_free());
    const std::size_t widest = std::min<std::size_t>(k.limits().max_group_size, 4096);
    for (const Range& range : {Range(widest).local(widest), Range(is_software() ? 64 : 65'536),
                               Range(is_software() ? 61 : 4'194'319)}) {
        const auto out = engine().buffer<int>(state_of(range).global.values[0]);
        k(range, out);
        EXPECT_TRUE(out.download() == std::vector(out.size(), 3));
    }
}

TEST_F(Limits, WhatTheSourceNeedsIsRefusedByNameOrRuns) {
    const std::uint64_t room = engine().device().local_memory();
    const auto out = engine().buffer<int>(1);
    const auto with_local = [&](std::uint64_t bytes) {
        return kernel("kernel void k(global int* out) { local int t[" + std::to_string(bytes / 4) +
                      "]; t[*out] = 3; barrier(CLK_LOCAL_MEM_FENCE); *out = t[0]; }");
    };
    with_local(room - 64)(1, out);
    EXPECT_EQ(out.download()[0], 3);
    out.fill(0);
    if (driver_is("NVIDIA")) {
        EXPECT_THROW(with_local(8 * room), clinch::BuildError);
    } else {
        EXPECT_ERROR(ArgumentError, with_local(8 * room)(1, out), "local memory",
                     std::to_string(8 * room), std::to_string(room));
    }
    try {
        kernel(with_private_array(two_to(18)))(1, out);
        EXPECT_EQ(out.download()[0], 3);
    } catch (const clinch::ArgumentError& error) {
        EXPECT_TRUE(mentions(error.what(), {"1048576 bytes of private memory"}));
    }
}

TEST_F(Limits, MoreImagesOrSamplersThanAllowedAreRefused) {
    if (!engine().device().info<CL_DEVICE_IMAGE_SUPPORT>())
        GTEST_SKIP() << "no images";
    const auto launch = [&](const std::string& type, std::size_t count, const auto& argument) {
        std::string parameters = "global int* out";
        const auto out = engine().buffer<int>(1);
        clinch::Arguments arguments;
        arguments.emplace_back(out);
        for (std::size_t i = 0; i < count; ++i) {
            parameters += ", " + type + " p" + std::to_string(i);
            arguments.emplace_back(argument);
        }
        kernel("kernel void k(" + parameters + ") { *out = 7; }")(1, arguments);
        return out.download()[0];
    };
    const auto image = engine().image(clinch::ImageKind::image2d, {2, 2}, {CL_RGBA, CL_FLOAT});
    const auto check = [&](const std::string& type, cl_uint most, const std::string& what,
                           const auto& argument) {
        EXPECT_EQ(launch(type, std::min(most, 64U), argument), 7);
        EXPECT_ERROR(ArgumentError, launch(type, most + 1, argument),
                     std::to_string(most + 1) + what, "allows " + std::to_string(most));
    };
    const clinch::Device& device = engine().device();
    check("read_only image2d_t", device.info<CL_DEVICE_MAX_READ_IMAGE_ARGS>(), " read_only images",
          image);
    check("write_only image2d_t", device.info<CL_DEVICE_MAX_WRITE_IMAGE_ARGS>(),
          " write_only images", image);
    check("sampler_t", device.info<CL_DEVICE_MAX_SAMPLERS>(), " samplers", engine().sampler());
}

TEST(FakeLimits, ADriversRefusalIsTracedToTheLimit) {
    IN_NEW_PROCESS();
    use_fake();
    const auto k = fake_kernel("constant int* table");
    const auto large = clinch::Buffer<int>(k.queue(), 20'000);
    k(1, large);
    fake_fail("clEnqueueNDRangeKernel", CL_OUT_OF_RESOURCES);
    EXPECT_ERROR(ArgumentError, k(1, large), "80000 bytes of constant memory", "65536");

    std::string many = "long16 a";
    for (int i = 0; i < 8; ++i)
        many += ", long16 a" + std::to_string(i);
    EXPECT_ERROR(ArgumentError, fake_kernel(many)(1, clinch::Arguments(9, cl_long16{})),
                 "parameters take 1152 bytes", "1024");
    EXPECT_EQ(fake_count("clEnqueueNDRangeKernel"), 2);
}

TEST(FakeLimits, RocmRunsARequiredGroupThatIsLargerThanItReports) {
    IN_NEW_PROCESS();
    use_fake_devices(R"({"max_group":256,"max_group_amd":1024})");
    const auto program = clinch::Engine().build(
        "kernel __attribute__((reqd_work_group_size(1024, 1, 1))) void wide(int n) {}\n"
        "kernel void plain(int n) {}");
    program.kernel("wide")(2048, 0);
    EXPECT_EQ(fake_count("group_width"), 1024);
    EXPECT_ERROR(ArgumentError, program.kernel("plain")(Range(2048).local(512), 0),
                 "512 work-items", "allows 256");
}

#ifdef __GLIBC__
TEST(Stacks, ClinchsGroupsFitADriverThatTheApplicationStarted) {
    IN_NEW_PROCESS();
    if (clinch::driver_status().state != clinch::DriverState::loaded)
        GTEST_SKIP() << "no OpenCL";
    std::array<cl_platform_id, 16> platforms{};
    cl_uint count = 0;
    clinch::api().clGetPlatformIDs(platforms.size(), platforms.data(), &count);
    for (auto* platform : std::span(platforms).first(std::min<std::size_t>(count, 16)))
        clinch::api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    if (!clinch::available("portable computing,cpu"))
        GTEST_SKIP() << "no PoCL";
    const clinch::Engine engine("portable computing,cpu");
    const auto out = engine.buffer<int>(4'194'319); // the driver's own group would be 1
    engine.build(with_private_array(65'536)).kernel("k")(out.size(), out);
    EXPECT_TRUE(out.download() == std::vector(out.size(), 3));
}

TEST(Stacks, TheApplicationsThreadsKeepTheirSize) {
    IN_NEW_PROCESS();
    const auto default_size = [] {
        pthread_attr_t defaults;
        std::size_t size = 0;
        pthread_getattr_default_np(&defaults);
        pthread_attr_getstacksize(&defaults, &size);
        pthread_attr_destroy(&defaults);
        return size;
    };
    const std::size_t before = default_size();
    clinch::devices();
    EXPECT_EQ(default_size(), before);
}
#endif
