// Slices, images over buffers and wrapped memory, in every command that takes them.
#include "support/fake.hpp"
#include "support/waiting.hpp"

#include <numeric>

using namespace testing_support;

namespace {

class Views : public OnDevice {
protected:
    std::size_t step() const { return engine().device().alignment() / sizeof(int); }
    static std::vector<int> rising(std::size_t count) {
        std::vector<int> values(count);
        std::iota(values.begin(), values.end(), 0);
        return values;
    }
    static constexpr clinch::ImageFormat ints{CL_RGBA, CL_SIGNED_INT32};
};

// Runs every kind of command on the other slices while the first is mapped.
void use_beside_a_mapping(const clinch::Engine& engine) {
    const std::size_t step = engine.device().alignment() / sizeof(int);
    const auto whole = engine.buffer<int>(4 * step);
    const auto second = whole.slice(step, step), third = whole.slice(2 * step, step);
    {
        const auto mapped = whole.slice(0, step).map();
        second.fill(5);
        engine.build(increment_source).kernel("increment")(step, second);
        second.copy_to(third);
        whole.write(std::array{8}, (3 * step) + 1);
        const auto also_mapped = second.map();
        also_mapped[0] = third.download()[1] + 1;
        mapped[1] = 9;
    }
    std::vector<int> wanted(4 * step);
    std::fill_n(wanted.begin() + static_cast<long>(step), 2 * step, 6);
    wanted[1] = 9;
    wanted[step] = 7;
    wanted[(3 * step) + 1] = 8;
    EXPECT_EQ(whole.download(), wanted);
}

} // namespace

TEST_F(Views, RectanglesLieInSlices) {
    auto wanted = rising(3 * step());
    const auto whole = engine().upload(wanted);
    const auto from = whole.slice(step(), 15), to = whole.slice(2 * step(), step());
    const auto small = engine().buffer<int>(4);
    const int first = static_cast<int>(step());
    from.copy_rect_to(small, {{1, 1}, {2, 2}}, {5, 3}, {}, {2, 2});
    EXPECT_EQ(small.download(), (std::vector{first + 6, first + 7, first + 11, first + 12}));
    small.copy_rect_to(to, {{}, {2, 1}}, {2, 2}, {1, 1}, {3, 3});
    from.copy_rect_to(to, {{}, {1, 2}}, {5, 3}, {}, {3, 3});
    to.write_rect(std::array{-1, -2}, {{2, 0, 1}, {1, 2}}, {3, 3, 2});
    for (const auto& [at, value] : {std::pair(4U, first + 6),
                                    {5U, first + 7},
                                    {0U, first},
                                    {3U, first + 5},
                                    {11U, -1},
                                    {14U, -2}})
        wanted[(2 * step()) + at] = value;
    EXPECT_EQ(whole.download(), wanted);
    std::array<int, 2> corner{};
    from.read_rect(corner, {{4, 1}, {1, 2}}, {5, 3});
    EXPECT_EQ(corner, (std::array{first + 9, first + 14}));
}

TEST_F(Views, AnImageOverABufferIsThatBuffer) {
    if (!engine().device().has_images())
        GTEST_SKIP() << "no images";
    const auto program = engine().build(R"(
        kernel void load(read_only image1d_buffer_t i, global int* out) { *out = read_imagei(i, 1).y; }
        kernel void store(write_only image1d_buffer_t i, global int* in) { write_imagei(i, 2, (int4)*in); })");
    for (const int form : {0, 1, 2, 3}) {
        SCOPED_TRACE(form);
        auto wanted = rising(form == 0 ? 20 : step() + 24), host = wanted;
        const std::size_t first = form == 2 ? step() : form == 3 ? 1 : 0;
        const auto inside = std::span(wanted).subspan(first, 20);
        const auto whole = engine().upload(wanted), one = engine().buffer<int>(1);
        const auto buffer =
            form == 3 ? engine().wrap(std::span(host).subspan(1, 20)) : whole.slice(first, 20);
        const clinch::Image image(buffer, ints);
        const auto expect_same = [&] {
            EXPECT_TRUE(std::ranges::equal(image.download<int>(), inside));
            EXPECT_TRUE(std::ranges::equal(buffer.download(), inside));
            EXPECT_TRUE(form == 3 || whole.download() == wanted);
        };
        expect_same();

        image.fill({1, 2, 3, 4});
        std::ranges::generate(inside, [i = 0]() mutable { return (i++ % 4) + 1; });
        image.write(std::array{5, 6, 7, 8}, clinch::Region{{1}, {1}});
        std::iota(&inside[4], &inside[8], 5);
        program.kernel("load")(1, image, one);
        program.kernel("store")(1, image, one);
        std::ranges::fill(inside.subspan(8, 4), 6);
        expect_same();

        const auto own = engine().image(clinch::ImageKind::image1d, {2}, ints);
        image.copy_to(own, clinch::Region{{1}, {2}});
        own.copy_to(image, clinch::Region{{}, {1}}, {4});
        image.copy_to(image, clinch::Region{{2}, {1}}, {3});
        std::ranges::copy(inside.subspan(4, 4), &inside[16]);
        std::ranges::fill(inside.subspan(12, 4), 6);
        const auto between = engine().buffer<int>(20);
        image.copy_to(between);
        buffer.fill(0);
        image.copy_from(between);
        expect_same();
    }
}

