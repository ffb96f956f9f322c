// Clinch among code that uses the C API, opencl.hpp and CLBlast. Clinch's header comes first here.
#include "support/support.hpp"

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include <thread>

#ifdef HAVE_CLBLAST
#include <clblast_c.h>
#endif

using namespace testing_support;
using Interop = OnDevice;

TEST_F(Interop, EveryKindOfHandleIsAdoptedAndLetGo) {
    const cl::Device device(engine().device().native(), true);
    const cl::Context context(device);
    cl::CommandQueue queue(context, device);
    const cl::Buffer buffer(context, CL_MEM_READ_WRITE, 2 * sizeof(int));
    const cl::Program program(
        context, "kernel void add(global int* d, int by) { d[get_global_id(0)] += by; }");
    program.build("-cl-kernel-arg-info");
    const cl::Kernel kernel(program, "add");
    cl::Event filled;
    queue.enqueueFillBuffer(buffer, 5, 0, 2 * sizeof(int), nullptr, &filled);
    const auto references = [&] {
        return std::array{program.getInfo<CL_PROGRAM_REFERENCE_COUNT>(),
                          kernel.getInfo<CL_KERNEL_REFERENCE_COUNT>()};
    };
    const auto at_first = references();
    {
        const clinch::Engine adopted(queue());
        EXPECT_EQ(adopted.context(), clinch::Context::adopt(context()));
        EXPECT_EQ(adopted.device(), clinch::Device::adopt(device()));
        EXPECT_EQ(adopted.device().platform(),
                  clinch::Platform::adopt(cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>())()));
        const auto data = clinch::Buffer<int>::adopt(adopted.queue(), buffer());
        const auto add = clinch::Kernel::adopt(adopted.queue(), kernel());
        add.after({clinch::Event::adopt(filled())})(2, data, 10);
        clinch::Program::adopt(adopted.queue(), program()).kernel("add")(1, data, 100);
        EXPECT_EQ(data.download(), (std::vector{115, 15}));
        EXPECT_FALSE(add.shape_free());
        EXPECT_ERROR(ArgumentError, add(1, data), "takes 2 arguments");
        EXPECT_ERROR(ArgumentError, clinch::Buffer<int>::adopt(engine().queue(), buffer()),
                     "another context");
        EXPECT_ERROR(ArgumentError, clinch::Queue::adopt(nullptr), "null");
        if (device.getInfo<CL_DEVICE_IMAGE_SUPPORT>() != 0) {
            const cl::Image2D image(context, CL_MEM_READ_WRITE, {CL_RGBA, CL_FLOAT}, 3, 2);
            EXPECT_EQ(clinch::Image::adopt(adopted.queue(), image()).size().height, 2);
            const auto sampler = adopted.sampler();
            EXPECT_EQ(clinch::Sampler::adopt(sampler.native()).native(), sampler.native());
        }
    }
    std::array<int, 2> result{};
    queue.enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof result, result.data());
    EXPECT_EQ(result[0], 115);
    // A driver may let go of a finished command only with its queue, and a moment later.
    queue = {};
    filled = {};
    for (int tries = 0; tries < 1000 && references() != at_first; ++tries)
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    EXPECT_EQ(references(), at_first);
}

TEST_F(Interop, RawCallsOnAKernelDoNotConfuseLaterLaunches) {
    const auto add =
        engine().build("kernel void add(global int* d, int by) { *d += by; }").kernel("add");
    const auto data = engine().buffer<int>(1);
    add(1, data, 1);
    cl::Kernel raw(add.native(), true);
    raw.setArg(1, 10);
    cl::CommandQueue(engine().queue().native(), true).enqueueNDRangeKernel(raw, {}, 1);
    add(1, data, 1);
    EXPECT_EQ(data.download()[0], 12);
}

TEST_F(Interop, AContextOfSeveralDevicesBuildsForEach) {
    auto devices = engine().device().platform().devices();
    if (devices.size() < 2 && driver_is("Portable") && !is_rerun()) {
        const Outcome outcome = rerun({{"POCL_DEVICES", "pthread pthread"}});
        EXPECT_TRUE(mentions(outcome.out + outcome.err, {"[  PASSED  ] 1 test"}));
        return;
    }
    if (devices.size() < 2)
        GTEST_SKIP() << "the platform has one device";
    const cl::Context raw(
        {cl::Device(devices[0].native(), true), cl::Device(devices[1].native(), true)});
    const auto context = clinch::Context::adopt(raw());
    const auto data = clinch::Engine(clinch::Queue(context, devices[0])).buffer<int>(1);
    const clinch::Source source("typedef int whole; kernel void k(global whole* d) { *d += 1; }");
    for (const auto& device : {devices[1], devices[0]}) {
        const clinch::Queue queue(context, device);
        const auto built = clinch::Engine(queue).build(source);
        for (const auto& program : {built, clinch::Program::from_binary(queue, built.binary()),
                                    clinch::Program::adopt(queue, built.native()),
                                    clinch::Program::link(queue, {{queue, source}})})
            program.kernel("k")(1, data);
        EXPECT_ERROR(ArgumentError, built.kernel("k")(1, data.as<float>()), "whole");
        EXPECT_TRUE(clinch::Engine(queue).build("typedef int nothing;").kernel_names().empty());
    }
    EXPECT_EQ(data.download()[0], 8);
}

TEST_F(Interop, CLBlastMultipliesOurBuffers) {
#ifdef HAVE_CLBLAST
    if (engine().device().kind() == clinch::DeviceKind::software)
        GTEST_SKIP() << "too slow on a simulator";
    const auto both = engine().upload(std::vector<float>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
    const auto a = both.slice(0, 6), b = both.slice(6, 6), c = engine().buffer<float>(4);
    const auto increment =
        engine().build("kernel void k(global float* d) { d[get_global_id(0)] += 1; }").kernel("k");
    increment(12, both);
    enqueue_foreign(engine().new_queue(), "sgemm", {reads(a), reads(b), writes(c)},
                    [&](clinch::Foreign& raw) {
                        EXPECT_EQ(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo,
                                               CLBlastTransposeNo, 2, 2, 3, 1, raw[a], 0, 3, raw[b],
                                               0, 2, 0, raw[c], 0, 2, &raw.queue, nullptr),
                                  CLBlastSuccess);
                    });
    increment(4, c);
    EXPECT_EQ(c.download(), (std::vector<float>{59, 65, 140, 155}));
    CLBlastClearCache();
#else
    GTEST_SKIP() << "CLBlast is not installed";
#endif
}
