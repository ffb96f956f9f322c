// `clinch info --json` against `clinfo --raw`, on whatever drivers are there.
#include "tool.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>
#include <sstream>

namespace {

using namespace testing_support;
using Words = std::multiset<std::string>;
using RawDevice = std::map<std::string, std::string>;

// Order, separators, the base of numbers and the names of one value are a matter of spelling.
Words words_of(const std::string& key, std::string text) {
    static const std::map<std::string, std::string> synonyms{
        {"CL_DEVICE_PARTITION_BY_NAMES_INTEL", "CL_DEVICE_PARTITION_BY_NAMES_EXT"},
        {"CL_COMMAND_BUFFER_CAPABILITY_MULTIPLE_QUEUE_KHR", "16"}};
    std::ranges::replace_if(text, [](char c) { return c == '|' || c == ',' || c == ':'; }, ' ');
    Words words;
    std::istringstream in(text);
    for (std::string word; in >> word;) {
        if (word.starts_with("0x"))
            word = std::to_string(std::stoull(word, nullptr, 16));
        words.insert(synonyms.contains(word) ? synonyms.at(word) : word);
    }
    if (key == "CL_DEVICE_PARTITION_PROPERTIES")
        words.erase("CL_NONE");
    if (key == "CL_DEVICE_PCI_BUS_INFO_KHR")
        words.erase("PCI-E");
    // clinfo shows this bit for single precision only, whatever the driver says.
    if (key != "CL_DEVICE_SINGLE_FP_CONFIG")
        words.erase("CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT");
    return words;
}

std::string in_clinfo_spelling(const nlohmann::json& value) {
    if (value.is_boolean())
        return value.get<bool>() ? "CL_TRUE" : "CL_FALSE";
    if (value.is_object()) {
        const auto version = clinch::Version::parse(value.at("version").get<std::string>());
        return fmt::format("{}:{}", value.at("name").get<std::string>(),
                           version.major << 22U | version.minor << 12U | version.patch);
    }
    if (!value.is_array())
        return value.is_string() ? value.get<std::string>() : value.dump();
    std::string text;
    for (const auto& element : value)
        text += in_clinfo_spelling(element) + ' ';
    return text;
}

// Lines look like "[POCL/0]    CL_DEVICE_NAME    pthread".
std::vector<RawDevice> devices_of_clinfo(const std::string& output) {
    std::vector<RawDevice> devices;
    std::istringstream lines(output);
    for (std::string line; std::getline(lines, line);) {
        std::string tag;
        std::string key;
        std::string value;
        std::istringstream in(line);
        std::getline(in >> tag >> key >> std::ws, value);
        if (key == "CL_DEVICE_NAME")
            devices.emplace_back();
        // In angle brackets, clinfo reports that the driver gave no answer.
        if (!devices.empty() && (key.starts_with("CL_DEVICE_") || key.starts_with("CL_DRIVER_")) &&
            !value.starts_with('<'))
            devices.back()[key] = value;
    }
    return devices;
}

TEST(ToolInfo, HasEveryKeyAndValueOfClinfo) {
    if (cross_built || !has_program("clinfo"))
        GTEST_SKIP() << "no clinfo that sees the same drivers";
    // Otherwise PoCL derives its limits from the memory that the machine has at that moment.
    const Environment steady{{"POCL_MEMORY_LIMIT", "1"}, {"CLINCH_DRIVER", ""}};
    const auto theirs = devices_of_clinfo(run({"clinfo", "--raw"}, steady).out);
    if (theirs.empty())
        GTEST_SKIP() << "clinfo finds no device";
    const auto report = nlohmann::json::parse(run_tool({"info", "--json"}, steady).out);
    std::vector<nlohmann::json> ours;
    for (const auto& platform : report.at("platforms"))
        for (const auto& device : platform.at("devices"))
            ours.push_back(device.at("properties"));

    // Clinch lists the drivers that the loader does not know last.
    ASSERT_GE(ours.size(), theirs.size());
    for (std::size_t i = 0; i < theirs.size(); ++i) {
        EXPECT_GT(theirs[i].size(), 50U);
        for (const auto& [key, value] : theirs[i]) {
            SCOPED_TRACE(key + " of " + theirs[i].at("CL_DEVICE_NAME"));
            if (key == "CL_DEVICE_GLOBAL_FREE_MEMORY_AMD")
                continue; // changes from one moment to the next
            if (key == "CL_DEVICE_LUID_KHR" && ours[i].at("CL_DEVICE_LUID_VALID_KHR") == false)
                continue; // undefined, and NVIDIA gives whatever its memory held
            const auto ours_there = ours[i].value(key, nlohmann::json("missing"));
            EXPECT_EQ(words_of(key, in_clinfo_spelling(ours_there)), words_of(key, value));
        }
    }
}

} // namespace
