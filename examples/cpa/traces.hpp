// Simulated power traces of the first round of AES-128.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

inline constexpr std::size_t key_bytes = 16, byte_values = 256;
using Key = std::array<std::uint8_t, key_bytes>;

// What a byte of plaintext ^ key leaks: the Hamming weight of its S-box value, less the mean of 4.
extern const std::array<std::int8_t, byte_values> leakage;

template <class Sample>
struct Traces {
    std::size_t count, length;
    std::vector<std::uint8_t> plaintexts; // count x key_bytes
    std::vector<Sample> samples;          // count x length
};

// Each key byte leaks in one sample. The noise is Gaussian, with its deviation in leaked bits.
template <class Sample>
Traces<Sample> simulate(const Key& key, std::size_t count, std::size_t length, float noise);

// Pearson's coefficient between a sample and what a guess of a key byte would leak.
template <class Sample>
double host_correlation(const Traces<Sample>& traces, std::size_t byte, std::size_t guess,
                        std::size_t sample);
