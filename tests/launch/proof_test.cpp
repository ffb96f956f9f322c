// The proof that a kernel cannot see its range, by example and against clang's call graph.
#include "support/fake.hpp"

#include <map>
#include <random>
#include <set>
#include <sstream>

using namespace testing_support;

namespace {

// A source is its `before`, then a kernel `k` with this body.
struct Example {
    std::string before, body;
    std::string text() const { return before + "\nkernel void k(global int* d) {" + body + "}\n"; }
};

const std::string grouped = "int lid(void) { return get_local_id(0); }\n";
// A definition of `h` that is never compiled, and so could vouch for another.
const std::string decoy = "#ifdef HOST\nint h(void) { return 0; }\n#endif\n";

const std::vector<Example> free_examples{
    {"typedef enum { ON, OFF } Mode;\n#define UNUSED {\n#ifdef __cplusplus\nextern \"C\" "
     "{\n#endif\n#if 0\n1) prose\n#endif",
     "float r, g, img_in; r = sincos((float)ON, &img_in); goto done; done:;"},
    {"", "size_t i = get_global_id(0), j; for (j = 0; j < 2; ++j) d[i] += "
         "convert_int_sat(native_sin(M_PI_F));"},
    {grouped + "kernel void other(global int* d) { *d = lid(); barrier(0); }",
     "*d = 1; // get_local_id(0)\n"},
    {"typedef struct { float x, y; } P; enum { A, B }; constant int t[] = {1, 2};\n"
     "static inline float len(const P* p) { return hypot(p->x, p->y); }",
     "P p; *d = len(&p) + B + t[0];"},
    {"#define ID get_global_id(0)\n#define TWICE(f, x) f(f(x))\n#define PASTE(a, b) "
     "a##b\ntypedef float real;\nreal bad(void) { return get_local_id(0); }",
     "real r = vload4(0, d).x; atomic_add(d + ID, TWICE(abs, (int)r));"},
    {"#define INLINE static inline __attribute__((always_inline))\nvoid tile(local int* t);\n"
     "INLINE int lid(void) { return get_local_id(0); }\nINLINE int one(void) { return 1; }",
     "int big[4096];\n#pragma unroll\nfor (int i = 0; i < 4; ++i) big[i] = one(); *d = big[*d];"},
    {"#define TABLE {1, 2}\n#define MAX(a, b) ((a) > (b) ? (a) : (b))\nconstant int t[] = TABLE;",
     "_Pragma(\"unroll\") for (int i = 0; i < 2; ++i) *d = MAX(*d, t[i]); // why?? \n"},
    {"#define MX(a, b) ({ int x = (a), y = (b); x > y ? x : y; })", "*d = MX(MX(1, 2), 3);"},
    {"typedef struct { int a, b; } S;\n#define MK(x, y) ((S){x, y})", "*d = MK(1, 2).a;"},
    {"// (why?\?) what?\?!\n/* ?\?' */", "*d = 1;"},
    {"#define WG(n) __attribute__((reqd_work_group_size(n, 1, 1)))\n"
     "kernel WG(64) void other(global int* d) { *d = get_local_id(0); }",
     "*d = 1;"},
    {"enum { F = CLK_LOCAL_MEM_FENCE };\n#ifdef N\nconstant int n = N;\n#endif", "*d = 1;"},
    {"#ifdef A\nint f(uint x)\n#else\nint f(int x)\n#endif\n{ return x; }\n"
     "#ifdef A\nkernel void j(global uint* d)\n#else\nkernel void j(global int* d)\n#endif\n"
     "{ *d = get_local_id(0); }",
     "*d = f(1);"},
    {"#define N (2)\nint first(global int a[N]) { return a[0]; }", "*d = first(d);"}};

// Each of these builds, and calls a function that tells of the range.
const std::vector<Example> seeing_examples{
    {"", "*d = get_global_size(0);"},
    {"", "*d = get_global_offset(0);"},
    {"", "barrier(0);"},
    {"", "*d = get_lo\\\ncal_id(0);"},
    {"", "\n#ifndef X\n*d = get_group_id(0);\n#endif\n"},
    {grouped + "int via(void) { return lid(); }", "*d = via();"},
    {grouped + "#ifndef X\n#define F lid()\n#else\n#define F 0\n#endif", "*d = F;"},
    {"#define GET(x) get_##x(0)", "*d = GET(local_id);"},
    {"#ifdef HOST\nint get_local_id(int d) { return 0; }\n#endif", "*d = get_local_id(0);"},
    {decoy + "#define MAKE(f) int f(void) { return get_local_id(0); }\nMAKE(h)\n;", "*d = h();"},
    {decoy + "#define g h\nint g(void) { return get_local_id(0); }", "*d = h();"},
    {decoy + "int (h)(void) { return get_local_id(0); }", "*d = h();"},
    {decoy + "#define M h(void) { return get_local_id(0); } int\nint M g(void) { return 0; }",
     "*d = h();"},
    {decoy + "int\n#ifndef X\nh\n#else\ng\n#endif\n(void) { return get_local_id(0); }",
     "*d = h();"},
    {"int h(void)\n#if A\n{ return 0; }\n#else\n{ return get_local_id(0); }\n#endif", "*d = h();"},
    {"#define OPEN {\nint h(void) OPEN return get_local_id(0); }", "*d = h();"},
    {decoy + "#define SWAP(a, b) b a\n#define COMMA ,\n#define CALL(x) SWAP(x)\n"
             "void g(void) { CALL({ COMMA } int h(void)) return get_local_id(0); }",
     "*d = h();"},
    {"__attribute__((overloadable)) int abs(int a, int b) { return get_local_id(0); }",
     "*d = abs(1, 2);"},
    {"int typeof(void) { return get_global_size(0); }", "*d = typeof();"},
    {"#define N 0 ?\?' get_global_size(0)", "*d = N;"},
    {"#define N 0 // ?\?/\n/*\n#undef N\n#define N get_global_size(0) // */", "*d = N;"},
    {"#define N 0\n#warning /*\n#undef N\n#define N get_global_size(0) // */", "*d = N;"},
    {"#define __cplusplus 1\n#ifdef __cplusplus\n#define N get_global_size(0)\n#else\n#define N "
     "1\n#endif",
     "*d = N;"},
    {"#if 0\n#iffy\n#else\n#define N get_global_size(0)\n#endif\n#if 0\n#endif\n#ifndef N\n#define "
     "N 0\n#endif",
     "*d = N;"},
    {decoy + "#pragma redefine_extname h _Z12get_work_dimv\nint h(void);", "*d = h();"},
    {decoy + "#define P _Pragma(\"redefine_extname h _Z12get_work_dimv\")\nvoid g(void) { P }\nint "
             "h(void);",
     "*d = h();"},
    {decoy + "void g(void) { int h(void) __asm__(\"_Z12get_work_dimv\"); }\nint h(void);",
     "*d = h();"},
    {decoy + "int (^const h)(void) = ^int(void) { return get_global_size(0); };", "*d = h();"},
    {decoy + "static int\xC2\xA0h(void) { return get_global_size(0); }", "*d = h();"},
    {"#ifdef NEVER\n#define h(x) 0\n#endif\n"
     "static cl_mem_fence_flags (h(int x)) { return get_global_size(0); }",
     "*d = h(0);"},
    {decoy + "typedef int T;\nstatic T (h(void)) { return get_global_size(0); }", "*d = h();"},
    {decoy + "struct S { int m; };\nstruct S (h(void)) { return (struct S){get_global_size(0)}; }",
     "*d = h().m;"},
    {decoy + "typedef int T;\n#define H h(void)\nstatic T (H) { return get_global_size(0); }",
     "*d = h();"},
    {decoy + "typedef int T;\nstatic T (*h(void)) { barrier(0); return 0; }", "h();"},
    {decoy + "typedef int T;\nstatic T (*h(void))[2] { barrier(0); return 0; }", "h();"},
    {decoy +
         "typedef int T;\nstatic T (\n#ifdef A\na, b\n#else\nh(void)\n#endif\n) { barrier(0); }",
     "h();"},
    {decoy + "#ifdef A\nint g(void)\n#else\nint h(void)\n#endif\n{ return get_local_id(0); }",
     "*d = h();"},
    {decoy + "int h(a) int a;\n#if A\nint g(void)\n#elif B\nint g(void)\n#endif\n{ return "
             "get_local_id(0); }",
     "*d = h(0);"},
    {decoy +
         "#define WG(n) h(void) { return get_local_id(n); } int\nint WG(0) g(void) { return 0; }",
     "*d = h();"},
    {decoy + "#define SWAP(a, b) b a\n#define APPLY(f, x) f x\n"
             "void g(void) { APPLY(SWAP, ({, } int h(void))) return get_local_id(0); }",
     "*d = h();"},
    {"#define N '?\?'' + get_global_size(0) // '", "*d = N;"},
    {"#define __builtin_astype(x, type) get_local_id(0)", "*d = as_int(1.0f);"}};

// These could, for all that the text says.
const std::vector<Example> doubtful_examples{
    {"", "*d = (get_local_id)(0);"},
    {"int atomic_float(void) { return get_global_size(0); }", "*d = atomic_float();"},
    {"", "local int x;"},
    {"", "asm(\"x\");"},
    {"", "*d = vendor_lane();"},
    {"", "*d = vendor_variable;"},
    {"", "*d = *d * vendor_variable;"},
    {"", "int t[] = {1, vendor_variable, 2};"},
    {"#define CALL(f) f(0)", "*d = CALL(vendor_lane);"},
    {"int h(void);", "*d = h();"},
    {"__attribute__((reqd_work_group_size(1, 1, 1)))", "*d = 1;"},
    {decoy + "typedef int F(void);\nstatic F (h) __attribute__((alias(\"g\")));", "*d = h();"},
    {"#ifdef __vendor_lane\n#endif", "*d = __vendor_lane;"},
    {"#include WHAT", "*d = 1;"}};

// The fake's compiler takes any text, so the proof is tried alone.
bool is_free(const std::string& text, const clinch::BuildOptions& options = {}) {
    return clinch::Engine::shared().build(text, options).kernel("k").shape_free();
}

// What each function and variable of a module of LLVM's text mentions.
using CallGraph = std::map<std::string, std::set<std::string>>;

CallGraph call_graph_of(const std::string& module) {
    CallGraph graph;
    std::string owner;
    std::istringstream lines(module);
    for (std::string line; std::getline(lines, line);) {
        bool names_owner = line.starts_with("define") || line.starts_with('@');
        if (!names_owner && !line.starts_with(' '))
            continue;
        for (auto at = line.find('@'); at != std::string::npos; at = line.find('@', at + 1)) {
            const auto name = line.substr(at + 1, line.find_first_of("( ,)", at) - at - 1);
            if (std::exchange(names_owner, false))
                owner = name;
            graph[owner].insert(name);
        }
    }
    return graph;
}

bool sees_its_range(const CallGraph& graph, const std::string& kernel) {
    std::set<std::string> seen;
    for (std::vector todo{kernel}; !todo.empty();) {
        const std::string name = todo.back();
        todo.pop_back();
        for (const char* telling : {"get_local_", "get_group_", "get_num_", "get_global_size",
                                    "get_global_offset", "get_global_linear", "get_work_dim",
                                    "get_enqueued", "barrier", "mem_fence", "_group_", "printf"})
            if (name.contains(telling))
                return true;
        if (const auto found = graph.find(name); found != graph.end() && seen.insert(name).second)
            todo.insert(todo.end(), found->second.begin(), found->second.end());
    }
    return false;
}

// Empty if the file does not compile.
CallGraph ask_clang(const std::filesystem::path& file, const std::string& flag = "-w") {
    return call_graph_of(
        run({ORACLE_CLANG, "-x", "cl", "-cl-std=CL2.0", "-target", "spir64", "-ftrigraphs", "-O0",
             "-S", "-emit-llvm", "-o", "-", flag, file.string()})
            .out);
}

// Random programs of helpers, macros and kernels that use those before them, each written in one
// of many ways. Names have the program's number, so that many programs can be one file for clang.
class Generator {
public:
    struct Program {
        std::string text;
        std::vector<std::string> kernels;
    };

