#include "job.hpp"

void run_job(const Share& share, const std::function<void(std::vector<std::uint64_t>)>& finish) {
    finish(share(0, 1));
}
