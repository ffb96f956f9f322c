// Small text helpers.
#pragma once

#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

namespace tool {

inline bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

// The non-empty pieces between the separators.
inline std::vector<std::string> split(const std::string& text, char separator) {
    std::vector<std::string> pieces;
    std::istringstream in(text);
    for (std::string piece; std::getline(in, piece, separator);)
        if (!piece.empty())
            pieces.push_back(piece);
    return pieces;
}

// Empty if the variable is not set.
inline std::string environment(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

} // namespace tool