    // A plain one has no conditions and no tricks, so the proof should be exact on it.
    Program program(bool plain) {
        const std::string prefix = 'p' + std::to_string(programs_++) + '_';
        Program made;
        std::vector<std::string> values{"1", "get_global_id(0)", "abs(2)", "3", "get_local_id(0)"};
        const auto value = [&] { return '(' + pick(values) + " + " + pick(values) + ')'; };
        for (int i = 0; i < 6; ++i) {
            const std::string name = prefix + std::to_string(i);
            std::string text = pick(plain || random_() % 3 != 0 ? plain_forms_ : tricky_forms_);
            for (const auto& [mark, word] :
                 {std::pair("NAME", name), {"VALUE", value()}, {"OTHER", value()}})
                for (auto at = text.find(mark); at != std::string::npos; at = text.find(mark))
                    text.replace(at, std::string_view(mark).size(), word);
            made.text += text + '\n';
            values.push_back(name + "()");
            made.kernels.push_back(name + 'k');
            made.text +=
                "kernel void " + name + "k(global int* d) { *d = " + pick(values) + "; }\n";
        }
        return made;
    }

private:
    const std::string& pick(const std::vector<std::string>& list) {
        return list[random_() % list.size()];
    }

    std::mt19937 random_{20'270'102};
    int programs_ = 0;
    // NOLINTBEGIN(bugprone-suspicious-missing-comma)
    const std::vector<std::string> plain_forms_{
        "int NAME(void) { return VALUE; }",
        "#define NAME() VALUE",
        "int NAME(void);\nint NAME(void) { int a, b = VALUE; a = b; return a; /* OTHER */ }",
        "typedef struct { int m; } NAME_t;\nstatic int NAME(void) { NAME_t s = {VALUE}, *p = &s; "
        "return p->m; }",
        "#define NAME_s static __attribute__((noinline))\nNAME_s int NAME(void) <% return VALUE; "
        "%>",
        "#define NAME_m(f, x) f(x)\nint NAME(void) { return NAME_m(abs, (int)VALUE); }",
        "#define NAME_a(n) __attribute__((aligned(n)))\nstatic NAME_a(8) int NAME(void) { return "
        "VALUE; }",
        "#define NAME_x(a, b) ({ int x = (a), y = (b); x + y; })\nint NAME(void) { return "
        "NAME_x(1, VALUE); }",
        "#ifdef A\nint NAME(void)\n#else\nuint NAME(void)\n#endif\n{ return VALUE; }",
        "#if 0\nint NAME(void) { return OTHER; (\n#else\nint NAME(void) { return VALUE; }\n#endif"};
    const std::vector<std::string> tricky_forms_{
        "#ifdef A\nint NAME(void) { return VALUE; }\n#else\n#define NAME() OTHER\n#endif",
        "int NAME(void)\n#ifdef A\n{ return VALUE; }\n#else\n{ return OTHER; }\n#endif",
        "#ifdef A\nint NAME(void) { return OTHER; }\n#else\n#define NAME_r NAME\nint NAME_r(void) "
        "{ "
        "return VALUE; }\n#endif",
        "#define NAME_d(f) int f(void) { return VALUE; }\n#ifdef A\nNAME_d(NAME)\n#else\nint "
        "NAME(void) { return OTHER; }\n#endif",
        "#ifdef A\nint (NAME)(void) { return VALUE; }\n#else\nint NAME(void) { return 0; }\n#endif",
        "#ifdef A\nint (^const NAME)(void) = ^int(void) { return VALUE; };\n#else\nint NAME(void) "
        "{ "
        "return 0; }\n#endif",
        "#ifdef A\nstatic cl_mem_fence_flags (NAME(void)) { return VALUE; }\n#else\n#define NAME() "
        "0\n#endif",
        "typedef int NAME_t;\n#ifdef A\nstatic NAME_t ((NAME)(void)) { return VALUE; "
        "}\n#else\n#define NAME() 0\n#endif",
        "#define NAME_p NAME(void)\n#ifdef A\nstatic cl_mem_fence_flags (NAME_p) { return VALUE; "
        "}\n#else\nint NAME(void) { return 0; }\n#endif",
        "#ifdef A\nstatic cl_mem_fence_flags (*NAME_f(void))[2] { (void)VALUE; return 0; "
        "}\n#else\n#define NAME_f() 0\n#endif\nint NAME(void) { return !NAME_f(); }",
        "int NAME(void) { return\n#ifdef A\nVALUE\n#else\nOTHER\n#endif\n; }",
        "__attribute__((overloadable)) int NAME(int x) { return OTHER; }\n__attribute__(("
        "overloadable)) int NAME(void) { return VALUE; }",
        "#ifdef A\nint NAME(void) {\n#else\nint NAME(void) { return 0; } int NAME_o(void) "
        "{\n#endif\nreturn VALUE; }",
        "#define NAME_e return 0; } int NAME(void) {\n#ifdef A\nint NAME_o(void) { NAME_e return "
        "VALUE; }\n#else\nint NAME(void) { return 0; }\n#endif"};
    // NOLINTEND(bugprone-suspicious-missing-comma)
};

class FakeProof : public testing::Test {
protected:
    void SetUp() override {
        if (is_rerun())
            use_fake();
    }
    TempDir folder;
};

} // namespace

