#pragma once

#include <clinch/driver/error.hpp>

#include <filesystem>

namespace clinch::inline v1 {

class Source;

/// Files that `clinch_embed_kernels` compiled into the program.
struct CLINCH_API Embedded {
    /// One of the files.
    struct File {
        std::string_view name; ///< Its path, from the folder that holds them all.
        std::string_view text; ///< Its contents.
    };

    std::span<const File> files;                    ///< The kernels and their headers.
    std::span<const std::string_view> include_dirs; ///< Folders among them to look for includes in.

    /// The file whose path is, or ends in, `name`.
    Source source(std::string_view name, Caller caller = {}) const;
};

/// OpenCL C text, its name in logs, and where its includes are looked for.
class CLINCH_API Source {
public:
    /// Text from memory. After the include folders, includes are looked for in the working one.
    explicit Source(std::string_view text, std::string_view name = "<source>", Caller caller = {});
    /// A file, read now. Includes are looked for beside it first.
    static Source file(const std::filesystem::path& path, Caller caller = {});

    /// The text, with plain line ends and no byte-order mark.
    const std::string& text() const noexcept { return text_; }
    /// Its name in logs.
    const std::string& name() const noexcept { return name_; }
    /// The file that it came from, on disk or among embedded ones; empty for text.
    const std::filesystem::path& path() const noexcept { return path_; }
    /// The embedded files that it is one of; none otherwise.
    const Embedded& embedded() const noexcept { return embedded_; }

private:
    friend Embedded;
    std::string text_, name_;
    std::filesystem::path path_;
    Embedded embedded_;
};

} // namespace clinch::inline v1
