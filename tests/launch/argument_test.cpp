#include "support/fake.hpp"

using namespace testing_support;
using clinch::local;
using clinch::Range;

namespace {

class Calls : public OnDevice {
protected:
    clinch::Kernel kernel(const char* name) const {
        return engine()
            .build(R"(
            kernel void numbers(global float* out, uint u, int i, float f) { out[0] = u; out[1] = i; out[2] = f; }
            kernel void pointers(global const float4* v, global void* any, constant half* h, global float3* t) {}
            kernel void reverse(global int* data, local int* tile, global int* optional) {
                size_t i = get_local_id(0);
                tile[i] = data[get_global_id(0)];
                barrier(CLK_LOCAL_MEM_FENCE);
                data[get_global_id(0)] = tile[get_local_size(0) - 1 - i] + (optional ? *optional : 0);
            }
            kernel void ids(global int* out) {
                out[get_global_id(0) + 4 * get_global_id(1) + 16 * get_global_id(2)] = get_local_size(0);
            }
            kernel __attribute__((reqd_work_group_size(2, 1, 1))) void pairs(global int* out) {
                out[get_global_id(0)] = get_local_size(0);
            })")
            .kernel(name);
    }
};

} // namespace

TEST_F(Calls, AMismatchNamesEverythingAndEnqueuesNothing) {
    const auto numbers = kernel("numbers");
    const auto out = engine().buffer<float>(3);
    const std::string here = "argument_test.cpp:" + std::to_string(__LINE__ + 1);
    const auto swapped = [&] { numbers(1, 3.0F, 1, 2, out); };
    EXPECT_ERROR(
        ArgumentError, swapped(), here,
        "kernel numbers, argument 1 (global float* out): got float, expected Buffer<float>");
    EXPECT_ERROR(ArgumentError, numbers(1, out, 1, 2), "takes 4 arguments, got 3", "uint u, int i");
    EXPECT_ERROR(ArgumentError, numbers(1, out, 1, 2, out), "argument 4 (float f)");
    EXPECT_ERROR(ArgumentError, numbers(1, out, 1, 2, cl_float2{}), "got float2");
    EXPECT_ERROR(ArgumentError, numbers(1, local<float>(3), 1, 2, 3), "got local<float>");
    EXPECT_ERROR(ArgumentError, numbers(1, out.as<int>(), 1, 2, 3), "as<U>()");
    EXPECT_ERROR(ArgumentError,
                 numbers(1, clinch::Engine(engine().device()).buffer<float>(3), 1, 2, 3),
                 "another context");
    EXPECT_EQ(out.download(), std::vector(3, 0.0F));
    EXPECT_ERROR(ArgumentError, kernel("number"), "ids, numbers, pairs, pointers, reverse");
}

TEST_F(Calls, NumbersConvertWhenTheyFit) {
    const auto numbers = kernel("numbers");
    const auto out = engine().buffer<float>(3);
    numbers(1, out, std::size_t{3}, std::int8_t{-4}, 2);
    EXPECT_EQ(out.download(), (std::vector<float>{3, -4, 2}));
    numbers(1, out, 'A', -2147483648LL, 0.1);
    EXPECT_EQ(out.download(), (std::vector<float>{65, -2147483648.0F, 0.1F}));
    EXPECT_ERROR(ArgumentError, numbers(1, out, -1, 0, 0), "-1", "does not fit in uint");
    EXPECT_ERROR(ArgumentError, numbers(1, out, 1LL << 40, 0, 0), "1099511627776");
    EXPECT_ERROR(ArgumentError, numbers(1, out, 0, 2.5, 0), "2.5", "int i");
    EXPECT_ERROR(ArgumentError, numbers(1, out, 0, 2147483648U, 0), "int i");
    EXPECT_ERROR(ArgumentError, numbers(1, out, 0, 0, 1e300), "float f");
    EXPECT_ERROR(ArgumentError, numbers(1, out, 0, 0, 1e-60), "float f");
}

