// What an alignment is worth, and the plain way to find the best one.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

// A residue is an index into this.
inline constexpr std::string_view alphabet = "ARNDCQEGHILKMFPSTWYVBJZX";

// NCBI's BLOSUM62, row after row.
extern const std::array<std::int8_t, alphabet.size() * alphabet.size()> blosum62;

// As in BLAST, a gap of k residues costs open + k * extend.
struct Gaps {
    int open, extend;
};

// The Smith-Waterman score, by Gotoh's recurrence.
int host_score(std::span<const std::uint8_t> a, std::span<const std::uint8_t> b, Gaps gaps);
