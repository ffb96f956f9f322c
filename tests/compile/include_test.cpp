// Includes mean the same as to a plain build, whether Clinch or the driver follows them.
#include "support/support.hpp"

using namespace testing_support;
using clinch::BuildOptions;

namespace {

class Includes : public OnDevice {
protected:
    void TearDown() override { std::filesystem::current_path(started_in_); }

    static constexpr const char* writes_v = "\nkernel void answer(global int* out) { *out = V; }";
    static constexpr const char* for_driver = "#if __has_include(\"nonesuch.h\")\n#endif\n";

    int answer(const clinch::Program& program) const {
        const auto out = engine().buffer<int>(1);
        program.kernel("answer")(1, out);
        return out.download()[0];
    }

    clinch::Program build_main(const std::string& head, const BuildOptions& options = {}) const {
        return engine().build_file(folder.write("top/main.cl", head + writes_v), options);
    }

    // Only a build whose whole text is known is the same program twice.
    bool is_reused(const std::string& head) const {
        return build_main(head).native() == build_main(head).native();
    }

    TempDir folder;

private:
    std::filesystem::path started_in_ = std::filesystem::current_path();
};

} // namespace

TEST_F(Includes, OneOrderHoldsWhoeverFollowsThem) {
    const std::vector<std::string> places{"sub", "first one", "second", "top", "working"};
    folder.write("top/other/forward.h", "#include \"v.h\"");
    const auto options = BuildOptions()
                             .include_dir(folder.path() / "first one")
                             .include_dir(folder.path() / "second");
    std::filesystem::create_directory(folder.path() / "working");
    std::filesystem::current_path(folder.path() / "working");
    // Each new file comes earlier in the order than those before it.
    for (int place = 4; place > 0; --place) {
        folder.write(places.at(static_cast<std::size_t>(place)) + "/v.h",
                     "#define V " + std::to_string(place));
        for (const std::string head : {"", for_driver}) {
            SCOPED_TRACE(head + std::to_string(place));
            EXPECT_EQ(answer(build_main(head + "#include <v.h>", options)), place);
            EXPECT_EQ(answer(build_main(head + "#include \"other/forward.h\"", options)), place);
            EXPECT_EQ(answer(build_main(head + "#include \"v.h\"", options)), std::max(place, 3));
            EXPECT_EQ(answer(engine().build(head + "#include \"v.h\"" + writes_v, options)),
                      place == 3 ? 4 : place);
        }
    }
    const auto working_second = BuildOptions()
                                    .include_dir(folder.path() / "none")
                                    .include_dir(".")
                                    .include_dir(folder.path() / "second");
    EXPECT_EQ(answer(build_main("#define H <v.h>\n#include H", working_second)), 4);
}

TEST_F(Includes, EachSourceLooksBesideItselfAndThenBesideTheOthers) {
    folder.write("a/sub/h.h", "1");
    folder.write("b/sub/h.h", "2");
    folder.write("working/sub/h.h", "3");
    folder.write("a/only.h", "4");
    folder.write("working/only.h", "5");
    std::filesystem::current_path(folder.path() / "working");
    const auto with = [](const std::string& name, const std::string& line) {
        return "enum { " + name + " =\n" + line + "\n};\n";
    };
    for (const std::string include : {"#include <sub/h.h>", "#define H <sub/h.h>\n#include H"}) {
        const std::vector sources{
            clinch::Source::file(folder.write("a/x.cl", with("X", include))),
            clinch::Source::file(
                folder.write("b/y.cl", with("Y", include) + with("O", "#include <only.h>"))),
            clinch::Source(with("Z", include) + "#define V X * 1000 + Y * 100 + Z * 10 + O" +
                           writes_v)};
        EXPECT_EQ(answer(engine().build(sources)), 1234) << include;
    }
}

TEST_F(Includes, APathMayStartInTheWorkingFolder) {
    folder.write("top/lib/v.h", "#define V 8");
    std::filesystem::current_path(folder.path());
    EXPECT_EQ(answer(build_main("#include \"top/lib/v.h\"")), 8);
    folder.write("top/lib/v.h", "#define V 9");
    EXPECT_EQ(answer(build_main("#include \"top/lib/v.h\"")), 9);
}

TEST_F(Includes, DiamondsStaySmallBehindAnyGuard) {
    const std::vector<std::array<std::string, 2>> guards{
        {"#ifndef G\n#define G\n", "#endif"},
        {"// a licence\n#if !defined(G)\n#define G 1\n", "#endif // G\n"},
        {"#if !(defined G)\n", "#define G\n#endif"},
        {"#pragma once\n#ifndef G\n#define G\n", "#endif"},
        {"#if !G\n#define G 1\n", "#endif"},
        {"#pragma clang diagnostic ignored \"-Wundef\"\n#ifndef G\n#define G\n", "#endif"},
        {"#include \"base.h\"\n#ifndef G\n#define G\n", "#endif"},
        {"#pragma once\n", ""}};
    folder.write("top/base.h", "#pragma once\nenum { base };");
    constexpr int levels = 40;
    const auto header = [](char side, int level) { return side + std::to_string(level); };
    for (std::size_t style = 0; style < guards.size(); ++style) {
        for (int level = 0; level <= levels; ++level) {
            for (const char side : {'l', 'r'}) {
                std::string text = guards[style][0];
                for (const char next : level < levels ? std::string("lr") : "")
                    text += "#include \"" + header(next, level + 1) + ".h\"\n";
                text += "enum { " + header(side, level) + " = 5 };\n" + guards[style][1];
                for (auto at = text.find('G'); at != std::string::npos; at = text.find('G'))
                    text.replace(at, 1, "__" + header(side, level));
                folder.write("top/" + header(side, level) + ".h", text);
            }
        }
        const std::string head =
            "#if 1\n#include \"l0.h\"\n#endif\n#include \"r0.h\"\n#define V r40";
        EXPECT_EQ(answer(build_main(head)), 5) << style;
        EXPECT_TRUE(is_reused(head)) << style;
        EXPECT_TRUE(build_main(head).kernel("answer").shape_free()) << style;
    }
}