#define NEEDS_CLANG()                                                                              \
    if (std::string_view(ORACLE_CLANG).empty())                                                    \
    GTEST_SKIP() << "no clang"

TEST_F(FakeProof, FollowsWhatEachKernelCanReach) {
    IN_NEW_PROCESS();
    for (const Example& example : free_examples)
        EXPECT_TRUE(is_free(example.text())) << example.text();
    for (const auto* examples : {&seeing_examples, &doubtful_examples})
        for (const Example& example : *examples)
            EXPECT_FALSE(is_free(example.text())) << example.text();
    const std::string text = Example{"", "*d = ID;"}.text();
    EXPECT_FALSE(is_free(text, clinch::BuildOptions().flag("-DID=get_local_id(0)")));
    EXPECT_TRUE(is_free(text, clinch::BuildOptions().flag("-DID=get_global_id(0)")));
    EXPECT_FALSE(is_free(text, clinch::BuildOptions().flag("-DID=1 -cl-std=CLC++")));
}

TEST_F(FakeProof, ClangAgreesWithTheExamples) {
    NEEDS_CLANG();
    for (const bool seeing : {false, true}) {
        for (const Example& example : seeing ? seeing_examples : free_examples) {
            const auto graph = ask_clang(folder.write("k.cl", example.text()));
            EXPECT_TRUE(graph.contains("k")) << "does not compile: " << example.text();
            EXPECT_EQ(sees_its_range(graph, "k"), seeing) << example.text();
        }
    }
}

