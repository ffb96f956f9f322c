// Lent host memory, extra flags and properties, extension functions and foreign commands.
#include "support/both.hpp"

#include <CL/cl_ext.h>

using namespace testing_support;
using clinch::Access;
using clinch::lend;

namespace {

using WaysOut = OnDevice;

void copy_raw(clinch::Foreign& raw, const clinch::Buffer<int>& from,
              const clinch::Buffer<int>& to) {
    clinch::check(clinch::api().clEnqueueCopyBuffer(raw.queue, raw[from], raw[to], 0, 0,
                                                    from.size_bytes(), 0, nullptr, nullptr),
                  "copying");
}

} // namespace

TEST_BOTH(WaysOut, LentMemoryIsUsedInPlaceAndTheCallDoesNotWait) {
    const auto data = engine.buffer<int>(6);
    const auto increment = engine.build(increment_source).kernel("increment");
    std::vector source{1, 2, 3};
    std::array<int, 4> target{};
    const clinch::UserEvent gate(engine.context());
    engine.queue().wait_for({gate});
    const clinch::Event written = data.slice(1, 5).write_async(lend(std::as_const(source)), 1);
    increment(6, data);
    const clinch::Event read = data.read_async(lend(target), 1);
    EXPECT_FALSE(written.done() || read.done());
    gate.complete();
    read.wait();
    EXPECT_EQ(target, (std::array{1, 2, 3, 4}));
    data.start_write(lend(source), 3);
    data.start_read(lend(target), 2);
    engine.finish();
    EXPECT_EQ(target, (std::array{2, 1, 2, 3}));
    data.write_async(lend(std::span(source).first(0))).wait();
    EXPECT_ERROR(ArgumentError, data.read_async(lend(target), 3), "4 elements at offset 3");
}

TEST_F(WaysOut, ExtraFlagsReachTheDriverAndKeepMemoryOutOfThePool) {
    const auto flags_of = [](cl_mem raw) {
        cl_mem_flags flags = 0;
        clinch::api().clGetMemObjectInfo(raw, CL_MEM_FLAGS, sizeof flags, &flags, nullptr);
        return flags;
    };
    engine().buffer<int>(4);
    engine().buffer<int>(4, {Access::read_write, CL_MEM_ALLOC_HOST_PTR});
    EXPECT_EQ(engine().pool().stats().idle_buffers, 1);
    const auto on_host = engine().buffer<int>(4, {Access::read_write, CL_MEM_ALLOC_HOST_PTR});
    EXPECT_EQ(flags_of(on_host.native()), CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR);
    EXPECT_EQ(on_host.download(), std::vector(4, 0));

    constexpr std::size_t many = 1 << 18;
    const auto open = engine().buffer<int>(many);
    const auto hidden =
        engine().upload(std::vector(many, 7), {Access::read_only, CL_MEM_HOST_NO_ACCESS});
    hidden.copy_to(open);
    EXPECT_EQ(open.download(), std::vector(many, 7));
    engine().buffer<int>(many, {Access::read_write, CL_MEM_HOST_NO_ACCESS}).copy_to(open);
    EXPECT_EQ(open.download(), std::vector(many, 0));
    using Odd = std::array<int, 3>;
    const auto results = engine().buffer<Odd>(5, {Access::read_write, CL_MEM_HOST_READ_ONLY});
    results.fill({1, 2, 3});
    EXPECT_EQ(results.download(), std::vector(5, Odd{1, 2, 3}));

    EXPECT_ERROR(ArgumentError, engine().buffer<int>(4, {Access::read_write, CL_MEM_USE_HOST_PTR}),
                 "use wrap");
    EXPECT_ERROR(ArgumentError, engine().buffer<int>(4, {Access::read_write, CL_MEM_READ_ONLY}),
                 "Access");
}

TEST_BOTH(WaysOut, WrappedMemoryKeepsItsOwnerAndMayBeReadIntoItself) {
    auto owner = std::make_shared<std::vector<int>>(100, 1);
    const std::weak_ptr<std::vector<int>> watch = owner;
    const std::span host(*owner);
    auto wrapped = clinch::Buffer<int>::wrap(engine.queue(), host, std::exchange(owner, {}));
    auto increment = engine.build(increment_source).kernel("increment").bind(wrapped);
    host[0] = 10;
    wrapped.write(host);
    increment(100);
    wrapped.read(host);
    EXPECT_EQ(std::pair(host[0], host[99]), std::pair(11, 2));
    wrapped = {};
    EXPECT_FALSE(watch.expired());
    increment = {};
    EXPECT_TRUE(eventually([&] { return watch.expired(); }));
}

TEST_F(WaysOut, ForeignCommandsMayNotWriteBytesBesideAnImagesCopyOfThem) {
    if (!engine().device().has_images())
        GTEST_SKIP() << "no images";
    const auto whole = engine().buffer<int>(20);
    const clinch::Image image(whole.slice(1, 16), {CL_RGBA, CL_SIGNED_INT32});
    EXPECT_ERROR(
        ArgumentError,
        enqueue_foreign(engine().queue(), "both", {writes(whole), writes(image)}, [](auto&) {}),
        "over a copy");
}

