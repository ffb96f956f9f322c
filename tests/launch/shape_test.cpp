#include "support/fake.hpp"

using namespace testing_support;
using clinch::Range;
using Shapes = OnDevice;

// The fake's compiler takes any text, so the proof is tried alone.
TEST(FakeShapes, TheProofFollowsWhatEachKernelCanReach) {
    IN_NEW_PROCESS();
    use_fake();
    const clinch::Engine engine;
    const auto is_free = [&](const std::string& before, const std::string& body,
                             const clinch::BuildOptions& options = {}) {
        return engine.build(before + "\nkernel void k(global int* d) {" + body + "}", options)
            .kernel("k")
            .shape_free();
    };
    const std::string grouped = "int lid(void) { return get_local_id(0); }\n";
    const std::vector<std::array<std::string, 2>> free{
        {"typedef enum { ON, OFF } Mode;\n#define UNUSED {\n#ifdef __cplusplus\nextern \"C\" "
         "{\n#endif\n#if 0\n1) prose\n#endif",
         "float r, g, img_in; r = sincos(ON, &img_in); goto done; done:;"},
        {"", "size_t i = get_global_id(0), j; for (j = 0; j < 2; ++j) d[i] += "
             "convert_int_sat(native_sin(M_PI_F));"},
        {grouped + "kernel void other(global int* d) { *d = lid(); barrier(0); }",
         "*d = 1; // get_local_id(0)\n"},
        {"typedef struct { float x, y; } P; enum { A, B }; constant int t[] = {1, 2};\n"
         "static inline float len(const P* p) { return hypot(p->x, p->y); }",
         "P p; *d = len(&p) + B + t[0];"},
        {"#define ID get_global_id(0)\n#define TWICE(f, x) f(f(x))\n#define PASTE(a, b) "
         "a##b\ntypedef float real;\n"
         "real bad(void) { return get_local_id(0); }",
         "real r = vload4(0, d).x; atomic_add(d + ID, TWICE(abs, r));"}};
    for (const auto& [before, body] : free)
        EXPECT_TRUE(is_free(before, body)) << before << body;

    const std::vector<std::array<std::string, 2>> doubtful{
        {"", "*d = get_global_size(0);"},
        {"", "*d = get_global_offset(0);"},
        {"", "local int x;"},
        {"", "barrier(0);"},
        {"", "asm(\"x\");"},
        {"", "*d = vendor_lane();"},
        {"", "*d = vendor_variable;"},
        {"", "*d = get_lo\\\ncal_id(0);"},
        {"", "*d = (get_local_id)(0);"},
        {"", "\n#ifdef X\n*d = get_group_id(0);\n#endif\n"},
        {grouped + "int via(void) { return lid(); }", "*d = via();"},
        {grouped + "#ifdef X\n#define F lid()\n#else\n#define F 0\n#endif", "*d = F;"},
        {"#define CALL(f) f(0)", "*d = CALL(vendor_lane);"},
        {"#define GET(x) get_##x(0)", "*d = GET(global_id);"},
        {"#ifdef HOST\nint get_local_id(int d) { return 0; }\n#endif", "*d = get_local_id(0);"},
        {"#define MAKE(f) int f(void) { return get_local_id(0); }\n#if A\nint h(void) { return 0; "
         "}\n#else\nMAKE(h)\n#endif\n;",
         "*d = h();"},
        {"#define g h\nint g(void) { return get_local_id(0); }\n#if A\nint h(void) { return 0; "
         "}\n#endif",
         "*d = h();"},
        {"int h(void)\n#if A\n{ return 0; }\n#else\n{ return get_local_id(0); }\n#endif",
         "*d = h();"},
        {"#define OPEN {\nint h(void) OPEN return get_local_id(0); }", "*d = h();"},
        {"int h(void);", "*d = h();"},
        {"__attribute__((overloadable)) int abs(short2 x) { return get_local_id(0); }",
         "*d = abs(1);"},
        {"__attribute__((reqd_work_group_size(1, 1, 1)))", "*d = 1;"},
        {"#include WHAT", "*d = 1;"}};
    for (const auto& [before, body] : doubtful)
        EXPECT_FALSE(is_free(before, body)) << before << body;
    EXPECT_FALSE(is_free("", "*d = ID;", clinch::BuildOptions().flag("-DID=get_local_id(0)")));
    EXPECT_TRUE(is_free("", "*d = ID;", clinch::BuildOptions().flag("-DID=get_global_id(0)")));
}

TEST(FakeShapes, TheBestIsLearnedRememberedAndCanBeTurnedOff) {
    IN_NEW_PROCESS();
    use_fake();
    const auto width_after = [](int launches, const Range& range) {
        const clinch::Engine engine;
        const auto k =
            engine.build("kernel void k(global int* d) { d[get_global_id(0)] = 1; }").kernel("k");
        for (int i = 0; i < launches; ++i)
            k(range, nullptr);
        return fake_count("group_width");
    };
    EXPECT_EQ(width_after(5, Range(1024, 1024)), 0) << "a few launches see no trial";
    EXPECT_EQ(width_after(50, Range(1024, 1024)), 8);
    const long events = fake_count("event");
    EXPECT_EQ(width_after(1, Range(1024, 1024)), 8);
    EXPECT_EQ(width_after(50, Range(1024, 1024).local(2, 2)), 2);
    EXPECT_EQ(fake_count("event"), events);
    EXPECT_EQ(fake_count("clWaitForEvents"), 0);
    clinch::choose_shapes(false);
    EXPECT_EQ(width_after(1, Range(1024, 1024)), 0);
}

TEST_F(Shapes, EveryWorkItemRunsOnceWhateverIsTried) {
    const bool slow = engine().device().kind() == clinch::DeviceKind::software;
    const auto count = engine()
                           .build(R"(kernel void count(global int* hits, int w, int h) {
        hits[(get_global_id(2) * h + get_global_id(1)) * w + get_global_id(0)] += 1; })")
                           .kernel("count");
    ASSERT_TRUE(count.shape_free());
    const int launches = slow ? 1 : 25;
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

TEST(FakeShapes, LargePrivateArraysAreLeftToADriverWithLittleStack) {
    IN_NEW_PROCESS();
    use_fake(R"({"platforms":[{"suffix":"POCL"}]})");
    const auto is_free = [](const std::string& before, const std::string& body) {
        return clinch::Engine()
            .build(before + "\nkernel void k(global int* d) {" + body + "}")
            .kernel("k")
            .shape_free();
    };
    EXPECT_TRUE(is_free("constant int table[999] = {1};", "int t[8]; t[0] = table[*d] * d[999];"));
    EXPECT_FALSE(is_free("", "int t[4096]; *d = t[1];"));
    EXPECT_FALSE(is_free("#define N 4", "int i, t[N][N]; *d = t[1][1];"));
    EXPECT_FALSE(is_free("typedef struct { int t[4096]; } S;", "S s; *d = s.t[1];"));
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