TEST_F(Views, AnImageOverASliceNeverErasesOtherWrites) {
    if (!engine().device().has_images())
        GTEST_SKIP() << "no images";
    const auto whole = engine().buffer<int>(step() + 8);
    const auto k = engine()
                       .build("kernel void k(write_only image1d_buffer_t i, global int* all, int "
                              "at) { write_imagei(i, 0, (int4)7); all[at] = 9; }")
                       .kernel("k");
    try {
        k(1, clinch::Image(whole.slice(step(), 8), ints), whole, step() + 4);
        const auto got = whole.download();
        EXPECT_EQ(std::pair(got[step()], got[step() + 4]), std::pair(7, 9));
    } catch (const clinch::ArgumentError& error) {
        EXPECT_TRUE(mentions(error.what(), {"argument 1", "over a copy"})) << error.what();
    }
}

TEST_F(Views, ALoneImageOverABufferRunsOrIsRefused) {
    if (!engine().device().has_images())
        GTEST_SKIP() << "no images";
    const auto buffer = engine().buffer<int>(4);
    const auto k =
        engine()
            .build("kernel void k(write_only image1d_buffer_t i) { write_imagei(i, 0, (int4)7); }")
            .kernel("k");
    try {
        k(1, clinch::Image(buffer, ints));
        EXPECT_EQ(buffer.download(), std::vector(4, 7));
    } catch (const clinch::ArgumentError& error) {
        EXPECT_TRUE(driver_is("PoCL") && mentions(error.what(), {"only memory"})) << error.what();
    }
}

TEST_F(Views, WrappedMemoryNeedsNoAlignment) {
    const auto program = engine().build(R"(
        kernel void twice(global int16* v) { v[get_global_id(0)] *= 2; }
        kernel void add(global int* to, global int* from) {
            ((global int16*)to)[get_global_id(0)] += ((global int16*)from)[get_global_id(0)]; })");
    const std::size_t count = 2 * step();
    for (const std::size_t skipped : {0U, 1U, 4U, 8U}) {
        auto host = rising(count + 9), wanted = host;
        {
            const auto part = std::span(host).subspan(skipped, count);
            const auto wrapped = engine().wrap(part);
            program.kernel("twice")(count / 16, wrapped);
            program.kernel("add")(count / 16, wrapped, wrapped);
            program.kernel("twice")(1, wrapped.slice(step(), 16));
            wrapped.slice(0, 16).fill(-1);
            EXPECT_EQ(wrapped.map_read().data(), part.data());
        }
        for (std::size_t i = 0; i < count; ++i)
            wanted[skipped + i] =
                i < 16 ? -1 : wanted[skipped + i] * (i / 16 == step() / 16 ? 8 : 4);
        EXPECT_EQ(host, wanted) << skipped;
    }
}

TEST_F(Views, WrappedMemoryIsCopiedHoweverAWideTypeIsSpelled) {
    for (const std::string type : {"V(int, 16)", "int __attribute__((__vector_size__(64)))",
                                   "int __attribute__((__ext_vector_type__(16)))",
                                   "__typeof__(vload16(0, (global int*)0))"}) {
        auto host = rising(18);
        const auto wrapped = engine().wrap(std::span(host).subspan(1, 16));
        engine()
            .build("#define V(t, n) t##n\ntypedef " + type +
                   " Wide;\n"
                   "kernel void k(global void* v) { *(global Wide*)v *= 2; }")
            .kernel("k")(1, wrapped);
        EXPECT_EQ(wrapped.download()[15], 32) << type;
    }
}