TEST_F(Calls, PointersTakeWhatServesThem) {
    const auto pointers = kernel("pointers");
    const auto floats = engine().buffer<float>(12);
    EXPECT_NO_THROW(
        pointers(1, floats, floats.as<char>(), floats.as<cl_ushort>(), floats.as<cl_float3>()));
    EXPECT_NO_THROW(
        pointers(1, floats.as<cl_float4>(), nullptr, floats.as<clinch::half>(), nullptr));
    EXPECT_ERROR(ArgumentError, pointers(1, floats.as<cl_float2>(), nullptr, nullptr, nullptr),
                 "as<U>()");
    EXPECT_ERROR(ArgumentError, pointers(1, nullptr, nullptr, floats.as<short>(), nullptr), "half");
    EXPECT_ERROR(ArgumentError, pointers(1, nullptr, nullptr, nullptr, floats), "room of four",
                 "cl_float3", "vload3");
    EXPECT_ERROR(ArgumentError, kernel("ids")(1, floats.as<unsigned>()),
                 "got Buffer<uint>, expected Buffer<int>");
    EXPECT_ERROR(ArgumentError,
                 pointers(1, engine().buffer<float>(4, clinch::Access::write_only), nullptr,
                          nullptr, nullptr),
                 "write-only");
}

TEST_F(Calls, TypedefsAreResolvedOutOfSight) {
    enum class Mode : int { one = 1 };
    const auto program = engine().build(R"(
        typedef float real; typedef real same; typedef uint2 pair; typedef global short* shorts;
        enum mode { zero, one };
        kernel void k(global same* out, real a, pair b, shorts c, enum mode m) { *out = a + b.y + *c + m; })");
    const auto k = program.kernel("k");
    const auto out = engine().buffer<float>(1);
    const auto shorts = engine().upload(std::vector<short>{300});
    k(1, out, 0.5, cl_uint2{{0, 20}}, shorts, Mode::one);
    EXPECT_EQ(out.download()[0], 321.5F);
    EXPECT_ERROR(ArgumentError, k(1, out.as<int>(), 0, cl_uint2{}, shorts, 0),
                 "expected Buffer<float>");
    EXPECT_ERROR(ArgumentError, k(1, out, 0, cl_int2{}, shorts, 0), "expected uint2");
    EXPECT_ERROR(ArgumentError, k(1, out, 0, cl_uint2{}, out, 0), "expected Buffer<short>");
    const auto others = engine()
                            .build("typedef enum { a, b } E; typedef uint U; kernel void k(global "
                                   "E* e, global U* u, global float (*rows)[4]) {}")
                            .kernel("k");
    EXPECT_NO_THROW(others(1, out.as<int>(), out.as<unsigned>(), engine().buffer<float>(4)));
    EXPECT_ERROR(ArgumentError, others(1, nullptr, out.as<int>(), nullptr),
                 "expected Buffer<uint>");
    EXPECT_EQ(program.kernel_names(), std::vector<std::string>{"k"});
    EXPECT_FALSE(mentions(program.log(), {"probe"}));
}

TEST_F(Calls, ScalarsNeverPassForThreeVectors) {
    const auto k =
        engine()
            .build("typedef int3 triple; kernel void k(local float3* a, global triple* b, "
                   "constant uchar3 (*c)[2]) {}")
            .kernel("k");
    const auto bytes = engine().buffer<cl_uchar>(48);
    EXPECT_NO_THROW(k(1, local<cl_float3>(3), bytes.as<cl_int3>(), bytes.as<cl_uchar3>()));
    EXPECT_ERROR(ArgumentError, k(1, local<float>(12), nullptr, nullptr), "room of four");
    EXPECT_ERROR(ArgumentError, k(1, local<cl_float3>(3), bytes.as<int>(), nullptr), "cl_int3");
    EXPECT_ERROR(ArgumentError,
                 (k(1, local<cl_float3>(3), bytes.as<std::array<int, 3>>(), nullptr)),
                 "room of four");
    EXPECT_ERROR(ArgumentError, k(1, local<cl_float3>(3), nullptr, bytes), "room of four");
}

