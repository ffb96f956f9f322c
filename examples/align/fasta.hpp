// Protein sequences in FASTA format.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

// Laid out as the kernel takes them: sequence i is residues[starts[i]] up to residues[starts[i+1]].
struct Sequences {
    std::vector<std::string> names;
    std::vector<std::uint8_t> residues;
    std::vector<std::uint64_t> starts{0};

    std::size_t size() const { return names.size(); }
    std::span<const std::uint8_t> operator[](std::size_t i) const {
        return std::span(residues).subspan(starts[i], starts[i + 1] - starts[i]);
    }
    std::size_t longest() const;
};

// Errors name `origin` and the line.
Sequences parse_fasta(std::string_view text, const std::string& origin);
Sequences read_fasta(const std::string& path);
