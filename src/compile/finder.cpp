#include "compile/finder.hpp"

#include "compile/source.hpp"
#include "driver/fail.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

namespace fs = std::filesystem;

// A link to a file is a place of its own, since its includes are looked for beside the link.
std::string place_of(const fs::path& path) {
    std::error_code ignored;
    return utf8(fs::weakly_canonical(path.parent_path(), ignored) / path.filename());
}

} // namespace

template <class Read>
const SourceFile& Finder::load(const std::string& place, Read read) {
    if (const auto known = files_.find(place); known != files_.end())
        return known->second;
    Source source = read();
    bytes_ += source.text().size();
    if (bytes_ > source_limit + options_.prelude.size())
        refuse(CL_INVALID_VALUE, caller_, "the sources up to {} are larger than the limit of {}",
               source.name(), format_bytes(source_limit));
    Directives directives = read_directives(source.text());
    SourceFile& file =
        files_.emplace(place, SourceFile{std::move(source), std::move(directives), 0})
            .first->second;
    file.number = number_for(file);
    return file;
}

// `#pragma once` goes by the file, whichever symbolic or hard link leads to it.
std::size_t Finder::number_for(const SourceFile& file) {
    if (!file.directives.once || !is_from_disk(file.source))
        return files_.size();
    const auto [first, last] = once_files_.equal_range(file.source.text());
    std::error_code ignored;
    for (const auto& twin : std::ranges::subrange(first, last))
        if (fs::equivalent(twin.second->source.path(), file.source.path(), ignored))
            return twin.second->number;
    once_files_.emplace(file.source.text(), &file);
    return files_.size();
}

const SourceFile& Finder::given(const Source& source) {
    const auto same = [&] { return source; };
    const SourceFile* file = is_from_disk(source) ? &load(place_of(source.path()), same)
                                                  : among(source.embedded(), source.path());
    // A file that is given twice may have been read at two times.
    if (file != nullptr && file->source.text() == source.text())
        return *file;
    return load(fmt::format("text {}", files_.size()), same);
}

const SourceFile* Finder::find(const Directive& include, const Source& from, const Source& top) {
    std::string spelled = include.name;
    std::ranges::replace(spelled, '\\', '/');
    const fs::path name = from_utf8(spelled);
    const SourceFile* found = include.quoted ? beside(from, name) : nullptr;
    for (const auto folder : top.embedded().include_dirs)
        found = found ? found : among(top.embedded(), from_utf8(folder) / name);
    for (const auto& folder : options_.include_dirs)
        found = found ? found : on_disk(folder / name, folder / name);
    found = found ? found : at_home(top, name);
    for (const Source& source : sources_)
        found = found ? found : at_home(source, name);
    return found ? found : on_disk(working_folder() / name, name);
}

const SourceFile* Finder::at_home(const Source& top, const fs::path& name) {
    return top.path().empty() ? on_disk(working_folder() / name, name) : beside(top, name);
}

const SourceFile* Finder::beside(const Source& source, const fs::path& name) {
    const fs::path path = source.path().parent_path() / name;
    return is_from_disk(source) ? on_disk(path, from_utf8(source.name()).parent_path() / name)
                                : among(source.embedded(), path);
}

const SourceFile* Finder::among(const Embedded& embedded, const fs::path& path) {
    const auto name = utf8(path.lexically_normal());
    if (std::ranges::count(embedded.files, name, &Embedded::File::name) == 0)
        return nullptr;
    return &load(fmt::format("{} {}", fmt::ptr(embedded.files.data()), name),
                 [&] { return embedded.source(name, caller_); });
}

const SourceFile* Finder::on_disk(const fs::path& path, const fs::path& shown) {
    touched_disk_ = true;
    std::error_code error;
    if (!fs::is_regular_file(path, error))
        return nullptr;
    // Logs name it as the user would; `shown` is relative only to the working folder.
    return &load(place_of(path), [&] {
        return Source::file(fs::equivalent(shown, path, error) ? shown : path, caller_);
    });
}

std::vector<fs::path> include_folders(std::span<const Source> sources, const Options& options) {
    std::vector<fs::path> folders;
    for (const Source& source : sources)
        std::ranges::transform(source.embedded().include_dirs, std::back_inserter(folders),
                               from_utf8);
    folders.append_range(options.include_dirs);
    return folders;
}

fs::path home_of(const Source& source) {
    return source.path().empty() ? working_folder() : source.path().parent_path();
}

fs::path working_folder() {
    std::error_code ignored;
    return fs::current_path(ignored);
}

} // namespace clinch::inline v1::detail
