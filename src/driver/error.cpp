#include "driver/fail.hpp"

#include <clinch/driver/object.hpp>

#include <algorithm>
#include <cstring>

namespace clinch::inline v1 {
namespace {

constexpr ErrorCode table[] = {
#include "driver/error_codes.def"
};

const ErrorCode* find(cl_int code) {
    const auto* row = std::ranges::find(table, code, &ErrorCode::code);
    return row == std::end(table) ? nullptr : row;
}

// The code's name closes the first line, since further lines are lists and logs.
std::string compose(cl_int code, std::string_view message, const std::source_location& where) {
    const auto line_end = std::min(message.find('\n'), message.size());
    return fmt::format("{}{} [{}]{}", detail::place_prefix(where), message.substr(0, line_end),
                       error_name(code), message.substr(line_end));
}

} // namespace

Error::Error(cl_int code, std::string_view message, Caller caller)
    : std::runtime_error(compose(code, message, caller.where)), code_(code), where_(caller.where) {}

BuildError::BuildError(cl_int code, std::string_view message, std::string_view log, Caller caller)
    : Error(code, fmt::format("{}\n{}", message, log), caller),
      log_start_(std::min(compose(code, message, caller.where).size() + 1,
                          std::strlen(std::runtime_error::what()))) {}

std::span<const ErrorCode> error_codes() noexcept { return table; }

std::string error_name(cl_int code) {
    const auto* row = find(code);
    return row != nullptr ? std::string(row->name) : fmt::format("unknown error {}", code);
}

std::string_view error_meaning(cl_int code) noexcept {
    const auto* row = find(code);
    return row != nullptr ? row->meaning : "the code is the driver's own";
}

void detail::refuse_empty(cl_int code, Caller caller) {
    const char* kind = "Sampler";
    switch (code) {
    case CL_INVALID_PLATFORM: kind = "Platform"; break;
    case CL_INVALID_DEVICE: kind = "Device"; break;
    case CL_INVALID_CONTEXT: kind = "Context or Pool"; break;
    case CL_INVALID_COMMAND_QUEUE: kind = "Queue or Engine"; break;
    case CL_INVALID_EVENT: kind = "Event, UserEvent or Download"; break;
    case CL_INVALID_PROGRAM: kind = "Program or Compiled"; break;
    case CL_INVALID_KERNEL: kind = "Kernel"; break;
    case CL_INVALID_MEM_OBJECT: kind = "Image"; break;
    default: break;
    }
    refuse(code, caller, "the {} is empty; assign a real one to it before it is used", kind);
}

void detail::throw_failure(cl_int code, std::string_view tried, Caller caller) {
    fail(code, caller, "{} failed: {}", tried, error_meaning(code));
}

} // namespace clinch::inline v1
