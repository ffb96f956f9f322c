// This process's place in a parallel job, as its launcher tells it.
#pragma once

#include "driver/text.hpp"

#include <initializer_list>

namespace clinch::inline v1::detail {

inline std::optional<std::size_t> first_number(std::initializer_list<const char*> variables) {
    for (const char* name : variables)
        if (const auto value = parse_number<std::size_t>(trim(environment(name))))
            return value;
    return std::nullopt;
}

// A launcher's variables reach the processes of any launcher that runs inside it, so the innermost
// come first: `mpirun` runs inside Flux, and either runs inside JSM or Slurm.
inline std::optional<std::size_t> local_rank() {
    return first_number({"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                         "MV2_COMM_WORLD_LOCAL_RANK", "PALS_LOCAL_RANKID", "FLUX_TASK_LOCAL_ID",
                         "JSM_NAMESPACE_LOCAL_RANK", "SLURM_LOCALID"});
}

inline std::optional<std::size_t> world_rank() {
    return first_number({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "PALS_RANKID",
                         "FLUX_TASK_RANK", "PMIX_RANK", "JSM_NAMESPACE_RANK", "SLURM_PROCID"});
}

inline std::optional<std::size_t> world_size() {
    return first_number({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "FLUX_JOB_SIZE",
                         "JSM_NAMESPACE_SIZE", "SLURM_NTASKS"});
}

} // namespace clinch::inline v1::detail
