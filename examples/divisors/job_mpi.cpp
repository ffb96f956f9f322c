#include "job.hpp"

#include <mpi.h>

#include <cstdlib>
#include <numeric>

void run_job(const Share& share, const std::function<void(std::vector<std::uint64_t>)>& finish) {
    // Without a launcher, MPI_Init would start a daemon that a single process has no use for.
    if (std::getenv("PMIX_RANK") == nullptr && std::getenv("PMI_RANK") == nullptr)
        return finish(share(0, 1));

    // A rank that throws exits without MPI_Finalize, at which the launcher ends the others.
    int rank = 0, ranks = 0, threading = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const auto own = share(static_cast<std::size_t>(rank), static_cast<std::size_t>(ranks));

    const int count = static_cast<int>(own.size());
    std::vector<int> counts(static_cast<std::size_t>(ranks)), starts(counts.size() + 1);
    MPI_Gather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, 0, MPI_COMM_WORLD);
    std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
    std::vector<std::uint64_t> all(static_cast<std::size_t>(starts.back()));
    MPI_Gatherv(own.data(), count, MPI_UINT64_T, all.data(), counts.data(), starts.data(),
                MPI_UINT64_T, 0, MPI_COMM_WORLD);
    MPI_Finalize();
    if (rank == 0)
        finish(std::move(all));
}
