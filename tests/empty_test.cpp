// Every handle can be a class's member, and be given its value later.
#include "support/support.hpp"

using namespace testing_support;
using EmptyHandles = OnDevice;

namespace {

struct Members {
    clinch::Engine engine = nullptr;
    clinch::Platform platform;
    clinch::Device device;
    clinch::Context context;
    clinch::Queue queue;
    clinch::Event event;
    clinch::UserEvent gate;
    clinch::Compiled compiled;
    clinch::Program program;
    clinch::Kernel kernel;
    clinch::Buffer<int> buffer;
    clinch::Image image;
    clinch::Sampler sampler;
    clinch::Pool pool;
    clinch::Pinned<int> pinned;
    clinch::Download<int> download;
};

static_assert(!std::is_constructible_v<clinch::Engine, int> &&
              !std::is_convertible_v<int, clinch::Engine> &&
              !std::is_convertible_v<clinch::Kernel, bool>);

} // namespace

TEST(Empty, HandlesTestFalseAndThrowWhereTheyAreUsed) {
    Members m;
    EXPECT_FALSE(m.engine || m.platform || m.device || m.context || m.queue || m.event || m.gate ||
                 m.compiled || m.program || m.kernel || m.buffer || m.image || m.sampler ||
                 m.pool || m.pinned || m.download);
    EXPECT_TRUE(!m.platform.native() && !m.device.native() && !m.context.native() &&
                !m.queue.native() && !m.event.native() && !m.compiled.native() &&
                !m.program.native() && !m.kernel.native() && !m.image.native() &&
                !m.sampler.native());
    EXPECT_TRUE(m.device == clinch::Device() && m.queue == clinch::Queue());
    EXPECT_ERROR(ArgumentError, m.engine.device(), "Engine is empty");
    EXPECT_ERROR(ArgumentError, m.platform.version(), "Platform is empty");
    EXPECT_ERROR(ArgumentError, m.device.compute_units(), "Device is empty");
    EXPECT_ERROR(ArgumentError, m.context.devices(), "Context or Pool is empty");
    EXPECT_ERROR(ArgumentError, m.program.queue(), "Program");
    EXPECT_ERROR(ArgumentError, m.kernel.parameters(), "Kernel is empty");
    EXPECT_ERROR(ArgumentError, (void)m.kernel.bind(1), "Kernel is empty");
    EXPECT_ERROR(ArgumentError, m.image.size(), "Image is empty");
}

TEST_F(EmptyHandles, NameTheCallersLine) {
    Members m;
    const auto kernel = engine().build("kernel void k(sampler_t s) {}").kernel("k");
    constexpr const char* here = "empty_test.cpp:";
    EXPECT_ERROR(ArgumentError, m.engine.buffer<int>(1), here, "Engine is empty");
    EXPECT_ERROR(ArgumentError, m.engine.build(""), here, "Engine is empty");
    EXPECT_ERROR(ArgumentError, m.engine.svm_vector<int>(1), here, "Engine is empty");
    EXPECT_ERROR(ArgumentError, m.queue.finish(), here, "Queue");
    EXPECT_ERROR(ArgumentError, m.event.wait(), here, "Event");
    EXPECT_ERROR(ArgumentError, m.gate.complete(), here, "Event");
    EXPECT_ERROR(ArgumentError, m.download.get(), here, "Download is empty");
    EXPECT_ERROR(ArgumentError, m.program.kernel("k"), here, "Program");
    EXPECT_ERROR(ArgumentError, engine().link({m.compiled}), here, "Compiled is empty");
    EXPECT_ERROR(ArgumentError, m.program.driver_binary(), here, "Program");
    EXPECT_ERROR(ArgumentError, m.kernel(1), here, "Kernel is empty");
    EXPECT_ERROR(ArgumentError, m.image.fill({}), here, "Image is empty");
    EXPECT_ERROR(ArgumentError, m.pool.trim(), here, "Pool is empty");
    EXPECT_ERROR(ArgumentError, (void)clinch::Engine(m.device), here, "Device is empty");
    EXPECT_ERROR(ArgumentError, clinch::Queue(m.context, engine().device()), here, "Context");
    EXPECT_ERROR(ArgumentError, (void)engine().buffer<int>(1).on(m.queue), here, "Queue");
    EXPECT_ERROR(ArgumentError, engine().queue().wait_for({m.event}), here, "Event");
    EXPECT_ERROR(ArgumentError, kernel(1, m.sampler), "Sampler is empty");
    EXPECT_ERROR(ArgumentError, m.device.info<CL_DEVICE_NAME>(), "Device is empty");
}

TEST_F(EmptyHandles, TakeAValueLaterAndLetItGo) {
    Members m;
    m.engine = engine();
    m.program = m.engine.build("kernel void k(global int* d) { *d = 4; }");
    EXPECT_FALSE(m.program.driver_binary().empty());
    m.kernel = m.program.kernel("k");
    m.buffer = m.engine.buffer<int>(1);
    m.event = m.kernel.enqueue(1, m.buffer);
    m.download = m.buffer.download_async();
    EXPECT_TRUE(m.engine && m.program && m.kernel && m.buffer && m.event && m.download);
    auto taken = std::move(m.download);
    EXPECT_EQ(taken.get()[0], 4);
    EXPECT_ERROR(ArgumentError, m.download.get(), "Download is empty");
    m.gate = clinch::UserEvent(m.engine.context());
    m.event = m.kernel.after({m.gate}).enqueue(1, m.buffer);
    m.gate = {};
    EXPECT_ERROR(Error, m.event.wait(), "last handle");
    m = {};
    EXPECT_FALSE(m.engine || m.kernel);
    EXPECT_EQ(engine().pool().stats().live_bytes, 0);
}
