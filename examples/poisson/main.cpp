// Solves Poisson's equation for a known, random solution: expressions, and sums that stay on the
// device.
#include "common/command.hpp"
#include "solver.hpp"

#include <fmt/format.h>

int main(int argc, char** argv) {
    std::uint64_t side = 256;
    example::Command command("poisson", "Solves Poisson's equation by conjugate gradient. "
                                        "CLINCH_DEVICE chooses the device.");
    command.number("--side", side, 1, 16'384, "Of the square grid");
    return command.run(argc, argv, [&] {
        const auto solution = eval(clinch::normal<float>(side * side, 1));
        Solver solver(eval(laplacian(solution, cl_uint(side))), cl_uint(side));
        const float enough = 1e-13F * solver.rr.get();
        std::size_t steps = 0;
        // Only every tenth step waits.
        for (; steps < 10 * side && (steps % 10 != 0 || solver.rr.get() > enough); ++steps)
            solver.step();
        if (solver.rr.get() > enough)
            throw std::runtime_error(fmt::format("no solution after {} steps", steps));
        fmt::print("{} unknowns, {} steps, greatest error {:.2e}\n", solution.size(), steps,
                   clinch::max(abs(solver.x - solution)));
    });
}
