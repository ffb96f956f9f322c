#include "support/fake.hpp"

using namespace testing_support;
using clinch::Range;
using Shapes = OnDevice;

TEST(FakeShapes, AnAwkwardRangeGetsWholeGroupsAtOnce) {
    IN_NEW_PROCESS();
    use_fake();
    const auto k = clinch::Engine()
                       .build("kernel void k(global int* d) { d[get_global_id(0)] = 1; }")
                       .kernel("k");
    const auto commands_for = [](const clinch::Kernel& kernel, int items) {
        const auto before = fake_count("clEnqueueNDRangeKernel");
        kernel(items, nullptr);
        return fake_count("clEnqueueNDRangeKernel") - before;
    };
    EXPECT_EQ(commands_for(k, 1'000'000), 1);
    EXPECT_EQ(commands_for(k, 1'000'003), 2);
    EXPECT_EQ(k.tuning().variant, "groups of 256");
    EXPECT_EQ(commands_for(k.as_written(), 1'000'003), 1);
    clinch::choose_shapes(false);
    EXPECT_EQ(commands_for(k, 1'000'003), 1);
}

TEST_F(Shapes, EveryWorkItemOfAnAwkwardRangeRunsOnce) {
    const bool slow = engine().device().kind() == clinch::DeviceKind::software;
    const auto count = engine()
                           .build(R"(kernel void count(global int* hits, int w, int h) {
        hits[(get_global_id(2) * h + get_global_id(1)) * w + get_global_id(0)] += 1; })")
                           .kernel("count");
    ASSERT_TRUE(count.shape_free());
    const int launches = slow ? 1 : 4;
    for (const auto [w, h, d] : {std::array{slow ? 16'411 : 4'194'319, 1, 1},
                                 {slow ? 257 : 2053, slow ? 263 : 2063, 1},
                                 {3, 20'011, 1},
                                 {257, 263, 1}}) {
        const auto hits = engine().buffer<int>(static_cast<std::size_t>((w + 1) * h * d) + 64);
        for (int i = 0; i < launches; ++i)
            count
                .enqueue(h == 1       ? Range(w).offset(1)
                         : i % 2 == 0 ? Range(w, h).offset(1, 0)
                                      : Range(w, h, d).offset(1, 0, 0),
                         hits, w + 1, h)
                .wait();
        const auto got = hits.download();
        std::size_t wrong = 0;
        for (std::size_t i = 0; i < got.size(); ++i)
            wrong += got[i] != (i + 64 < got.size() && i % static_cast<std::size_t>(w + 1) != 0
                                    ? launches
                                    : 0)
                         ? 1U
                         : 0U;
        EXPECT_EQ(wrong, 0) << w << 'x' << h;
    }
}

TEST_F(Shapes, AKernelThatSeesItsRangeSeesAllOfIt) {
    constexpr unsigned prime = 20'011;
    const auto out = engine().buffer<unsigned>(prime);
    engine()
        .build("kernel void k(global uint* o) { o[get_global_id(0)] = get_global_size(0) + "
               "get_global_offset(0); }")
        .kernel("k")(prime, out);
    EXPECT_EQ(out.download(), std::vector(prime, prime));
}

TEST(FakeShapes, ATinyRangeIsOneGroupWhereTheDriverIsSlowToChoose) {
    IN_NEW_PROCESS();
    use_fake(R"({"platforms":[{"suffix":"NV"}]})");
    const clinch::Engine engine;
    const auto program =
        engine.build(std::string(increment_source) +
                     "kernel void looks(global int* d) { *d = get_local_size(0); }");
    const auto group_for = [&](const char* name, int items) {
        program.kernel(name)(items, engine.buffer<int>(64));
        return fake_count("group_width");
    };
    EXPECT_EQ(group_for("increment", 9), 9);
    EXPECT_EQ(group_for("increment", 33), 0);
    EXPECT_EQ(group_for("looks", 9), 0);
    EXPECT_EQ(group_for("looks", 1), 1);
    clinch::choose_shapes(false);
    EXPECT_EQ(group_for("increment", 9), 0);
}
