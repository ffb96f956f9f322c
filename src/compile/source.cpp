// Takes source in, from memory, disk or the executable, in one clean form.
#include "compile/source.hpp"

#include "driver/fail.hpp"
#include "driver/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <fstream>

namespace clinch::inline v1 {

using detail::refuse;

std::string detail::string_literal(std::string_view text) {
    std::string literal = "\"";
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        if (byte < ' ' || byte > '~' || c == '"' || c == '\\' || c == '?')
            literal += fmt::format("\\{:03o}", byte);
        else
            literal += c;
    }
    return literal + '"';
}

std::string detail::line_marker(std::size_t line, std::string_view name) {
    return fmt::format("#line {} {}\n", line, string_literal(name));
}

Source::Source(std::string_view text, std::string_view name, Caller caller) : name_(name) {
    if (text.size() > detail::source_limit)
        refuse(CL_INVALID_VALUE, caller, "{} is larger than the limit of {}", name,
               detail::format_bytes(detail::source_limit));
    while (text.starts_with("\xEF\xBB\xBF"))
        text.remove_prefix(3);
    // A char array's terminator, or a DOS end-of-file mark.
    while (text.ends_with('\0') || text.ends_with('\x1A'))
        text.remove_suffix(1);
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || text.contains('\0'))
        refuse(CL_INVALID_VALUE, caller,
               "{} is UTF-16, UTF-32 or not text at all; save it as UTF-8", name);
    text_ = text;
    if (text.contains('\r')) {
        detail::replace_all(text_, "\r\r\n", "\n");
        detail::replace_all(text_, "\r\n", "\n");
        std::ranges::replace(text_, '\r', '\n');
    }
}

Source Source::file(const std::filesystem::path& path, Caller caller) {
    const std::string name = detail::utf8(path);
    errno = 0;
    std::ifstream in(path, std::ios::binary);
    std::string text;
    // Read in steps, since a pipe has no size and a device no end.
    for (std::array<char, 1 << 16> block; in && text.size() <= detail::source_limit;)
        text.append(block.data(),
                    static_cast<std::size_t>(in.read(block.data(), block.size()).gcount()));
    if (!in.is_open() || in.bad())
        refuse(CL_INVALID_VALUE, caller, "cannot read {}: {}", name,
               std::generic_category().message(errno));
    Source source(text, name, caller);
    source.path_ = std::filesystem::absolute(path);
    return source;
}

Source Embedded::source(std::string_view name, Caller caller) const {
    std::vector<const File*> found;
    for (const File& file : files) {
        if (file.name == name) {
            found = {&file};
            break;
        }
        if (file.name.ends_with(name) && file.name[file.name.size() - name.size() - 1] == '/')
            found.push_back(&file);
    }
    if (found.size() != 1) {
        std::vector<std::string_view> names(files.size());
        std::ranges::transform(files, names.begin(), &File::name);
        refuse(CL_INVALID_VALUE, caller, "{} embedded file is named {}; there are: {}",
               found.empty() ? "no" : "more than one", name, fmt::join(names, ", "));
    }
    Source source(found[0]->text, found[0]->name, caller);
    source.path_ = detail::from_utf8(found[0]->name);
    source.embedded_ = *this;
    return source;
}

} // namespace clinch::inline v1
