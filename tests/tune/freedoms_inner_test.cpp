// What a source proves. The fake compiles anything, so no text here needs a driver that takes it.
#include "support/fake.hpp"

#include "tune/freedoms.hpp"
#include "tune/pointers.hpp"

using namespace testing_support;
namespace inner = clinch::detail;

namespace {

std::string source_with(const std::string& before, const std::string& body) {
    return before + "\nkernel void k(global int* a, global ulong* b, ulong n) { " + body + " }";
}

bool finds_pointers(const std::string& before, const std::string& body, bool generic = false) {
    const std::string text = source_with(before, body);
    const auto outline = inner::outline_of(text, "");
    return may_find_pointers(outline->reached_from({"k"}), *outline, generic);
}

inner::Freedoms freedoms(const clinch::Kernel& kernel) {
    const auto& instance = *state_of(kernel).instance;
    instance.program->module.build_time = {}; // a busy machine would forbid any build
    return freedoms_of(*instance.program, instance.core);
}

inner::Freedoms freedoms(const std::string& before, const std::string& body) {
    return freedoms(clinch::Engine::shared().build(source_with(before, body)).kernel("k"));
}

} // namespace

TEST(Pointers, ThoseFromMemoryOrNumbersAreFound) {
    for (const auto& [before, body] : std::vector<std::pair<std::string, std::string>>{
             {"", "*(global int*)n = 1;"},
             {"", "*(global int*)b[0] = 1;"},
             {"", "*(__global int * const)(b[0] + 4) = 1;"},
             {"", "*(global int*)*b = 1;"},
             {"", "*(global int*)((global char*)0 + n) = 1;"},
             {"", "*(global int*)(a ? n : 0) = 1;"},
             {"", "*(global int*)(a, n) = 1;"},
             {"", "*(global int*)(ulong)a = 1;"},
             {"", "ulong m = 2 * n; *(global int*)(global char*)m = 1;"},
             {"", "(*(global int (*)[2])n)[0] = 1;"},
             {"", "**(global int* global*)b = 1;"},
             {"", "**(global int**)&n = 1;"},
             {"", "__typeof__(a) p = (__typeof__(a))n;"},
             {"", "union { ulong u; global int* p; } x = {n};"},
             {"struct node { global struct node* next; };", ""},
             {"struct __attribute__((packed)) node { global int* p; };", ""},
             {"struct __attribute__((aligned(8))) node { global int* p; };", ""},
             {"typedef struct { int x; global int* p; } node;", ""},
             {"typedef global int* address;", "*(address)n = 1;"},
             {"#define ADDRESS global int*", "*(ADDRESS)n = 1;"},
             {"#define G __global", "*(G int*)n = 1;"},
             {"#define AT(x) ((global int*)(x))", "*AT(n) = 1;"},
             {"#define AS(type, x) ((type)(x))", "*AS(global int*, n) = 1;"},
             {"#define MEMBER(name) global int* name;\nstruct s { MEMBER(p) };", ""},
             {"void set(ulong a) { *(global int*)a = 1; }", "set(n);"},
         })
        EXPECT_TRUE(finds_pointers(before, body)) << before << ' ' << body;
    EXPECT_TRUE(finds_pointers("", "*(int*)n = 1;", true));
}

TEST(Pointers, ThoseFromParametersAreNot) {
    for (const auto& [before, body] : std::vector<std::pair<std::string, std::string>>{
             {"", "global int* row = a + n * 4; *row = 2 * *row; a[1] = n * *row;"},
             {"", "*(global int4*)a = *(const global int4*)(a + 4) + *(global int4*)&b[n];"},
             {"", "*(global int*)((global char*)a + n) = 1;"},
             {"", "int4 v[2]; struct { int x[2]; } s; a[0] = *(int*)v + *(int*)s.x;"},
             {"#define N (2 * 3)\ntypedef struct { int x[N * 2]; } row;",
              "((global row*)a)->x[0] = 1;"},
             {"struct s { int x; };\nint of(struct s v) { return v.x * 2; }",
              "struct s v = {2 * 3}; *a = of(v);"},
             {"void set(global int*, int);\nvoid set(global int* p, int x) { *p = x; }",
              "set(a, 1);"},
             {"void unreached(ulong a) { *(global int*)a = 1; }", ""},
         })
        EXPECT_FALSE(finds_pointers(before, body)) << before << ' ' << body;
}

