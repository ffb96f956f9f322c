#include "support/support.hpp"
#include "test_kernels.hpp"

#ifdef HAVE_RAPIDCHECK
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations" // it has std::aligned_storage
#include <rapidcheck/gtest.h>
#pragma GCC diagnostic pop
#endif

using namespace testing_support;
using clinch::BuildOptions;

namespace {

class Sources : public OnDevice {
protected:
    int answer(const clinch::Program& program) const {
        const auto out = engine().buffer<int>(1);
        program.kernel("answer")(1, out);
        return out.download()[0];
    }
    static std::string writing(const std::string& value) {
        return "kernel void answer(global int* out) { *out = " + value + "; }";
    }

    TempDir folder;
};

} // namespace

TEST_F(Sources, IncludesWorkFromAnyFolderAndAreReadAfresh) {
    const std::string odd = "a \"b\" \xC3\xA9'$x";
    const auto main =
        folder.write(odd + "/main.cl",
                     "#if 0\n#include \"gone.h\"\nit's prose\n#endif\n/*\n#include \"no.h\" */\n"
                     "#include \"sub/a.h\"\n#  include \\\n <b.h>\n" +
                         writing("A + b"));
    folder.write(odd + "/sub/a.h",
                 "#ifndef A\n#define A 1\n#include \"../sub/a.h\"\n#include \"b.h\"\n#endif");
    folder.write("late one/b.h", "#pragma once\nconstant int b = 10;");
    const auto options = BuildOptions()
                             .include_dir(folder.path() / "early")
                             .flag("-I \"" + (folder.path() / "late one").string() + '"');
    EXPECT_EQ(answer(engine().build_file(main, options)), 11);
    std::string how;
    clinch::set_log_hook([&](const clinch::Activity& activity) { how = activity.note; });
    engine().build_file(main, options);
    clinch::set_log_hook({});
    EXPECT_TRUE(how == "reused" || how == "from the cache") << how;
    folder.write("late one/b.h", "#pragma once\nconstant int b = 20;");
    EXPECT_EQ(answer(engine().build_file(main, options)), 21);
    folder.write("early/b.h", "#pragma once\nconstant int b = 30;");
    EXPECT_EQ(answer(engine().build_file(main, options)), 31);
}

TEST_F(Sources, AnEditToAComputedIncludeTakesEffect) {
    const auto main = folder.write(
        "with blank/main.cl",
        "#define S(x) #x\n#define NAME(x) S(x.h)\n#include NAME(WHICH)\n" + writing("V"));
    const auto options = BuildOptions().flag("-DWHICH=v");
    for (const int value : {1, 2}) {
        folder.write("with blank/v.h", "#define V " + std::to_string(value));
        EXPECT_EQ(answer(engine().build_file(main, options)), value);
    }
    folder.write("with blank/v.h", "\nbroken x;");
    EXPECT_ERROR(BuildError, engine().build_file(main, options), "with blank/v.h:2:1: error");
}

TEST_F(Sources, LogsPointToTheUsersFilesAndLines) {
    folder.write("h.h", "// one\n\nconstant int in_header = missing1;\n");
    const auto main = folder.write("main.cl", "#ifdef NEVER\n#include \"h.h\"\n#else\nconstant int "
                                              "a = missing2;\n#endif\n#include \"h.h\"\n" +
                                                  writing("missing3"));
    try {
        engine().build_file(main, BuildOptions().define("X", 1).preamble("// a\n// b"));
        FAIL();
    } catch (const clinch::BuildError& error) {
        EXPECT_TRUE(mentions(error.log(),
                             {"h.h:3:26: error", "main.cl:4:18: error", "main.cl:7:46: error"}));
        EXPECT_TRUE(std::string_view(error.what()).ends_with(error.log()));
    }
    EXPECT_ERROR(BuildError, engine().build("\n#include \"gone.h\""), "<source>:2:", "cannot find",
                 "gone.h");
    EXPECT_ERROR(Error, engine().build_file(folder.path() / "gone.cl"), "cannot read", "gone.cl");
    EXPECT_ERROR(Error, engine().build_file(folder.path()), "cannot read");
    if (driver_is("rusticl"))
        GTEST_SKIP() << "rusticl keeps no warnings";
    EXPECT_TRUE(mentions(engine().build("#warning look here\n" + writing("1")).log(),
                         {"<source>:1:2: warning", "look here"}));
}

