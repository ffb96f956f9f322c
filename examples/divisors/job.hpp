// The processes that share the work: those that mpirun started, or this one alone.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

using Share = std::function<std::vector<std::uint64_t>(std::size_t rank, std::size_t ranks)>;

// Calls `share` in each process, then `finish` in the first with all results, joined in rank order.
void run_job(const Share& share, const std::function<void(std::vector<std::uint64_t>)>& finish);