TEST_F(Includes, AGuardHidesNothingThatTheCompilerWouldSee) {
    folder.write("top/v.h", "#ifndef V_H\n#define V_H\n#undef V\n#define V NEXT\n#endif");
    folder.write("top/outer.h", "#ifndef OUTER\n#define OUTER\n#include \"v.h\"\n#endif");
    const std::string again = "#define NEXT 6\n#include \"v.h\"";
    for (const std::string before :
         {"#if 0\n#include \"v.h\"\n#endif\n", "#include \"v.h\"\n#undef V_H\n#undef V\n",
          "#define OUTER\n#include \"outer.h\"\n",
          "#if 1\n#define OUTER\n#endif\n#include \"outer.h\"\n",
          "#if 0\n#include \"outer.h\"\n#else\n#endif\n"})
        EXPECT_EQ(answer(build_main(before + again)), 6) << before;
}

TEST_F(Includes, WhatOnlyLooksLikeAGuardHidesNothing) {
    const std::string twice = "enum { V = 0\n#include \"h.h\"\n#include \"h.h\"\n};";
    for (const auto& [header, sum] : {std::pair("+ 1\n#ifndef G\n#define G\n+ 10\n#endif", 12),
                                      {"#if !G\n#define G 0\n+ 1\n#endif", 2},
                                      {"+ 1\n#ifndef G\n#define G\n#else\n+ 10\n#endif", 12}}) {
        folder.write("top/h.h", header);
        EXPECT_EQ(answer(build_main(twice)), sum) << header;
    }
    folder.write("top/h.h", "#if !FAST\n+ 1\n#endif");
    EXPECT_TRUE(is_reused("#define FAST 0\n" + twice));

    folder.write("top/v.h", "#ifndef G\n#define G\n#define V 4\n#endif");
    EXPECT_EQ(answer(build_main(R"x(_Pragma("push_macro(\"G\")")
        #include "v.h"
        #include "v.h"
        #undef V
        _Pragma("pop_macro(\"G\")")
        #include "v.h")x")),
              4);
}

TEST_F(Includes, AHeaderKnowsThatItIsIncluded) {
    folder.write("top/v.h", "enum { V = __INCLUDE_LEVEL__ > 0 };");
    EXPECT_EQ(answer(build_main("#include \"v.h\"")), 1);
}

#ifndef _WIN32
TEST_F(Includes, OnceGoesByTheFileWhateverLinkLeadsToIt) {
    const auto file = folder.write("top/a.h", "#pragma once\nenum { V = 3 };");
    std::filesystem::create_hard_link(file, folder.path() / "top/hard.h");
    std::filesystem::create_symlink(file, folder.path() / "top/soft.h");
    EXPECT_EQ(answer(build_main("#include \"a.h\"\n#include \"hard.h\"\n#include \"soft.h\"")), 3);
    folder.write("top/copy.h", read_file(file));
    EXPECT_ERROR(BuildError, build_main("#include \"a.h\"\n#include \"copy.h\""), "copy.h:2");
}
#endif

TEST_F(Includes, TheCompilersOwnHeadersAreFound) {
    const std::string head = "#include <opencl-c-base.h>\n#define V 2";
    const std::string text = head + writes_v;
    const char* lines = text.c_str();
    const auto& cl = clinch::api();
    cl_program plain =
        cl.clCreateProgramWithSource(engine().context().native(), 1, &lines, nullptr, nullptr);
    const cl_int code = cl.clBuildProgram(plain, 0, nullptr, "", nullptr, nullptr);
    cl.clReleaseProgram(plain);
    EXPECT_TRUE(is_reused("#ifdef HOST\n#include <stdint.h>\n#endif\n#define V 2"));
    if (code != CL_SUCCESS) {
        EXPECT_ERROR(BuildError, build_main(head), "main.cl:1", "opencl-c-base.h");
        return;
    }
    EXPECT_EQ(answer(build_main(head)), 2);
    EXPECT_EQ(answer(engine().link({engine().compile(clinch::Source(text))})), 2);
    EXPECT_ERROR(BuildError, build_main(head + " + nonesuch"), "nonesuch");
}

TEST_F(Includes, AUsersLineNumbersGoOnAfterThem) {
    folder.write("top/h.h", "\n\n#line 7\n");
    const std::string then = "#include \"h.h\"\nenum { V = __LINE__ };";
    EXPECT_EQ(answer(build_main("#line 100\n" + then)), 101);
    EXPECT_EQ(answer(build_main("#line 200 \"made.py\"\n#if 0\n#include \"h.h\"\n#endif\n" + then)),
              204);
    EXPECT_EQ(answer(build_main("#define N 300\n#line N\n" + then)), 301);
    EXPECT_EQ(answer(build_main("#if 0\n#line 400\n#endif\n" + then)), 5);
    EXPECT_TRUE(is_reused("#line 100\n" + then));
    EXPECT_ERROR(BuildError, build_main("#line 50 \"made.py\"\n#include \"h.h\"\nbroken x;"),
                 "made.py:51:1: error");
}

TEST_F(Includes, LogsNameTheUsersFilesWhenTheDriverFollows) {
    EXPECT_ERROR(BuildError, build_main(for_driver + std::string("broken x;")),
                 (folder.path() / "top/main.cl:3:1: error").string());
    EXPECT_ERROR(BuildError, engine().build(for_driver + std::string("broken x;")),
                 "<source>:3:1: error");
}
