#include "tune/contest.hpp"

#include <gtest/gtest.h>

namespace inner = clinch::detail;

// As for a seed, which is steady within each run.
TEST(Contest, StaysOpenToNewConstantsRunAfterRun) {
    inner::Standing kept;
    inner::Bars bars;
    for (std::uint64_t seed = 0; seed < 200; ++seed) {
        const inner::Leeway leeway{true, {{0, seed}}};
        inner::Contest contest({}, bars);
        contest.resume(kept);
        contest.keep_to(leeway.constants);
        for (auto next = contest.challengers(leeway); !next.empty();
             next = contest.challengers(leeway)) {
            const auto entrants = contest.entrants(next);
            std::vector<inner::Run> runs(entrants.size());
            std::ranges::transform(entrants, runs.begin(), [](const inner::Variant& each) {
                return inner::Run{each.code.constants.empty() ? 100 : 10};
            });
            contest.judge_bytes(entrants, runs);
            contest.judge_times(entrants, runs);
        }
        kept = contest.standing;
        ASSERT_EQ(kept.champion.code.constants, leeway.constants);
        ASSERT_LE(kept.paces.size(), 3);
    }
}
