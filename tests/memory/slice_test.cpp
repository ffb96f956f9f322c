// Slices that start at any element, in every command that takes a buffer.
#include "support/fake.hpp"

#include <numeric>

using namespace testing_support;
using clinch::Range;

namespace {

class OddSlices : public OnDevice {
protected:
    template <class T = int>
    static std::vector<T> rising(std::size_t count) {
        std::vector<T> values(count);
        std::iota(values.begin(), values.end(), T{});
        return values;
    }
    // How many buffers the work has made for itself.
    template <class Work>
    std::uint64_t copies_in(Work work) const {
        const auto count = [&] {
            return engine().pool().stats().hits + engine().pool().stats().misses;
        };
        const auto before = count();
        work();
        return count() - before;
    }
};

constexpr const char* add_source = "kernel void add(global int* to, global const int* from) "
                                   "{ to[get_global_id(0)] += from[get_global_id(0)]; }";

} // namespace

TEST_F(OddSlices, ServeTransfersFillsCopiesAndMaps) {
    auto wanted = rising(200);
    const auto whole = engine().upload(wanted);
    const auto part = [&](std::size_t first, std::size_t count) {
        return std::span(wanted).subspan(first, count);
    };
    EXPECT_TRUE(std::ranges::equal(whole.slice(3, 70).slice(2, 5).download(), part(5, 5)));
    whole.slice(1, 7).write(std::array{-1, -2}, 2);
    std::ranges::copy(std::array{-1, -2}, &wanted[3]);
    whole.slice(9, 41).fill(77);
    std::ranges::fill(part(9, 41), 77);
    whole.slice(61, 30).copy_to(whole.slice(75, 30));
    std::shift_right(&wanted[61], &wanted[105], 14);
    std::iota(&wanted[61], &wanted[75], 61);
    whole.slice(111, 8).as<cl_int4>().fill({{1, 2, 3, 4}});
    std::ranges::copy(std::array{1, 2, 3, 4, 1, 2, 3, 4}, &wanted[111]);
    whole.slice(121, 6).write_rect(std::array{5, 6}, {{1, 0}, {1, 2}}, {3, 2});
    wanted[122] = 5;
    wanted[125] = 6;
    {
        const auto mapped = whole.slice(131, 3).map();
        EXPECT_EQ(mapped[0], 131);
        mapped[2] = wanted[133] = -9;
        whole.slice(134, 2).fill(8);
        wanted[134] = wanted[135] = 8;
    }
    EXPECT_EQ(whole.download(), wanted);
}

TEST_F(OddSlices, RowsOfAMatrixAreArgumentsWithNoCopy) {
    constexpr std::size_t width = 13, height = 7;
    const auto kernel = engine()
                            .build(R"(
        typedef uchar pixel; typedef struct { int by; } Step;
        #define char broken
        kernel __attribute__((reqd_work_group_size(13, 1, 1)))
        void mirror(global pixel* to, global const pixel* from, Step how, global uchar* none,
                    local uchar* spare) {
            const size_t x = get_local_id(0);
            ulong wide = (ulong)from[x];
            spare[x] = wide;
            barrier(CLK_LOCAL_MEM_FENCE);
            to[x] = spare[12 - x] + spare[0] + how.by + (none ? 100 : 0);
        })")
                            .kernel("mirror");
    struct Step {
        int by;
    };
    auto wanted = rising<cl_uchar>(width * height);
    const auto matrix = engine().upload(wanted);
    const auto copies = copies_in([&] {
        for (std::size_t y = 1; y < height; ++y)
            kernel(width, matrix.slice(y * width, width), matrix.slice((y - 1) * width, width),
                   Step{2}, nullptr, clinch::local<cl_uchar>(width));
    });
    for (std::size_t i = width; i < wanted.size(); ++i) {
        const std::size_t above = ((i / width) - 1) * width;
        wanted[i] = static_cast<cl_uchar>(wanted[above + 12 - (i % width)] + wanted[above] + 2);
    }
    EXPECT_EQ(matrix.download(), wanted);
    EXPECT_EQ(copies, 0);
}