TEST_F(WaysOut, AContextTakesProperties) {
    const auto device = engine().device();
    const auto platform = reinterpret_cast<cl_context_properties>(device.platform().native());
    EXPECT_ERROR(ArgumentError, clinch::Context({device}, {CL_CONTEXT_PLATFORM}), "has no value");
    const clinch::Engine own(clinch::Context({device}, {CL_CONTEXT_PLATFORM, platform}));
    std::array<cl_context_properties, 3> kept{};
    clinch::api().clGetContextInfo(own.context().native(), CL_CONTEXT_PROPERTIES, sizeof kept,
                                   kept.data(), nullptr);
    EXPECT_EQ(kept, (std::array<cl_context_properties, 3>{CL_CONTEXT_PLATFORM, platform, 0}));
    EXPECT_EQ(own.upload(std::array{5}).download()[0], 5);
}

TEST_F(WaysOut, AnExtensionFunctionIsFoundByName) {
    using List = cl_int(CL_API_CALL*)(cl_uint, cl_platform_id*, cl_uint*);
    const auto platform = engine().device().platform();
    EXPECT_ERROR(Error, platform.extension_function<List>("clNoSuchThing"), "'clNoSuchThing'");
    if (!driver_is("PoCL"))
        GTEST_SKIP() << "no extension function that is known to be there";
    cl_uint count = 0;
    EXPECT_EQ(platform.extension_function<List>("clIcdGetPlatformIDsKHR")(0, nullptr, &count),
              CL_SUCCESS);
    EXPECT_EQ(count, 1);
}

TEST_BOTH(WaysOut, ForeignCommandsKeepTheOrderOfTheirBuffersAcrossQueues) {
    const auto increment = engine.build(increment_source).kernel("increment");
    const bool can_reorder =
        engine.device().queue_capabilities().has(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    const auto other = engine.new_queue(can_reorder ? clinch::QueueOrder::out_of_order
                                                    : clinch::QueueOrder::in_order);
    constexpr std::size_t count = 1000;
    for (const std::size_t offset : {0U, 3U}) {
        const auto a = engine.buffer<int>(count + offset).slice(offset, count);
        const auto all = engine.buffer<int>(count + offset), b = all.slice(offset, count);
        for (int i = 0; i < 10; ++i) {
            increment(count, a);
            enqueue_foreign(other, "there", {reads(a), writes(b)},
                            [&](auto& raw) { copy_raw(raw, a, b); });
            increment(count, b);
            enqueue_foreign(other, "back", {reads(b), writes(a)},
                            [&](auto& raw) { copy_raw(raw, b, a); });
        }
        EXPECT_EQ(a.download(), std::vector(count, 20));
        EXPECT_EQ(all.download()[0], offset == 0 ? 20 : 0);
    }
}

TEST_F(WaysOut, ForeignCommandsWaitForAUserEventWithoutBlockingTheCall) {
    if (driver_is("Oclgrind"))
        GTEST_SKIP() << "Oclgrind runs commands on the thread that flushes";
    const Watchdog watchdog;
    const auto a = engine().buffer<int>(4), b = engine().buffer<int>(4);
    const clinch::UserEvent gate(engine().context());
    engine().build(increment_source).kernel("increment").after({gate})(4, a);
    const auto other = engine().new_queue();
    enqueue_foreign(other, "copy", {reads(a), writes(b)}, [&](auto& raw) { copy_raw(raw, a, b); });
    EXPECT_FALSE(other.marker().done());
    gate.complete();
    EXPECT_EQ(b.download(), std::vector(4, 1));
}

TEST(FakeWaysOut, ForeignCommandsOnOneQueueCostNoCalls) {
    IN_NEW_PROCESS();
    use_fake();
    const clinch::Engine engine;
    const auto a = engine.buffer<int>(4), b = engine.buffer<int>(4);
    const auto before = fake_count("*");
    enqueue_foreign(engine.queue(), "copy", {reads(a), writes(b)},
                    [&](auto& raw) { copy_raw(raw, a, b); });
    EXPECT_EQ(fake_count("*") - before, 1);
}

TEST_BOTH(WaysOut, ForeignCommandsAreCheckedAndSurviveAnException) {
    const auto a = engine.upload(std::vector{1, 2, 3}), b = engine.buffer<int>(4).slice(1, 3);
    const auto copy = [&](clinch::Foreign& raw) { copy_raw(raw, a, b); };
    EXPECT_ERROR(ArgumentError, enqueue_foreign(engine.queue(), "copy", {reads(a)}, copy),
                 "did not name");
    EXPECT_ERROR(ArgumentError,
                 enqueue_foreign(clinch::Engine(engine.device()).queue(), "copy", {reads(a)}, copy),
                 "one context");
    {
        const auto mapped = a.map();
        EXPECT_ERROR(ArgumentError, enqueue_foreign(engine.queue(), "copy", {reads(a)}, copy),
                     "still mapped");
    }
    const auto copy_and_throw = [&](clinch::Foreign& raw) {
        copy(raw);
        throw std::logic_error("halfway");
    };
    EXPECT_THROW(enqueue_foreign(engine.new_queue(), "copy", {reads(a), writes(b)}, copy_and_throw),
                 std::logic_error);
    EXPECT_EQ(b.download(), (std::vector{1, 2, 3}));

    auto gate = clinch::UserEvent(engine.context());
    engine.build(increment_source).kernel("increment").after({gate})(3, a);
    gate.fail();
    EXPECT_ERROR(Error,
                 enqueue_foreign(engine.queue(), "copy", {reads(a)}, [](auto&) { ADD_FAILURE(); }),
                 "copy", "user event");
}
