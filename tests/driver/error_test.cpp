#include "support/support.hpp"

#include <regex>
#include <set>

using namespace testing_support;

TEST(Errors, EveryCodeOfTheHeadersHasANameAndAnExplanation) {
    const std::regex define(R"(#define\s+(CL_\w+)\s+(-\d+)\s*)");
    int seen = 0;
    for (const char* header :
         {"cl.h", "cl_ext.h", "cl_gl.h", "cl_egl.h", "cl_d3d10.h", "cl_d3d11.h"}) {
        std::istringstream text(read_file(std::filesystem::path(OPENCL_HEADERS) / "CL" / header));
        std::smatch match;
        for (std::string line; std::getline(text, line);) {
            if (!line.contains(" -") || !std::regex_match(line, match, define))
                continue;
            const int code = std::stoi(match[2]);
            const std::string name = match[1];
            if ((name.starts_with("CL_BUILD_") && code > -4) || name.ends_with("_INTEL"))
                continue; // a status, not an error
            if (code <= -1000 && !name.ends_with("_KHR"))
                continue;
            EXPECT_EQ(clinch::error_name(code), name);
            ++seen;
        }
    }
    EXPECT_GT(seen, 70);
    std::set<cl_int> codes;
    for (const auto& row : clinch::error_codes()) {
        EXPECT_TRUE(codes.insert(row.code).second) << row.name;
        EXPECT_FALSE(row.meaning.empty() || row.causes.empty()) << row.name;
    }
    EXPECT_TRUE(codes.contains(-9999));
    EXPECT_TRUE(mentions(clinch::error_name(-4242), {"-4242"}));
}

TEST(Errors, CheckNamesTheCodeTheAttemptAndTheCallersLine) {
    clinch::check(CL_SUCCESS, "nothing");
    try {
        clinch::check(-54, "a launch");
        FAIL();
    } catch (const clinch::Error& error) {
        EXPECT_EQ(error.where().line(), __LINE__ - 3);
        EXPECT_EQ(error.code(), CL_INVALID_WORK_GROUP_SIZE);
        EXPECT_TRUE(
            mentions(error.what(), {"error_test.cpp:", "a launch", "CL_INVALID_WORK_GROUP_SIZE"}));
    }
}
