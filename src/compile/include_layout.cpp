#include "compile/include_layout.hpp"

#include "compile/finder.hpp"
#include "compile/log.hpp"
#include "driver/fail.hpp"

#include <algorithm>
#include <fstream>
#include <future>
#include <set>

#ifdef _WIN32
#include <windows.h>
#elif defined(__linux__)
#include <sched.h>
#endif

namespace clinch::inline v1::detail {
namespace {

namespace fs = std::filesystem;

constexpr const char* top_file = "top/clinch-top.cl";
constexpr const char* forwarders_folder = "forwarders";

bool plain(std::string_view path) {
    return std::ranges::all_of(path, [](char c) {
        return (c >= '-' && c <= ':') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z') ||
               c == '_' || c == '~' || c == '+';
    });
}

fs::path make_private_folder() {
    std::error_code ignored;
#ifdef _WIN32
    const fs::path parent = fs::temp_directory_path(ignored);
#else
    const std::string wanted = trusted_environment("TMPDIR");
    const fs::path parent = plain(wanted) && fs::is_directory(wanted, ignored) ? wanted : "/tmp";
#endif
    fs::path folder = fs::absolute(parent) / ("clinch-" + unique_name());
    fs::create_directory(folder);
    fs::permissions(folder, fs::perms::owner_all);
    return folder;
}

void write_file(const fs::path& path, std::string_view text) {
    fs::create_directories(path.parent_path());
    if (!(std::ofstream(path, std::ios::binary) << text << std::flush))
        throw fs::filesystem_error("cannot write", path, {errno, std::generic_category()});
}

// Adds the names below `within` that lead to a file from either folder, but not to the same.
void add_clashes(std::set<fs::path>& names, const fs::path& one, const fs::path& other,
                 const fs::path& within = {}) {
    constexpr int deepest = 8; // links may form a circle
    std::error_code ignored;
    if (std::distance(within.begin(), within.end()) > deepest ||
        fs::equivalent(one / within, other / within, ignored))
        return;
    for (const auto& entry : fs::directory_iterator(one / within, ignored)) {
        const fs::path name = within / entry.path().filename();
        if (entry.is_directory(ignored) && fs::is_directory(other / name, ignored))
            add_clashes(names, one, other, name);
        else if (entry.is_regular_file(ignored) && fs::is_regular_file(other / name, ignored))
            names.insert(name);
    }
}

} // namespace

IncludeLayout::Scratch::~Scratch() {
    std::error_code ignored;
    if (!path.empty())
        fs::remove_all(path, ignored);
}

IncludeLayout::IncludeLayout(const Unit& unit, const Habits& habits) : text(unit.text) {
    if (!unit.driver_includes)
        return;
    for (const auto& file : unit.driver_includes->embedded)
        if (const fs::path name = from_utf8(file.name); std::ranges::count(name, "..") == 0)
            write_file(located(name.relative_path()), file.text);
    const auto folders = search_order(*unit.driver_includes);
    add_folders(folders, habits);
    if (folders == std::vector{working_folder()})
        return; // there is only the working folder, and so no order

    top_text_ = unit.text;
    for (const Source& source : unit.driver_includes->files) {
        const fs::path file = located(source.path());
        const std::string name = utf8(file.filename());
        const std::string folder = plain_name(file.parent_path());
        if (name.find_first_of("\"\\\n?") != std::string::npos || !plain(folder) ||
            !fs::exists(file))
            continue;
        replace_all(top_text_, marked_text(source),
                    fmt::format("#include \"{}/{}\"\n", folder, name));
        aliases_.insert(aliases_.begin(), {fmt::format("{}/{}", folder, name), source.name()});
    }
    write_file(scratch() / top_file, top_text_);
    text = fmt::format("#include \"{}\"\n", utf8(scratch_.path / top_file));
    aliases_.emplace_back(utf8(located("")), "");
}

const fs::path& IncludeLayout::scratch() {
    if (scratch_.path.empty())
        scratch_.path = make_private_folder();
    return scratch_.path;
}

fs::path IncludeLayout::located(const fs::path& path) {
    return path.is_absolute() ? path : scratch() / "embedded" / path;
}

std::string IncludeLayout::plain_name(const fs::path& folder) {
    if (plain(utf8(folder)))
        return utf8(folder);
#ifdef _WIN32
    // Links need a privilege there, and short names do not.
    std::array<wchar_t, 1024> name{};
    std::string link =
        GetShortPathNameW(folder.c_str(), name.data(), name.size()) != 0 ? utf8(name.data()) : "";
    if (link.empty() || !plain(link))
        return '"' + utf8(folder) + '"';
#else
    std::string link = utf8(scratch() / fmt::format("folder{}_", aliases_.size()));
    fs::create_directory_symlink(folder, link);
#endif
    aliases_.emplace_back(link, utf8(folder));
    return link;
}

std::vector<fs::path> IncludeLayout::search_order(const DriverIncludes& includes) {
    std::vector<fs::path> folders = includes.folders;
    if (write_forwarders(includes.homes))
        folders.push_back(scratch() / forwarders_folder);
    for (const fs::path& home : includes.homes)
        if (std::ranges::count(folders, home) == 0)
            folders.push_back(home);
    if (const fs::path working = working_folder();
        !working.empty() && std::ranges::count(folders, working) == 0)
        folders.push_back(working);
    return folders;
}

// A compiler has one list of folders, but each source looks in its own before those of the others.
// So a name that several of these have gets a header ahead of them all, which goes on to the right
// one. Returns whether there is any.
bool IncludeLayout::write_forwarders(const std::vector<fs::path>& homes) {
    std::map<fs::path, std::string> branches;
    for (std::size_t source = 1; source < homes.size(); ++source) {
        const fs::path home = located(homes[source]);
        std::set<fs::path> hidden;
        for (const fs::path& earlier : std::set(homes.data(), &homes[source]))
            add_clashes(hidden, home, located(earlier));
        const std::string folder = hidden.empty() ? "" : plain_name(home);
        for (const fs::path& name : hidden)
            branches[name] += fmt::format("#elif {} == {}\n#include \"{}/{}\"\n",
                                          source_number_macro, source, folder, utf8(name));
    }
    for (const auto& [name, lines] : branches)
        write_file(scratch() / forwarders_folder / name,
                   fmt::format("#if 0\n{}#else\n#include_next <{}>\n#endif\n", lines, utf8(name)));
    return !branches.empty();
}

// Some drivers put `-I.` in front of the flags. Clang drops that again if the working folder is
// also given as a system folder, and those come after all others, in their own order. No driver
// lets -isystem through, unless it hides behind a tab. The others have to build somewhere else.
void IncludeLayout::add_folders(const std::vector<fs::path>& folders, const Habits& habits) {
    const auto is_working = [&](const fs::path& folder) {
        std::error_code ignored;
        return fs::equivalent(located(folder), ".", ignored);
    };
    const bool jumps_queue =
        habits.searches_working_folder_first && !folders.empty() && !is_working(folders[0]);
    builds_elsewhere_ = jumps_queue && !habits.passes_flags_behind_tabs;
    bool as_system = false;
    for (const fs::path& folder : folders) {
        as_system = as_system || (jumps_queue && !builds_elsewhere_ && is_working(folder));
        flags += as_system ? " -DCLINCH_SEARCH_ORDER\t-isystem\t" : " -I ";
        flags += plain_name(located(folder));
    }
}

// On Linux a thread can have a working folder of its own, unless a container forbids it.
cl_int IncludeLayout::run(const std::function<cl_int()>& build) const {
#ifdef __linux__
    if (builds_elsewhere_)
        return std::async(std::launch::async,
                          [&] {
                              std::error_code ignored;
                              if (unshare(CLONE_FS) == 0)
                                  fs::current_path((scratch_.path / top_file).parent_path(),
                                                   ignored);
                              return build();
                          })
            .get();
#endif
    return build();
}

std::string IncludeLayout::with_real_names(std::string log) const {
    if (scratch_.path.empty())
        return log;
    // A driver that ignores #line names the top file itself.
    replace_all(log, utf8(scratch_.path / top_file), "<kernel>");
    log = relocate(log, top_text_);
    for (const auto& [made_up, real] : aliases_)
        replace_all(log, made_up, real);
    return log;
}

} // namespace clinch::inline v1::detail
