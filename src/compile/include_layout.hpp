#pragma once

#include "compile/unit.hpp"
#include "device/state.hpp"

#include <functional>

namespace clinch::inline v1::detail {

// A unit as a driver gets it. If the driver follows the includes, this arranges for it to search
// in Clinch's own order, with files in a private folder that lasts as long as this object.
//
// A compiler first looks beside the including file, and takes text from memory to lie in the
// working folder. So the text goes into a file with nothing beside it, which includes each source
// from its own place. Drivers cannot take blanks and quotes in flags, so folders that have them are
// reached through links. Throws `filesystem_error`.
class IncludeLayout {
public:
    IncludeLayout(const Unit& unit, const Habits& habits);
    IncludeLayout(const IncludeLayout&) = delete;
    IncludeLayout& operator=(const IncludeLayout&) = delete;
    ~IncludeLayout() = default;

    // Calls the driver's compiler, and returns its code.
    cl_int run(const std::function<cl_int()>& build) const;
    // A build log with the user's names in the place of those made up here.
    std::string with_real_names(std::string log) const;

    std::string text, flags;

private:
    struct Scratch {
        std::filesystem::path path;
        ~Scratch();
    };

    const std::filesystem::path& scratch();
    std::filesystem::path located(const std::filesystem::path& path);
    std::string plain_name(const std::filesystem::path& folder);
    std::vector<std::filesystem::path> search_order(const DriverIncludes& includes);
    bool write_forwarders(const std::vector<std::filesystem::path>& homes);
    void add_folders(const std::vector<std::filesystem::path>& folders, const Habits& habits);

    Scratch scratch_;
    std::string top_text_;
    bool builds_elsewhere_ = false;
    std::vector<std::pair<std::string, std::string>> aliases_; // made-up names, and the real ones
};

} // namespace clinch::inline v1::detail