TEST_F(Sources, FilesAsUsersSaveThemGiveTheSameResult) {
    folder.write("v.h", "\xEF\xBB\xBF#define V \\\r\n 7 // caf\xE9");
    for (const std::string end : {"\r\n", "\r"})
        EXPECT_EQ(
            answer(engine().build_file(folder.write("main.cl", "\xEF\xBB\xBF#include \"v.h\"" +
                                                                   end + writing("V + __LINE__")),
                                       BuildOptions().define("N", 1))),
            9);
    EXPECT_ERROR(Error,
                 engine().build_file(folder.write("wide.h", std::string("\xFF\xFE/\0/\0", 6))),
                 "UTF-16");
    EXPECT_ERROR(BuildError, engine().build_file(folder.write("main.cl", "#include \"wide.h\"")),
                 "wide.h is UTF-16");
}

TEST_F(Sources, LimitsAreRefusedAndDiamondsDoNotExplode) {
    EXPECT_ERROR(ArgumentError, engine().build(std::string((64 << 20) + 1, ' ')), "64 MiB");
    EXPECT_ERROR(ArgumentError,
                 engine().build_file(folder.write("self.cl", "#include \"self.cl\"")),
                 "deeper than the limit of 200");
    for (int i = 0; i < 40; ++i) {
        const std::string next = "#include \"" + std::to_string(i + 1) + ".h\"\n";
        folder.write(std::to_string(i) + ".h",
                     std::string("#pragma once\n").append(next).append(next));
    }
    folder.write("40.h", "#define V 5\n");
    const auto flat =
        engine().build_file(folder.write("main.cl", "#include \"0.h\"\n" + writing("V")));
    EXPECT_EQ(answer(flat), 5);
    EXPECT_TRUE(flat.kernel("answer").shape_free()) << "so its whole text is known";
    EXPECT_EQ(answer(engine().build_file(
                  folder.write("main.cl", "#if 1\n#include \"0.h\"\n#endif\n" + writing("V")))),
              5);
}

TEST_F(Sources, EmbeddedFilesBringTheirHeaders) {
    EXPECT_EQ(answer(engine().build(test_kernels.source("embedded.cl"))), 42);
    EXPECT_EQ(answer(engine().build(test_kernels.source("computed.cl"))), 43);
    EXPECT_ERROR(ArgumentError, test_kernels.source("other.cl"), "common/offset.h");
}

TEST_F(Sources, AGuardThatTheCompilerDefinesHidesNoLaterInclude) {
    folder.write("v.h", "#pragma once\n#define V 7");
    folder.write(
        "shim.h",
        "#ifndef __OPENCL_VERSION__\n#define __OPENCL_VERSION__\n#include \"v.h\"\n#endif");
    EXPECT_EQ(answer(engine().build_file(folder.write(
                  "main.cl", "#include \"shim.h\"\n#include \"v.h\"\n" + writing("V")))),
              7);
}

TEST_F(Sources, HeadersOfOneNameStayApart) {
    using File = clinch::Embedded::File;
    const std::array first{File{"a.cl", "#include \"common.h\""}, File{"common.h", "#define A 1"}};
    const std::string main = "#include \"common.h\"\n" + writing("A + B");
    const std::array second{File{"b.cl", main}, File{"common.h", "#define B 20"}};
    EXPECT_EQ(answer(engine().build({clinch::Embedded{first, {}}.source("a.cl"),
                                     clinch::Embedded{second, {}}.source("b.cl")})),
              21);
}

TEST_F(Sources, ChecksHoldForTheHeadersOfTheBuild) {
    folder.write("t.h", "typedef int number;");
    const auto program = engine().build_file(folder.write(
        "main.cl",
        "#define H \"t.h\"\n#include H\nkernel void answer(global number* n) { *n = 3; }"));
    folder.write("t.h", "typedef float number;");
    EXPECT_EQ(answer(program), 3);
}

TEST_F(Sources, SeveralAreJoinedOrLinked) {
    const clinch::Source helper("int twice(int answer) { return 2 * answer; }", "helper.cl");
    const clinch::Source main("typedef int number; int twice(int); kernel void answer(global "
                              "number* out) { *out = twice(SEED); }",
                              "main.cl");
    EXPECT_EQ(answer(engine().build({helper, main}, BuildOptions().preamble("#define SEED 4"))), 8);
    if (driver_is("rusticl"))
        GTEST_SKIP()
            << "rusticl gives these parts different versions of SPIR-V, and cannot link them";
    const auto linked = engine().link(
        {engine().compile(helper), engine().compile(main, BuildOptions().define("SEED", 5))});
    EXPECT_EQ(answer(linked), 10);
    EXPECT_ERROR(ArgumentError, linked.kernel("answer")(1, engine().buffer<float>(1)),
                 "expected Buffer<int>");
}