TEST_F(Calls, APointerToArraysTakesTheirElementsOrRows) {
    const auto floats = engine().buffer<float>(24);
    using Row = std::array<float, 4>;
    using Ints = std::array<int, 4>;
    using Short = std::array<float, 3>;
    for (const std::string parameter :
         {"global float (*p)[4]", "global const float (*p)[2][4]", "constant real (*p)[4]",
          "global volatile row* p", "global row (*p)[2]", "rows p"}) {
        SCOPED_TRACE(parameter);
        const auto k = engine()
                           .build("typedef float real; typedef real row[4]; typedef global row* "
                                  "rows; kernel void k(" +
                                  parameter + ") {}")
                           .kernel("k");
        EXPECT_NO_THROW(k(1, floats));
        EXPECT_NO_THROW(k(1, floats.as<Row>()));
        EXPECT_NO_THROW(k(1, floats.as<cl_float4>()));
        EXPECT_ERROR(ArgumentError, k(1, floats.as<int>()), "expected Buffer<float>");
        EXPECT_ERROR(ArgumentError, k(1, floats.as<Ints>()), "std::array<int, 4>");
        EXPECT_ERROR(ArgumentError, k(1, floats.as<Short>()), "std::array<float, 3>", "arrays of");
    }
}

TEST_F(Calls, AKernelWithoutParametersBuildsAndLeavesTheOthersChecked) {
    const auto program =
        engine().build("kernel void none() {} kernel void one(global int* d) { *d = 1; }");
    program.kernel("none").enqueue(1).wait();
    EXPECT_ERROR(ArgumentError, program.kernel("one")(1, 1), "global int* d");
    EXPECT_EQ(program.log(), "");
}

TEST_F(Calls, BoundArgumentsAndListsAreCheckedAlike) {
    const auto out = engine().buffer<float>(3);
    const auto bound = kernel("numbers").bind(out, clinch::unbound, 5);
    for (int i = 0; i < 3; ++i) {
        bound(1, i, 2 * i);
        EXPECT_EQ(out.download(),
                  (std::vector<float>{static_cast<float>(i), 5, static_cast<float>(2 * i)}));
    }
    bound.bind(7)(1, clinch::Arguments{8.5});
    EXPECT_EQ(out.download(), (std::vector<float>{7, 5, 8.5}));
    bound.with(2, 6).with(3, 9)(1, 4);
    EXPECT_EQ(out.download(), (std::vector<float>{4, 6, 9}));
    EXPECT_ERROR(ArgumentError, (void)bound.with(4, 0), "no parameter at index 4");
    EXPECT_ERROR(ArgumentError, kernel("numbers")(1, clinch::Arguments(4)), "argument 1",
                 "not set");
    EXPECT_ERROR(ArgumentError, bound(1, 1), "got 1 and 2 bound");
    EXPECT_ERROR(ArgumentError, kernel("numbers")(1, clinch::Arguments{out, -1, 0, 0}), "uint u");
}

TEST_F(Calls, LocalMemoryAndNullBuffers) {
    const auto reverse = kernel("reverse");
    const auto data = engine().upload(std::vector{1, 2, 3, 4});
    reverse(Range(4).local(2), data, local<int>(2), nullptr);
    reverse(Range(4).local(4), data, local<int>(4), engine().upload(std::vector{10}));
    EXPECT_EQ(data.download(), (std::vector{13, 14, 11, 12}));
    EXPECT_ERROR(ArgumentError, reverse(4, data, local<int>(SIZE_MAX / 2), nullptr),
                 std::to_string(engine().device().local_memory()));
    EXPECT_GE(reverse.limits().max_group_size, reverse.limits().preferred_multiple);
}