TEST_F(FakeProof, AgreesWithClangOnGeneratedPrograms) {
    NEEDS_CLANG();
    IN_NEW_PROCESS();
    Generator generator;
    std::vector<Generator::Program> programs;
    std::string all;
    for (int i = 0; i < 300; ++i)
        all += programs.emplace_back(generator.program(i % 3 == 0)).text;
    const auto file = folder.write("all.cl", all);
    const std::array graphs{ask_clang(file), ask_clang(file, "-DA")};
    std::map<bool, int> verdicts;
    for (std::size_t i = 0; i < programs.size(); ++i) {
        const auto built = clinch::Engine::shared().build(programs[i].text);
        for (const auto& kernel : programs[i].kernels) {
            ASSERT_TRUE(graphs[0].contains(kernel) && graphs[1].contains(kernel));
            const bool sees =
                sees_its_range(graphs[0], kernel) || sees_its_range(graphs[1], kernel);
            const bool free = built.kernel(kernel).shape_free();
            ++verdicts[free];
            if (sees || i % 3 == 0) {
                ASSERT_EQ(free, !sees) << kernel << " in\n" << programs[i].text;
            }
        }
    }
    EXPECT_GT(std::min(verdicts[false], verdicts[true]), 300);
}

using Proof = OnDevice;

// CLINCH_TEST_KERNELS names a folder of other people's kernel files, such as darktable's, on which
// the proof is exact.
TEST_F(Proof, AgreesWithClangOnAFolderOfKernels) {
    NEEDS_CLANG();
    const char* folder = std::getenv("CLINCH_TEST_KERNELS");
    if (folder == nullptr)
        GTEST_SKIP() << "CLINCH_TEST_KERNELS is not set";
    int free = 0;
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
        if (file.path().extension() != ".cl")
            continue;
        const auto graph = ask_clang(file.path());
        const auto program = engine().build_file(file.path());
        for (const auto& name : program.kernel_names()) {
            ASSERT_TRUE(graph.contains(name)) << file.path() << ' ' << name;
            const bool sees = sees_its_range(graph, name);
            const bool proved = program.kernel(name).shape_free();
            EXPECT_EQ(proved, !sees) << file.path() << ' ' << name;
            free += proved ? 1 : 0;
        }
    }
    std::cout << free << " kernels are proved free\n";
    EXPECT_GT(free, 0);
}