TEST_F(Views, WrappedMemoryIsNotCopiedForAKernelThatItSuits) {
    auto host = rising(1001);
    const auto wrapped = engine().wrap(std::span(host).subspan(1));
    for (const std::string unused :
         {"", "#define V(t, n) t##n\n", "kernel void other(global float8* v) { *v = 0; }\n"})
        engine().build(unused + std::string(increment_source)).kernel("increment")(1000, wrapped);
    EXPECT_EQ(engine().pool().stats().misses,
              engine().device().kind() == clinch::DeviceKind::discrete_gpu ? 1 : 0);
    EXPECT_EQ(wrapped.map_read()[999], 1003);
}

TEST_F(Views, OtherSlicesWorkWhileOneIsMapped) { use_beside_a_mapping(engine()); }

TEST(FakeViews, NoCommandUsesTheParentOfAMappedSlice) {
    IN_NEW_PROCESS();
    use_fake();
    use_beside_a_mapping(clinch::Engine());
    EXPECT_EQ(fake_count("used_while_mapped"), 0);
}

TEST_F(Views, ATemporaryViewOutlivesItsCommands) {
    constexpr std::size_t count = 1 << 12;
    const auto increment = engine().build(increment_source).kernel("increment");
    const auto data = engine().buffer<int>(2 * count);
    for (int i = 0; i < 200; ++i) {
        data.slice(0, count).fill(i);
        increment(count, data.slice(count, count));
        data.slice(0, count).map()[0] = -1;
    }
    const auto got = data.download();
    EXPECT_EQ(got[0], -1);
    EXPECT_EQ(got[1], 199);
    EXPECT_EQ(got.back(), 200);
}

TEST_F(Views, ALaunchOnACopyWaitsAndEndsWithItsCopying) {
    std::vector<float> store(65);
    const auto twice =
        engine().build("kernel void k(global float4* p) { p[get_global_id(0)] *= 2; }").kernel("k");
    const auto wrapped = engine().wrap(std::span(store).subspan(1));
    const clinch::UserEvent gate(engine().context());
    const auto event = twice.after({gate}).enqueue(16, wrapped);
    const bool shares_memory = engine().device().kind() == clinch::DeviceKind::cpu;
    if (shares_memory)
        store[64] = 4;
    gate.complete();
    event.wait();
    EXPECT_EQ(store[64], shares_memory ? 8 : 0);
}

TEST_F(Views, AnExceptionDoesNotLeaveWrappedMemoryWaitingForAGate) {
    std::vector store(16, 1);
    const auto increment = engine().build(increment_source).kernel("increment");
    const auto abort_halfway = [&] {
        const clinch::UserEvent gate(engine().context());
        const auto wrapped = engine().wrap(std::span(store));
        increment(16, wrapped);
        increment.after({gate})(16, wrapped);
        throw std::runtime_error("halfway");
    };
    EXPECT_THROW(abort_halfway(), std::runtime_error);
    EXPECT_EQ(store, std::vector(16, 2));
    EXPECT_ERROR(Error, engine().finish(), "increment", "a user event");
}

TEST_F(Views, KernelsOnSlicesThatOverlapSeeEachOther) {
    const auto increment = engine().build(increment_source).kernel("increment");
    const auto whole = engine().buffer<int>(4 * step());
    const auto front = whole.slice(0, 3 * step()), back = whole.slice(2 * step(), 2 * step());
    for (int i = 0; i < 3; ++i) {
        for (const auto& each : {front, back, whole})
            increment(each.size(), each);
        back.map()[0] += 10;
    }
    const auto got = whole.download();
    EXPECT_EQ(got[0], 6);
    EXPECT_EQ(got[2 * step()], 39);
    EXPECT_EQ(got[(2 * step()) + 1], 9);
    EXPECT_EQ(got.back(), 6);
}

TEST_F(Views, NewImagesAndWrappedMemoryDoNotWaitForAnUnrelatedGate) {
    const Watchdog watchdog;
    const auto increment = engine().build(increment_source).kernel("increment");
    const auto held = engine().buffer<int>(4);
    std::vector store(4, 1);
    auto wrapped = engine().wrap(std::span(store));
    increment(4, wrapped);
    const clinch::UserEvent gate(engine().context());
    increment.after({gate})(4, held);
    wrapped = {};
    EXPECT_EQ(store, std::vector(4, 2));
    if (engine().device().has_images()) {
        const auto image = engine().image(clinch::ImageKind::image1d, {1}, ints);
        EXPECT_EQ(image.on(engine().new_queue()).download<int>(), std::vector(4, 0));
    }
    gate.complete();
    EXPECT_EQ(held.download(), std::vector(4, 1));
}
