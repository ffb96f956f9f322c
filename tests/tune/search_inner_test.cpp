#include "tune/search.hpp"
#include "tune/tolerance.hpp"

#include "support/support.hpp"

#include <cmath>
#include <numeric>
#include <set>

namespace inner = clinch::detail;

namespace {

struct Sample {
    cl_char tag;
    cl_float weight;
};

template <class T>
std::string difference(const std::vector<T>& found, const std::vector<T>& expected,
                       double tolerance = 1e-4) {
    const auto bytes = [](const std::vector<T>& all) {
        return std::string_view(reinterpret_cast<const char*>(all.data()), all.size() * sizeof(T));
    };
    return first_difference(inner::type_of<T>, bytes(found), bytes(expected), tolerance);
}

} // namespace

CLINCH_STRUCT(Sample, tag, weight);

TEST(Search, FindsTheLowOfABumpyBowlInAFifthOfThePoints) {
    const std::vector<std::size_t> lengths{5, 5, 5, 5};
    for (unsigned seed = 1; seed <= 4; ++seed) {
        std::mt19937 random(seed);
        const std::array<std::size_t, 4> low{random() % 5, random() % 5, random() % 5,
                                             random() % 5};
        std::vector<inner::Search::Point> all(625);
        std::iota(all.begin(), all.end(), 0U);
        std::vector<std::optional<double>> times;
        double least = HUGE_VAL;
        for (const auto point : all) {
            const auto places = inner::places_of(point, lengths);
            double time = 1000 + static_cast<double>(random() % 40);
            for (std::size_t axis = 0; axis < 4; ++axis)
                time *= 1 + (0.3 * std::abs(static_cast<double>(places[axis]) -
                                            static_cast<double>(low[axis])));
            times.push_back(random() % 10 == 0 ? std::nullopt : std::optional(time));
            least = std::min(least, times.back().value_or(least));
        }
        inner::Search search(lengths, all);
        std::set<inner::Search::Point> tried;
        while (tried.size() < 122)
            for (const auto point : search.propose(4)) {
                ASSERT_TRUE(tried.insert(point).second);
                search.report(point, times[point]);
            }
        EXPECT_LE(*times[search.best(1).at(0)], 1.05 * least) << "seed " << seed;
    }
}

TEST(Tolerance, FloatsMayBeCloseAndAllElseMustBeEqual) {
    EXPECT_EQ(difference<float>({100.005F, 1e-3F, 50, 70, NAN, INFINITY},
                                {100, 0, 50, 70, -NAN, INFINITY}),
              "");
    EXPECT_EQ(difference<float>({1e30F, 1e30F, 0}, {1e30F, 1e30F, 2}), "element 2 is 0, not 2");
    EXPECT_EQ(difference<float>({100, 1}, {100, 0}), "element 1 is 1, not 0");
    EXPECT_EQ(difference<float>({NAN}, {1}), "element 0 is nan, not 1");
    EXPECT_EQ(difference<double>({1e300}, {HUGE_VAL}), "element 0 is 1e+300, not inf");
    EXPECT_NE(difference<float>({1.0000001F}, {1}, 0), "");
    EXPECT_EQ(difference<int>({1'000'001}, {1'000'000}), "element 0 is 1000001, not 1000000");
    EXPECT_EQ(difference<Sample>({{1, 2.00001F}}, {{1, 2}}), "");
    EXPECT_EQ(difference<Sample>({{1, 3}}, {{1, 2}}), "element 0, at its byte 4, is 3, not 2");
}
