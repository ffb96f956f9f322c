#include "tune/contest.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

// These are shares of a rival's time.
constexpr double win = 0.96;        // over `close_trials` trials, or one with steady times
constexpr double rout = 0.75;       // in one
constexpr double clear_win = 0.9;   // for a variant to be fallen back on
constexpr double defended = 0.98;   // a champion keeps its place
constexpr double promising = 1.15;  // it may yet win in another shape
constexpr double hopeless = 1.5;    // nothing like it is tried
constexpr double generality = 1.02; // one without constants is preferred
constexpr unsigned close_trials = 3;
constexpr std::size_t most_variants = 48;

} // namespace

bool Contest::is_barred(const Variant& variant) const {
    return variant != written &&
           (bars_.forbid(traits_beyond(variant, written)) ||
            (!variant.code.is_original() && bars_.shapes.contains(variant.shape)));
}

bool Contest::is_sound(const Variant& variant) const {
    const auto known = standing.paces.find(variant);
    return !is_barred(variant) && (known == standing.paces.end() || known->second != failed);
}

bool Contest::is_within(const Variant& variant, double share) const {
    const auto known = standing.paces.find(variant);
    return variant == standing.champion ||
           (known != standing.paces.end() && known->second <= share * standing.pace &&
            !is_barred(variant));
}

// `restrict` can turn the order of shapes around, and the other traits hardly change it.
bool Contest::has_lost_clearly(const Sides& shape, bool restricts) const {
    const auto best_of = [&](const Code& code) {
        double best = code == standing.champion.code ? standing.pace : failed;
        for (const auto& [variant, pace] : standing.paces)
            best = variant.code == code ? std::min(best, pace) : best;
        return best;
    };
    return std::ranges::any_of(standing.paces, [&](const auto& known) {
        const auto& [variant, pace] = known;
        return variant.shape == shape && variant.code.restricts == restricts &&
               pace > hopeless * best_of(variant.code);
    });
}

std::vector<Variant> Contest::untried(std::vector<Variant> variants) const {
    std::vector<Variant> left;
    for (Variant& each : variants)
        if (each != written && each != standing.champion && !standing.paces.contains(each) &&
            !is_barred(each) && std::ranges::count(left, each) == 0)
            left.push_back(std::move(each));
    return left;
}

// With constants and without: they can do harm, and a launch with other numbers needs the second.
std::vector<Code> Contest::codes(const Leeway& leeway, Ids ids) const {
    const bool restricts = leeway.may_restrict && !bars_.forbid(restricted);
    Constants constants = leeway.constants;
    // The size of the range only tells merged ids that they are within the kernel's own bounds.
    if (ids.count == 1 || constants.size() == 1)
        std::erase_if(constants, [](const Constant& c) { return c.index == Constant::outer_size; });
    return {{restricts, std::move(constants), ids}, {restricts, {}, ids}};
}

std::vector<Variant> Contest::challengers(const Leeway& leeway) const {
    if (standing.paces.size() >= most_variants)
        return {};
    const Variant& champion = standing.champion;
    std::vector<std::vector<Variant>> stages(4);
    if (leeway.shape_first && champion == written && !leeway.shapes.empty())
        stages[0].push_back({{}, leeway.shapes.front()});

    // Code that makes no difference in one shape may make all the difference in another.
    Code for_shapes = champion.code;
    for (const Code& code : codes(leeway, champion.code.ids)) {
        stages[1].push_back({code, champion.shape});
        if (champion.code.is_original() && is_within(stages[1].back(), promising))
            for_shapes = code;
    }
    for (const Sides& shape : leeway.shapes)
        if (!has_lost_clearly(shape, for_shapes.restricts))
            stages[2].push_back({for_shapes, shape});

    const auto now = std::ranges::find(leeway.ids, champion.code.ids);
    const auto next =
        champion.code.ids.count == 1 ? leeway.ids.begin() : now + (now != leeway.ids.end() ? 1 : 0);
    if (next != leeway.ids.end()) {
        const auto before = codes(leeway, champion.code.ids), after = codes(leeway, *next);
        for (std::size_t i = 0; i < before.size(); ++i)
            if (champion.code.ids.count == 1
                    ? is_within({before[i], champion.shape},
                                before[i].constants.empty() ? hopeless : promising)
                    : before[i] == champion.code)
                stages[3].push_back({after[i], champion.shape});
    }
    for (auto& stage : stages)
        if (auto left = untried(std::move(stage)); !left.empty())
            return left;
    return {};
}

std::vector<Variant> Contest::entrants(std::span<const Variant> some) const {
    std::vector all{written};
    if (standing.champion != written)
        all.push_back(standing.champion);
    all.insert(all.end(), some.begin(), some.end());
    return all;
}

