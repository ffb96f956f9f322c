#include "queue/trace.hpp"

#include "device/rank.hpp"
#include "driver/fail.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cerrno>

namespace clinch::inline v1::detail {
namespace {

std::string json(std::string_view text) {
    return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

} // namespace

Trace::Trace(const std::filesystem::path& path, Caller caller)
    : name_(utf8(path)), file_(std::fopen(path.string().c_str(), "wb")),
      process_(world_rank().value_or(0) + 1), origin_(std::chrono::steady_clock::now()) {
    if (!file_)
        fail(CL_INVALID_VALUE, caller, "cannot write the trace to {}: {}", name_,
             std::generic_category().message(errno));
    // Buffered here, not in the stream, which a forked child would flush a second time.
    std::setvbuf(file_.get(), nullptr, _IONBF, 0);
    buffer_ = fmt::format(
        R"({{"traceEvents":[{}{{"ph":"M","name":"process_name","pid":{},"tid":0,"args":{{"name":"{}"}}}})",
        '\n', process_, world_rank() ? fmt::format("rank {}", process_ - 1) : "Clinch");
}

void Trace::add(const Activity& activity) {
    const auto start = std::max(std::chrono::nanoseconds(activity.start - origin_), {});
    auto& rows = tracks_[std::string(activity.track)];
    auto row = std::ranges::find_if(rows, [&](const Row& r) { return r.busy_until <= start; });
    constexpr std::size_t most_rows = 64;
    if (row == rows.end() && rows.size() == most_rows) {
        --row;
    } else if (row == rows.end()) {
        row = rows.insert(row, {++rows_, {}});
        write(fmt::format(
            R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":{}}}}})", process_,
            row->id, json(activity.track)));
    }
    row->busy_until = start + activity.duration;

    constexpr std::array categories{"kernel", "transfer", "build"};
    std::string args = activity.kind == ActivityKind::transfer
                           ? fmt::format(R"("bytes":{})", activity.bytes)
                       : activity.note.empty()
                           ? ""
                           : json(activity.kind == ActivityKind::build ? "result" : "variant") +
                                 ':' + json(activity.note);
    if (!activity.valid)
        args += args.empty() ? R"("invalid":true)" : R"(,"invalid":true)";
    const auto microseconds = [](std::chrono::nanoseconds time) {
        return fmt::format("{}.{:03}", time.count() / 1000, time.count() % 1000);
    };
    write(fmt::format(
        R"({{"ph":"X","name":{},"cat":"{}","pid":{},"tid":{},"ts":{},"dur":{},"args":{{{}}}}})",
        json(activity.name), categories.at(static_cast<std::size_t>(activity.kind)), process_,
        row->id, microseconds(start), microseconds(activity.duration), args));
}

void Trace::write(std::string_view event) {
    constexpr std::size_t batch = 1 << 16;
    buffer_.append(",\n").append(event);
    if (buffer_.size() >= batch)
        flush();
}

void Trace::flush() {
    if (std::fwrite(buffer_.data(), 1, buffer_.size(), file_.get()) != buffer_.size())
        error_ = errno;
    buffer_.clear();
}

std::string Trace::close() {
    buffer_ += "\n]}\n";
    flush();
    if (std::fclose(file_.release()) != 0)
        error_ = errno;
    return error_ == 0 ? ""
                       : fmt::format("the trace {} is incomplete: {}", name_,
                                     std::generic_category().message(error_));
}

} // namespace clinch::inline v1::detail
