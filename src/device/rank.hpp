// This process's place in an MPI or Slurm job, as its launcher tells it.
#pragma once

#include "driver/text.hpp"

#include <initializer_list>

namespace clinch::detail {

inline std::optional<std::size_t> first_number(std::initializer_list<const char*> variables) {
    for (const char* name : variables)
        if (const auto value = parse_number<std::size_t>(trim(environment(name))))
            return value;
    return std::nullopt;
}

// Slurm comes last: under `mpirun` inside an allocation, its numbers are the launcher's own.
inline std::optional<std::size_t> local_rank() {
    return first_number({"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                         "MV2_COMM_WORLD_LOCAL_RANK", "PALS_LOCAL_RANKID", "SLURM_LOCALID"});
}

inline std::optional<std::size_t> world_rank() {
    return first_number({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "MV2_COMM_WORLD_RANK",
                         "PALS_RANKID", "SLURM_PROCID"});
}

} // namespace clinch::detail
