// Conjugate gradient for Poisson's equation on a square grid, with no kernel of its own.
#pragma once

#include <clinch/algorithm.hpp>

// Minus the Laplacian, with zeros around the grid.
inline clinch::Expr<float> laplacian(const clinch::Buffer<float>& u, cl_uint side) {
    const auto column = clinch::indices(u.size()) % side;
    return 4 * u - shift(u, side) - shift(u, -std::ptrdiff_t{side}) -
           where(column > 0, shift(u, -1), 0) - where(column + 1 < side, shift(u, 1), 0);
}

// Each step only enqueues: its sums stay on the device, where the next passes read them.
struct Solver {
    Solver(const clinch::Buffer<float>& b, cl_uint side)
        : x(b.queue(), b.size()), r(eval(b)), p(eval(b)), ap(eval(b)), applied(laplacian(p, side)),
          rr(eval(sum_of(r * r))) {}

    void step() {
        const auto pap = eval(into(ap, applied), sum_of(p * applied));
        const auto alpha = where(pap > 0, rr / pap, 0);
        const auto next = r - alpha * ap;
        const auto next_rr = eval(into(x, x + alpha * p), into(r, next), sum_of(next * next));
        assign(p, r + where(rr > 0, next_rr / rr, 0) * p);
        rr = next_rr;
    }

    clinch::Buffer<float> x, r, p, ap;
    clinch::Expr<float> applied; // the Laplacian of whatever `p` holds when it is read
    clinch::Expr<float> rr;      // the residual's square
};
