#include "output.hpp"

#include "driver/text.hpp"

#include <clinch/driver/error.hpp>

#include <fmt/format.h>

#ifdef _WIN32
#include <io.h>
#include <windows.h>
#else
#include <unistd.h>
#endif

namespace tool {

using clinch::detail::environment;

bool wants_colour(std::FILE* stream) {
    if (!environment("NO_COLOR").empty() || environment("TERM") == "dumb")
        return false;
#ifdef _WIN32
    const auto console = reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(stream)));
    DWORD mode = 0;
    return GetConsoleMode(console, &mode) != 0 &&
           SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
#else
    return isatty(fileno(stream)) != 0;
#endif
}

std::string paint(std::string_view text, Style style, std::FILE* stream) {
    return wants_colour(stream) ? fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(style), text)
                                : std::string(text);
}

void write(std::string_view text, std::FILE* stream) {
    if (stream != stdout)
        std::fflush(stdout);
    std::fwrite(text.data(), 1, text.size(), stream);
}

void complain(std::string_view message) {
    write(fmt::format("{} {}\n", paint("clinch:", Style::red, stderr), message), stderr);
}

std::string message_of(const std::exception& error) {
    const auto* own = dynamic_cast<const clinch::Error*>(&error);
    return error.what() + (own != nullptr ? clinch::detail::place_prefix(own->where()).size() : 0);
}

} // namespace tool