TEST_F(OddSlices, GroupsKeepTheirOwnLocalMemory) {
    constexpr std::size_t count = 1 << 14;
    const auto reverse = engine()
                             .build(R"(kernel void reverse(global int* data) {
            local int tile[16];
            tile[get_local_id(0)] = data[get_global_id(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
            data[get_global_id(0)] = tile[15 - get_local_id(0)]; })")
                             .kernel("reverse");
    auto wanted = rising(count + 1);
    const auto data = engine().upload(wanted);
    reverse(Range(count).local(16), data.slice(1, count));
    for (std::size_t i = 1; i < count; i += 16)
        std::ranges::reverse(std::span(wanted).subspan(i, 16));
    EXPECT_EQ(data.download(), wanted);
}

TEST_F(OddSlices, AKernelThatNeedsMoreAlignmentGetsACopy) {
    for (const std::string access :
         {"*(global int8*)v *= 2;", "{ typedef int8 own; *(global own*)v *= 2; }",
          "global void* p = v; int8 x = vload8(0, v); fract((float8)0, p); vstore8(x * 2, 0, v);",
          "global int8 *w = (global void*)v; *w *= 2;", "typedef int8 wide; *(global wide*)v *= 2;",
          "twice((global void*)v);", "TWICE(int8);",
          "int8 const global* w = (global void*)v; *(int8 global*)v = *w * 2;",
          "struct Wide { int8 all; }; ((global struct Wide*)v)->all *= 2;"}) {
        if (driver_is("NVIDIA") && access.contains("fract"))
            continue; // ambiguous there
        const auto data = engine().upload(rising(10));
        const auto kernel = engine()
                                .build("#define TWICE(T) *(global T*)v *= 2\n"
                                       "void twice(global int8 w[]) { *w *= 2; }\n"
                                       "typedef int own; kernel void k(global own* v) {" +
                                       access + '}')
                                .kernel("k");
        EXPECT_EQ(copies_in([&] { kernel(1, data.slice(1, 8)); }), 1) << access;
        EXPECT_EQ(data.download(), (std::vector{0, 2, 4, 6, 8, 10, 12, 14, 16, 9})) << access;
    }
}

TEST_F(OddSlices, ServeConstantPointersAndProgramsWithNoSource) {
    const auto source = engine().build(std::string(add_source) +
                                       "kernel void table(global int* to, constant int* from) "
                                       "{ to[get_global_id(0)] += from[get_global_id(0)]; }");
    for (const auto& program :
         {source, clinch::Program::from_binary(engine().queue(), source.binary()),
          clinch::Program::adopt(engine().queue(), source.native())})
        for (const char* name : {"add", "table"}) {
            auto wanted = rising(1 << 16);
            const auto data = engine().upload(wanted);
            program.kernel(name)(3, data.slice(1, 3), data.slice(50001, 3));
            program.kernel("add")(2, data.slice(7, 2), data.slice(7, 2));
            for (std::size_t i = 1; i < 4; ++i)
                wanted[i] += wanted[50000 + i];
            wanted[7] *= 2;
            wanted[8] *= 2;
            EXPECT_EQ(data.download(), wanted) << name;
        }
}

TEST_F(OddSlices, ThatOverlapSeeEachOtherOrAreRefused) {
    const auto program =
        engine().build("kernel void k(global int* a, global int* b) { a[1] = 5; b[1] += b[0]; }");
    const auto data = engine().upload(rising(300));
    program.kernel("k")(1, data.slice(1, 4), data.slice(2, 4));
    EXPECT_EQ(data.slice(0, 5).download(), (std::vector{0, 1, 5, 8, 4}));

    const auto saved = clinch::Program::from_binary(engine().queue(), program.binary()).kernel("k");
    EXPECT_ERROR(ArgumentError, saved(1, data.slice(1, 4), data.slice(2, 4)), "argument 2",
                 "4 bytes into another", "one buffer and an offset");
    const std::size_t step = engine().device().alignment() / sizeof(int);
    const auto large = engine().upload(std::vector(3 * step, 1));
    saved(1, large.slice(1, 2 * step), large.slice(1 + step, step));
    const auto got = large.download();
    EXPECT_EQ(std::pair(got[2], got[step + 2]), std::pair(5, 2));
}

TEST_F(OddSlices, LeaveAProgramsVariablesInOnePlace) {
    if (!engine().device().has_feature("__opencl_c_program_scope_global_variables"))
        GTEST_SKIP() << "no program-scope variables";
    const auto count =
        engine()
            .build("global int calls; kernel void k(global int* d) { *d = ++calls; }",
                   clinch::BuildOptions().flag("-cl-std=CL3.0"))
            .kernel("k");
    const auto data = engine().buffer<int>(3);
    for (std::size_t i = 0; i < 3; ++i)
        count(1, data.slice(i, 1));
    EXPECT_EQ(data.download(), (std::vector{1, 2, 3}));
}

TEST_F(OddSlices, GoWithImagesAndSamplers) {
    if (!engine().device().has_images())
        GTEST_SKIP() << "no images";
    const auto image = engine().image(clinch::ImageKind::image2d, {2, 2}, {CL_RGBA, CL_FLOAT});
    image.fill({3, 0, 0, 0});
    const auto data = engine().buffer<float>(3);
    const auto kernel =
        engine()
            .build("kernel void sample(read_only image2d_t i, sampler_t s, global float* d) "
                   "{ *d = read_imagef(i, s, (int2)1).x; }")
            .kernel("sample");
    EXPECT_EQ(copies_in([&] { kernel(1, image, engine().sampler(), data.slice(1, 1)); }), 0);
    EXPECT_EQ(data.download(), (std::vector<float>{0, 3, 0}));
}

TEST_F(OddSlices, MayBeReadAsStructs) {
    const auto data = engine().upload(rising(6));
    engine()
        .build("typedef struct { int a, b; } Pair; kernel void add(global const void* p, "
               "global int* sum) { const Pair first = *(global const Pair*)p; "
               "*sum = first.a + first.b; }")
        .kernel("add")(1, data.slice(3, 2), data.slice(1, 1));
    EXPECT_EQ(data.download(), (std::vector{0, 7, 2, 3, 4, 5}));
}

TEST_F(OddSlices, AreMappedWhereTheirElementsAreAligned) {
    auto host = rising(20);
    for (const auto& whole : {engine().upload(host), engine().wrap(host)}) {
        {
            const auto mapped = whole.slice(1, 16).as<cl_int4>().map();
            EXPECT_EQ(reinterpret_cast<std::uintptr_t>(mapped.data()) % alignof(cl_int4), 0);
            mapped[1].s[0] += 100;
        }
        EXPECT_EQ(whole.download()[5], 105);
    }
}

TEST_F(OddSlices, AMappingOfWrappedMemoryFollowsItsReaders) {
    auto host = rising(1024);
    const auto wrapped = engine().wrap(host);
    wrapped.slice(17, 64).copy_to(wrapped.slice(184, 64));
    wrapped.slice(16, 64).on(engine().new_queue()).map()[1] = -1;
    EXPECT_EQ(wrapped.download()[184], 17);
}

TEST_F(OddSlices, OfWrappedMemoryAreAlignedInTheDriversCopyToo) {
    std::vector<cl_int4> host(3);
    const auto wrapped = engine().wrap(std::span(&host[0].s[1], 8));
    const auto kernel = engine().build("kernel void k(global int4* v) { *v += 1; }").kernel("k");
    EXPECT_EQ(copies_in([&] { kernel(1, wrapped.slice(3, 4)); }), 1);
    EXPECT_EQ(wrapped.download(), (std::vector{0, 0, 0, 1, 1, 1, 1, 0}));
}

TEST(FakeOddSlices, CostOneBuildForAProgramAndNoneForAlignedOnes) {
    IN_NEW_PROCESS();
    use_fake();
    const clinch::Engine engine;
    const auto program = engine.build(std::string(increment_source) +
                                      "kernel void stir(global uint* data, uint by) {}");
    const auto data = engine.buffer<int>(1000);
    program.kernel("increment")(1, data.slice(engine.device().alignment() / sizeof(int), 1));
    EXPECT_EQ(fake_count("clBuildProgram"), 1);
    for (std::size_t i = 1; i < 4; ++i) {
        program.kernel("increment")(1, data.slice(i, 1));
        program.kernel("stir")(1, data.slice(i, 1).as<cl_uint>(), i);
    }
    EXPECT_EQ(fake_count("clBuildProgram"), 2);
    EXPECT_EQ(data.slice(0, 5).download(), (std::vector{0, 4, 5, 6, 0}));
}
