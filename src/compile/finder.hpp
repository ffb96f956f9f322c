// Finds and reads the files of one build, each once.
#pragma once

#include "compile/directives.hpp"

#include <clinch/compile/options.hpp>
#include <clinch/compile/source.hpp>

#include <map>

namespace clinch::inline v1::detail {

struct SourceFile {
    Source source;
    Directives directives;
    std::size_t number; // the same for one file under all its links
};

// The order of search is: beside the including file, for a name in quotes; the embedded include
// folders; the options' include folders; beside the top source; beside each of the sources; the
// working folder, which is also where a source from text lies. IncludeLayout gives a driver the
// same order.
class Finder {
public:
    Finder(std::span<const Source> sources, const Options& options, Caller caller)
        : sources_(sources), options_(options), caller_(caller) {}

    // A source that the user gave.
    const SourceFile& given(const Source& source);
    // Null if there is no such file. One that is no text is an ArgumentError.
    const SourceFile* find(const Directive& include, const Source& from, const Source& top);

    // Of all files read so far.
    std::size_t bytes() const { return bytes_; }
    bool touched_disk() const { return touched_disk_; }

private:
    const SourceFile* beside(const Source& source, const std::filesystem::path& name);
    const SourceFile* at_home(const Source& top, const std::filesystem::path& name);
    const SourceFile* among(const Embedded& embedded, const std::filesystem::path& path);
    const SourceFile* on_disk(const std::filesystem::path& path,
                              const std::filesystem::path& shown);
    template <class Read>
    const SourceFile& load(const std::string& place, Read read);
    std::size_t number_for(const SourceFile& file);

    std::span<const Source> sources_;
    const Options& options_;
    Caller caller_;
    std::map<std::string, SourceFile> files_;
    std::multimap<std::string_view, const SourceFile*> once_files_; // by their text
    std::size_t bytes_ = 0;
    bool touched_disk_ = false;
};

// The embedded ones, which are relative, and those of the options.
std::vector<std::filesystem::path> include_folders(std::span<const Source> sources,
                                                   const Options& options);
// The folder of a source, which is relative if it is embedded.
std::filesystem::path home_of(const Source& source);
// Empty if it has been removed.
std::filesystem::path working_folder();

inline bool is_from_disk(const Source& source) {
    return !source.path().empty() && source.embedded().files.empty();
}

} // namespace clinch::inline v1::detail