TEST(FakeFreedoms, EachVariantNeedsItsOwnReason) {
    IN_NEW_PROCESS();
    use_fake();
    const auto all =
        freedoms("#define I get_global_id(0)\nint f(int x) { return x; }", "a[I] = f(1);");
    EXPECT_TRUE(all.obstacle.empty() && all.may_regroup && all.is_solitary && all.may_merge_ids);

    const auto helper =
        freedoms("#define I get_global_id(0)\nint id(void) { return I; }", "a[id()] = 1;");
    EXPECT_TRUE(helper.may_regroup && helper.is_solitary && !helper.may_merge_ids);

    const auto seeing = freedoms("", "a[get_global_id(0)] = get_global_size(0);");
    EXPECT_TRUE(!seeing.may_regroup && seeing.is_solitary && !seeing.may_merge_ids);

    for (const char* talk :
         {"barrier(CLK_LOCAL_MEM_FENCE);", "mem_fence(CLK_GLOBAL_MEM_FENCE);", "atomic_inc(a);",
          "*(volatile global int*)a = 1;", "*a = work_group_reduce_add(1);", "SYNC;"}) {
        const auto talking = freedoms("#define SYNC barrier(CLK_GLOBAL_MEM_FENCE)", talk);
        EXPECT_TRUE(talking.obstacle.empty() && !talking.is_solitary && !talking.may_merge_ids)
            << talk;
    }

    EXPECT_EQ(freedoms("void say(void) { printf(\"\"); }", "say();").obstacle, "it uses printf");
    EXPECT_EQ(freedoms("", "*a = clock_read_device();").obstacle, "it uses clock_read_device");
    EXPECT_TRUE(mentions(freedoms("", "*(global int*)n = 1;").obstacle, {"pointers"}));
    EXPECT_TRUE(mentions(freedoms("#define J(a, b) a##b", "J(print, f)(\"\");").obstacle,
                         {"token pasting"}));
}

using Freedoms = OnDevice;

TEST_F(Freedoms, AProgramWithVariablesNeverRunsTwice) {
    if (!engine().device().has_feature("__opencl_c_program_scope_global_variables"))
        GTEST_SKIP() << "the device has no variables at program scope";
    const auto obstacle = [&](const std::string& before, const std::string& body) {
        const auto options = clinch::BuildOptions().flag("-cl-std=CL3.0");
        return freedoms(engine().build(source_with(before, body), options).kernel("k")).obstacle;
    };
    EXPECT_EQ(obstacle("global int calls;", "*a = ++calls;"), "its program may have variables");
    EXPECT_EQ(obstacle("struct { int calls; } state;", "*a = ++state.calls;"),
              "its program may have variables");
    EXPECT_EQ(
        obstacle("int\n#ifdef X\nconstant\n#else\nglobal\n#endif\ncalls = 0;", "*a = ++calls;"),
        "its program may have variables");
    EXPECT_EQ(obstacle("#define STATE global int calls;\nSTATE typedef int t;", "*a = ++calls;"),
              "its program may have variables");
    EXPECT_EQ(obstacle("", "static global int calls; *a = ++calls;"),
              "its program may have variables");
    EXPECT_EQ(obstacle("typedef int t; enum { one }; constant t table[] = {1, 2};\n"
                       "static t f(void) { return table[one]; }",
                       "*a = f();"),
              "");
}

TEST_F(Freedoms, APrintfCountsOnlyIfItIsCompiled) {
    const std::string log =
        "#ifdef DEBUG\n#define LOG(x) printf(\"%d\", x)\n#else\n#define LOG(x)\n#endif";
    const std::string guarded = "*a = 1;\n#if DEBUG\nprintf(\"%d %d\", *a, 2);\n#endif\n";
    EXPECT_TRUE(freedoms(log, "LOG(*a);").may_regroup);
    EXPECT_TRUE(freedoms("", guarded).may_regroup);
    EXPECT_EQ(freedoms("#define DEBUG 1\n" + log, "LOG(*a);").obstacle, "it uses printf");
    EXPECT_EQ(freedoms("#define DEBUG 1", guarded).obstacle, "it uses printf");
}

// CLINCH_TEST_KERNELS names a folder of other people's kernel files.
TEST_F(Freedoms, MostOfAFolderOfKernelsCanBeTuned) {
    const char* folder = std::getenv("CLINCH_TEST_KERNELS");
    if (folder == nullptr)
        GTEST_SKIP() << "CLINCH_TEST_KERNELS is not set";
    std::map<std::string, int> counts;
    int all = 0;
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
        if (file.path().extension() != ".cl")
            continue;
        const auto program = engine().build_file(file.path());
        for (const auto& name : program.kernel_names()) {
            ++counts[freedoms(program.kernel(name)).obstacle];
            ++all;
        }
    }
    EXPECT_GT(counts[""], all * 9 / 10) << testing::PrintToString(counts);
}
