#pragma once

#include <string>

namespace clinch::inline v1::detail {

// A shared library. It is never closed: drivers leave threads and exit handlers behind.
class Library {
public:
    explicit Library(const std::string& name);

    explicit operator bool() const noexcept { return handle_ != nullptr; }
    // The file that was opened, or else the name that was asked for.
    const std::string& path() const noexcept { return path_; }
    // The system's words for why it did not open.
    const std::string& error() const noexcept { return error_; }
    // Whether it failed because there is no such library, as opposed to a broken one.
    bool absent() const noexcept { return absent_; }
    void* symbol(const char* name) const noexcept;
    // Whether the symbol is its own, and not that of a library that it needs.
    bool defines(const char* name) const noexcept;

private:
    void* handle_ = nullptr;
    std::string path_;
    std::string error_;
    bool absent_ = false;
};

} // namespace clinch::inline v1::detail