TEST_F(Calls, RangesHaveOffsetsGroupsAndRules) {
    const auto ids = kernel("ids");
    const auto out = engine().buffer<int>(64);
    ids(Range(2, 1, 1).local(2, 1, 1).offset(1, 2, 3), out);
    ids(Range(3).local(4).padded(), out);
    ids(Range(0, 5), out);
    kernel("pairs")(Range(2).offset(8), out);
    std::vector<int> expected(64);
    std::fill_n(expected.begin(), 4, 4);
    expected[57] = expected[58] = expected[8] = expected[9] = 2;
    EXPECT_EQ(out.download(), expected);
    EXPECT_ERROR(ArgumentError, ids(-3, out), "negative (-3)");
    EXPECT_ERROR(ArgumentError, ids(Range(4, 4).local(2), out), "2 dimensions");
    EXPECT_ERROR(ArgumentError, ids(Range(10).local(4), out), "4 does not divide the range 10");
    EXPECT_ERROR(ArgumentError, ids(Range(4).local(0), out), "from 1 to");
    EXPECT_ERROR(ArgumentError, ids(Range(1024, 1024).local(1024, 1024), out), "1024x1024");
    EXPECT_ERROR(ArgumentError, ids(Range(2).offset(SIZE_MAX), out), "goes past");
    EXPECT_ERROR(ArgumentError, kernel("pairs")(Range(4).local(4), out),
                 "reqd_work_group_size of 2x1x1");
}

using Reports = testing_support::OnDevice;

TEST_F(Reports, AKernelFailsItsLaunchWithAMessage) {
    const auto report = engine().buffer<cl_long>(3);
    const auto k =
        engine()
            .build("kernel void k(global long* r, int bad) { r[0] = bad; r[1] = -5; r[2] = 6; }")
            .kernel("k")
            .reporting(report, "{} and {}, {0} {}");
    k.enqueue(1, report, 0).wait();
    const clinch::Event failed = k.enqueue(1, report, 1);
    EXPECT_ERROR(Error, failed.wait(), "argument_test.cpp", "-5 and 6, {0} {}");
    engine().finish();
    EXPECT_ERROR(Error, (k(1, report, 1), engine().queue().marker().wait()), "-5 and 6");
    engine().finish();
    EXPECT_ERROR(ArgumentError, (void)k.reporting({}, ""), "at least one element");
}

using Remembering = testing_support::OnDevice;

TEST_F(Remembering, AProgramIsRememberedByItsKey) {
    int made = 0;
    const auto get = [&](const clinch::Engine& owner, std::string_view key) {
        return clinch::Program::remembered(owner.queue(), key, [&] {
            ++made;
            return engine().build("kernel void k(global int* x) { *x = 7; }");
        });
    };
    get(engine(), "a");
    const clinch::Engine beside(engine().new_queue());
    EXPECT_EQ(get(beside, "a").queue(), beside.queue());
    EXPECT_EQ(made, 1);
    get(engine(), "b");
    EXPECT_EQ(made, 2);
    EXPECT_ERROR(ArgumentError, get(clinch::Engine(engine().device()), "a"), "another context");
}

TEST(FakeCalls, APlainLaunchMakesNoEventAndSetsOnlyWhatChanged) {
    IN_NEW_PROCESS();
    use_fake();
    const clinch::Engine engine;
    const auto k = engine.build("kernel void k(global int* a, int b) {}").kernel("k");
    const auto data = engine.buffer<int>(1);
    const auto before = fake_count("*");
    for (int i = 0; i < 10; ++i)
        k(1000, data, i);
    EXPECT_EQ(fake_count("clSetKernelArg"), 11);
    EXPECT_EQ(fake_count("*") - before, 21);
    EXPECT_ERROR(ArgumentError, k(Range(512).local(512), data, 0), "512 work-items",
                 "this kernel allows 256");
}
