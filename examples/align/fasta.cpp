#include "fasta.hpp"

#include "scoring.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace {

constexpr std::string_view blanks = " \t";

std::string_view take_line(std::string_view& text) {
    const auto line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
    return line;
}

std::string_view after_blanks(std::string_view text) {
    return text.substr(std::min(text.find_first_not_of(blanks), text.size()));
}

// The code of a letter in either case. BLOSUM62 has no row for the rare U and O: they are unknown.
std::size_t code_of(char letter) {
    const auto upper = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    return alphabet.find(upper == 'U' || upper == 'O' ? 'X' : upper);
}

} // namespace

std::size_t Sequences::longest() const {
    std::size_t most = 0;
    for (std::size_t i = 0; i < size(); ++i)
        most = std::max(most, (*this)[i].size());
    return most;
}

Sequences parse_fasta(std::string_view text, const std::string& origin) {
    if (text.contains('\0'))
        throw std::runtime_error(origin + " is UTF-16, compressed or binary: save it as UTF-8");
    Sequences all;
    for (std::size_t number = 1; !text.empty(); ++number) {
        auto line = take_line(text);
        // On any line, since files are often joined with cat.
        if (line.starts_with("\xEF\xBB\xBF"))
            line.remove_prefix(3);
        line = after_blanks(line);
        if (line.empty() || line[0] == ';' || line[0] == '#')
            continue;
        if (line[0] == '>') {
            const auto title = after_blanks(line.substr(1));
            all.names.emplace_back(title.substr(0, title.find_first_of(blanks)));
            all.starts.push_back(all.residues.size());
            continue;
        }
        if (all.names.empty())
            throw std::runtime_error(
                fmt::format("{}:{}: not FASTA: a '>name' line must come first", origin, number));
        for (const char c : line) {
            if (const auto code = code_of(c); code != std::string_view::npos)
                all.residues.push_back(static_cast<std::uint8_t>(code));
            // Layout, position numbers, the gaps of an aligned file and stop marks are no residues.
            else if (std::string_view(" \t0123456789-.*").find(c) == std::string_view::npos)
                throw std::runtime_error(
                    fmt::format("{}:{}: {:?} is not an amino acid", origin, number, c));
        }
        all.starts.back() = all.residues.size();
    }
    if (all.names.empty())
        throw std::runtime_error(origin + " holds no sequence");
    return all;
}

Sequences read_fasta(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file || std::filesystem::is_directory(path))
        throw std::system_error(file ? EISDIR : errno, std::generic_category(),
                                "cannot read " + path);
    std::ostringstream text;
    text << file.rdbuf();
    return parse_fasta(text.view(), path);
}
