#pragma once

#include <clinch/queue/profile.hpp>

#include <cstdio>
#include <map>
#include <memory>

namespace clinch::inline v1::detail {

// A timeline in Chrome trace format, streamed to its file.
class Trace {
public:
    Trace(const std::filesystem::path& path, Caller caller);
    void add(const Activity& activity);
    // Returns what went wrong, or an empty string.
    std::string close();

private:
    // Viewers need the events of a row not to overlap, so a track has as many rows as it takes.
    struct Row {
        int id;
        std::chrono::nanoseconds busy_until;
    };
    struct Closer {
        void operator()(std::FILE* file) const { std::fclose(file); }
    };
    void write(std::string_view event);
    void flush();

    std::string name_, buffer_;
    std::unique_ptr<std::FILE, Closer> file_;
    std::size_t process_;
    std::chrono::steady_clock::time_point origin_;
    std::map<std::string, std::vector<Row>, std::less<>> tracks_;
    int rows_ = 0, error_ = 0;
};

} // namespace clinch::inline v1::detail