TEST_F(Sources, ASavedBinaryKeepsItsChecksAndADamagedOneIsRefused) {
    auto binary =
        engine()
            .build("typedef int number; kernel void answer(global number* out) { *out = 6; }")
            .binary();
    const auto loaded = clinch::Program::from_binary(engine().queue(), binary);
    EXPECT_EQ(answer(loaded), 6);
    EXPECT_ERROR(ArgumentError, loaded.kernel("answer")(1, engine().buffer<float>(1)),
                 "global number* out");
    binary.pop_back();
    EXPECT_ERROR(ArgumentError, clinch::Program::from_binary(engine().queue(), binary), "damaged");
}

TEST_F(Sources, SpirvRunsWhereTheDeviceTakesIt) {
    // kernel void answer(global uint* out) { *out = 42; }
    // clang-format off
    const std::vector<std::uint32_t> words{
        0x07230203, 0x10000, 0, 9, 0,                 // header
        0x20011, 4, 0x20011, 6,                       // capabilities: addresses, kernel
        0x3000E, 2, 2,                                // 64-bit OpenCL memory model
        0x5000F, 6, 1, 0x77736E61, 0x7265,            // entry point "answer"
        0x20013, 2, 0x40015, 3, 32, 0,                // void, uint
        0x40020, 4, 5, 3, 0x40021, 5, 2, 4,           // global uint*, the function's type
        0x4002B, 3, 6, 42,                            // the constant
        0x50036, 2, 1, 0, 5, 0x30037, 4, 7,           // the function and its parameter
        0x200F8, 8, 0x3003E, 7, 6, 0x100FD, 0x10038}; // store, return
    // clang-format on
    const auto module = std::as_bytes(std::span(words));
    if (!mentions(engine().device().try_info<CL_DEVICE_IL_VERSION>().value_or(""), {"SPIR-V"}) ||
        engine().device().version() < clinch::Version{2, 1}) {
        EXPECT_ERROR(Error, clinch::Program::from_spirv(engine().queue(), module), "no SPIR-V",
                     engine().device().name());
        return;
    }
    const auto out = engine().buffer<unsigned>(1);
    clinch::Program::from_spirv(engine().queue(), module).kernel("answer")(1, out);
    EXPECT_EQ(out.download()[0], 42);
    EXPECT_ERROR(ArgumentError, clinch::Program::from_spirv(engine().queue(), module.first(100)),
                 "not a whole SPIR-V");
}

TEST_F(Sources, TwoBuildsShareNoState) {
    const auto device = engine().device();
    if (!device.has_feature("__opencl_c_program_scope_global_variables"))
        GTEST_SKIP() << "no program-scope variables";
    const auto build = [&] {
        return engine().build("global int count = 0;" + writing("++count"),
                              BuildOptions().flag("-cl-std=CL3.0"));
    };
    const auto first = build();
    EXPECT_EQ(answer(first), 1);
    EXPECT_EQ(answer(first), 2);
    EXPECT_EQ(answer(build()), 1);
}

#ifdef HAVE_RAPIDCHECK
// Whatever stands in front of it, a mistake is reported on its own line.
RC_GTEST_FIXTURE_PROP(Sources, LineNumbersSurviveAnyMixOfDirectives, ()) {
    folder.write("once.h", "#pragma once\n\n\n");
    folder.write("plain.h", "#if 0\n#include \"once.h\"\n#endif\n// \\");
    const auto blocks = *rc::gen::container<std::vector<std::string>>(rc::gen::element<std::string>(
        "#include \"once.h\"\n", "#include \"plain.h\" /* a\nb */\n", "\n", "#define M \\\n 1\n",
        "#if 0\n#include \"once.h\"\n#elif 1\n#include \"plain.h\"\n#else\n#endif\n",
        "#if 0\n#if 1\n#include \"gone.h\"\n#endif\n#endif\n"));
    std::string text;
    for (const auto& block : blocks)
        text += block;
    const auto line = std::to_string(std::ranges::count(text, '\n') + 1);
    text += "#if __LINE__ != " + line + "\n#error moved\n#endif\n";
    RC_ASSERT(
        engine().build_file(folder.write("main.cl", text + writing("1"))).kernel_names().size() ==
        1U);
}
#endif