void Contest::judge_bytes(std::span<const Variant> entrants, std::span<const Run> runs) {
    // If the kernel does not even repeat its own results, no trial can clear a variant.
    if (runs[0].differs)
        bars_.sets.insert(0);
    const Variant* sound = &written;
    for (std::size_t i = 1; i < runs.size(); ++i) {
        const Variant& variant = entrants[i];
        // The blame is on what it has beyond a champion that passed.
        const unsigned all = traits_beyond(variant, written);
        const unsigned beyond = all & traits_beyond(variant, *sound);
        // A compiler may make different code for each shape, so that the two together are at fault.
        const bool pair_differs = runs[i].differs && variant.shape != standing.champion.shape &&
                                  !variant.code.is_original();
        if (pair_differs)
            bars_.shapes.insert(variant.shape);
        else if (runs[i].differs)
            bars_.sets.insert(beyond != 0 ? beyond : all);
        else if (!runs[i].time)
            strike(variant);
        else if (variant == standing.champion)
            sound = &variant;
    }
    heed_bars();
}

void Contest::judge_times(std::span<const Variant> entrants, std::span<const Run> runs) {
    const auto place =
        static_cast<std::size_t>(std::ranges::find(entrants, standing.champion) - entrants.begin());
    // The challengers were chosen for the champion of their time.
    if (place > 1 || place == entrants.size() || !runs[place].time)
        return;
    const double champion_time = *runs[place].time;
    if (place != 0) {
        // Earlier trials count for half.
        defence_ = {(defence_.own / 2) + champion_time, (defence_.rival / 2) + *runs[0].time};
        standing.pace = defence_.own / defence_.rival;
    }
    standing.confirmed = true;

    const Variant* best = nullptr;
    double best_rank = failed;
    for (std::size_t i = place + 1; i < runs.size(); ++i) {
        if (!is_sound(entrants[i]))
            continue;
        Score& score = scores_[entrants[i]];
        score = {score.own + *runs[i].time, score.rival + champion_time, score.trials + 1};
        const double share = score.own / score.rival;
        if (share < win && share > rout && score.trials < close_trials &&
            !(runs[i].is_steady && runs[place].is_steady))
            continue;
        standing.paces[entrants[i]] = share * standing.pace;
        const double rank = share * (entrants[i].code.constants.empty() ? 1 : generality);
        if (share < win && share * standing.pace < win && rank < best_rank) {
            best = &entrants[i];
            best_rank = rank;
        }
    }
    if (best != nullptr) {
        // Those that were close to the old champion are behind the new one.
        for (const auto& [variant, score] : scores_)
            standing.paces.try_emplace(variant, score.own / score.rival * standing.pace);
        standing.paces[standing.champion] = standing.pace;
        crown(*best, standing.paces.at(*best));
    } else if (place != 0 && standing.pace > defended) {
        depose(standing.pace, standing.champion.code.constants);
    }
}

void Contest::strike(const Variant& variant) {
    if (variant == standing.champion)
        depose(failed, variant.code.constants);
    else
        standing.paces[variant] = failed;
}

void Contest::heed_bars() {
    if (is_barred(standing.champion))
        depose(standing.pace, standing.champion.code.constants);
}

void Contest::keep_to(const Constants& steady) {
    const auto is_stale = [&](const Variant& variant) {
        return !std::ranges::includes(steady, variant.code.constants);
    };
    if (is_stale(standing.champion))
        depose(standing.pace, steady);
    std::erase_if(standing.paces, [&](const auto& known) { return is_stale(known.first); });
}

void Contest::resume(Standing earlier) {
    standing = std::move(earlier);
    std::erase_if(standing.paces, [](const auto& known) { return known.second == failed; });
    heed_bars();
}

void Contest::reopen() {
    standing.paces.clear();
    scores_.clear();
    defence_ = {};
    standing.confirmed = standing.champion == written;
    standing.settled = false;
    standing.usual = 0;
}

const Variant& Contest::best_with(const Constants& steady) const {
    const Variant* best = &written;
    double least = clear_win;
    for (const auto& [variant, pace] : standing.paces)
        if (pace < least && !is_barred(variant) &&
            std::ranges::includes(steady, variant.code.constants)) {
            best = &variant;
            least = pace;
        }
    return *best;
}

void Contest::crown(Variant variant, double pace) {
    standing.champion = std::move(variant);
    standing.pace = pace;
    standing.confirmed = standing.champion == written;
    standing.settled = false;
    standing.usual = 0;
    scores_.clear();
    defence_ = {};
}

void Contest::depose(double pace, const Constants& steady) {
    standing.paces[standing.champion] = pace;
    const Variant& next = best_with(steady);
    crown(next, next == written ? 1 : standing.paces.at(next));
}

} // namespace clinch::inline v1::detail
