#include "launch/tuner.hpp"

#include <algorithm>
#include <bit>

namespace clinch::inline v1::detail {
namespace {

// Trials may cost a tenth of the kernel's time, and half of what they have saved.
constexpr double allowance = 0.1;
constexpr double sure_allowance =
    0.6; // for the first trial on an awkward range, which all but always wins
constexpr double share_of_savings = 0.5;
constexpr double deposit = 0.3;       // launches that a trial is taken to cost until it is known
constexpr double reserve = 0.3;       // so that a handful of launches sees no trial
constexpr double compile_time = 80e6; // ns, of a driver that compiles for each shape
constexpr double least_time = 15e3;   // ns; a shorter launch is mostly overhead
constexpr double margin = 1.1;        // by which a challenger must win
constexpr double rout = 2.5;          // a loser by more gets no second chance
constexpr std::size_t worth_compiling = 1 << 22; // awkward items that cost more than a compilation

// Drivers pick a group that divides the range, which for some sizes leaves only tiny ones.
bool awkward(const Grid& grid, bool cpu) {
    constexpr std::size_t decent = 32;
    // A CPU takes a whole short side as one group.
    const std::size_t longest = cpu ? 4096 : 256;
    std::size_t group = 1;
    for (unsigned d = 0; d < grid.dimensions && group < decent; ++d)
        group *= largest_divisor(grid.size[d], longest);
    return group < decent;
}

} // namespace

// The nearest shape that the range, the kernel and the device allow.
Sides Tuner::fit(Sides shape, const Grid& grid) const {
    const std::size_t items = std::min(volume(shape), max_group_);
    const Sides longest = device_.max_work_item_sizes();
    const auto room = [&](unsigned d) {
        return std::max<std::size_t>(std::min(grid.size[d], longest[d]), 1);
    };
    for (unsigned d = 0; d < 3; ++d)
        shape[d] = std::min(shape[d], room(d));
    while (volume(shape) > std::max<std::size_t>(items, 1))
        *std::ranges::max_element(shape) /= 2;
    // What a short side cannot use goes to the others.
    for (unsigned d = 0; d < 3; ++d)
        while (2 * volume(shape) <= items && 2 * shape[d] <= room(d))
            shape[d] *= 2;
    return shape;
}

Sides Tuner::first_guess(const Grid& grid) const {
    return fit(grid.dimensions == 1 ? Sides{256, 1, 1} : Sides{16, 16, 1}, grid);
}

// The driver's own choice, then the likeliest winners first.
std::vector<Sides> Tuner::candidates(const Grid& grid) const {
    using List = std::vector<Sides>;
    const bool cpu = device_.kind() >= DeviceKind::cpu;
    const List wanted =
        grid.dimensions == 1 ? (cpu ? List{{1024, 1, 1}, {4096, 1, 1}, {256, 1, 1}}
                                    : List{{256, 1, 1}, {1024, 1, 1}, {128, 1, 1}})
        : cpu ? List{{16, 16, 1}, {8, 64, 1}, {32, 32, 1}, {4, 256, 1}, {64, 8, 1}, {256, 1, 1}}
              : List{{16, 16, 1}, {8, 32, 1}, {4, 64, 1}, {32, 8, 1}, {256, 1, 1}};
    List shapes{Sides{}};
    for (Sides shape : wanted) {
        shape = fit(shape, grid);
        if (std::ranges::count(shapes, shape) == 0)
            shapes.push_back(shape);
    }
    return shapes;
}

Tuner::Contest& Tuner::contest_for(const Grid& grid, std::unique_lock<std::mutex>& lock) {
    if (current_ != nullptr && grid.size == current_grid_.size &&
        grid.dimensions == current_grid_.dimensions)
        return *current_;
    const bool hard = awkward(grid, device_.kind() >= DeviceKind::cpu);
    std::uint32_t id = (grid.dimensions * 2) + (hard ? 1 : 0);
    for (const std::size_t side : grid.size)
        id = (id << 7) | static_cast<std::uint32_t>(std::bit_width(side));
    if (!contests_.contains(id)) {
        lock.unlock();
        Contest made = new_contest(grid, id, hard);
        lock.lock();
        contests_.try_emplace(id, std::move(made));
    }
    current_ = &contests_.at(id);
    current_grid_ = grid;
    return *current_;
}

Tuner::Contest Tuner::new_contest(const Grid& grid, std::uint32_t id, bool hard) const {
    Contest contest;
    // From the least range of the class, so that every shape fits all of them.
    Grid least = grid;
    std::ranges::transform(grid.size, least.size.begin(),
                           [](std::size_t side) { return std::bit_floor(side); });
    contest.shapes = candidates(least);
    const std::size_t count = contest.shapes.size();
    contest.awkward = hard;
    contest.tried.resize(count);
    contest.rematched.resize(count);
    contest.key = key_.with("shapes 1").with(std::to_string(id));
    for (const auto& shape : contest.shapes)
        contest.key = contest.key.with(spell(shape, 3));
    const std::string kept = cache_load(contest.key).value_or("");
    if (!kept.empty() &&
        std::ranges::all_of(kept, [&](unsigned char index) { return index < count; })) {
        contest.best = static_cast<unsigned char>(kept[0]);
        contest.waiting.assign(kept.begin() + 1, kept.end());
        return contest;
    }
    if (hard && (!habits_of(device_).compiles_per_shape || volume(grid.size) >= worth_compiling))
        contest.best = 1;
    for (std::size_t index = contest.best + 1; index < count; ++index)
        contest.waiting.push_back(index);
    return contest;
}

std::string Tuner::judge(Contest& contest) {
    const auto time_if_known = [](const Sample& sample) {
        return sample.trial && sample.trial->event ? time_if_ended(*sample.trial->event)
                                                   : std::chrono::nanoseconds();
    };
    const auto time_of = [&](const Sample& sample) {
        const auto time = time_if_known(sample).value_or(std::chrono::nanoseconds());
        return static_cast<double>(time.count()) / sample.items;
    };
    const auto ended = [&](const Sample& sample) { return time_if_known(sample).has_value(); };
    bool news = false;
    for (; !contest.duels.empty(); contest.duels.pop_front()) {
        const auto& [champion, challenger] = contest.duels.front();
        if (challenger ? challenger->items == 0 || !ended(*challenger) || !ended(champion)
                       : !ended(champion))
            break;
        const double old_time = time_of(champion);
        if (champion.shape == contest.best && old_time != 0)
            contest.nanoseconds = old_time;
        const double new_time = challenger ? time_of(*challenger) : 0;
        if (old_time == 0 || new_time == 0)
            continue;
        const double gain = old_time / new_time;
        contest.credit += deposit - std::max((1 / gain) - 1, 0.0);
        if (gain > margin && champion.shape != contest.best) {
            contest.waiting.push_front(challenger->shape); // it beat one that is already deposed
        } else if (gain > margin) {
            // One launch can be slow by chance.
            if (gain < rout && !contest.rematched[champion.shape])
                contest.waiting.push_back(champion.shape);
            contest.rematched[champion.shape] = true;
            contest.best = challenger->shape;
            contest.nanoseconds = new_time;
            contest.speedup *= gain;
            news = true;
        }
        news = news || (contest.waiting.empty() && contest.duels.size() == 1);
    }
    if (!news)
        return "";
    std::string kept(1, static_cast<char>(contest.best));
    for (const auto& duel : contest.duels)
        if (duel.challenger)
            kept += static_cast<char>(duel.challenger->shape);
    std::ranges::transform(contest.waiting, std::back_inserter(kept),
                           [](std::size_t index) { return static_cast<char>(index); });
    return kept;
}

// What the next trial will cost, in launches.
double Tuner::price(const Contest& contest, const Grid& grid) const {
    const std::size_t next = contest.waiting.front();
    const double launch = contest.nanoseconds * static_cast<double>(volume(grid.size));
    const bool compiles = habits_of(device_).compiles_per_shape && !contest.tried[next];
    if (launch == 0 ? compiles : launch < least_time)
        return std::numeric_limits<double>::infinity();
    double pieces = 1;
    for (unsigned d = 0; d < grid.dimensions; ++d)
        pieces *= next != 0 && grid.size[d] % contest.shapes[next][d] != 0 ? 2 : 1;
    return deposit + (compiles ? pieces * compile_time / launch : 0);
}

Tuner::Choice Tuner::choose(const Grid& grid, bool can_time) {
    std::unique_lock lock(mutex_);
    Contest& contest = contest_for(grid, lock);
    if (!can_time || (contest.waiting.empty() && contest.duels.empty()))
        return {contest.shapes[contest.best]};
    const std::string news = judge(contest);
    Choice choice = next_launch(contest, grid);
    lock.unlock();
    if (!news.empty())
        cache_store(contest.key, news);
    return choice;
}

Tuner::Choice Tuner::next_launch(Contest& contest, const Grid& grid) const {
    const bool sure = contest.awkward && contest.best == 0 && !contest.tried[1];
    contest.credit +=
        (sure ? sure_allowance : allowance) + (share_of_savings * (contest.speedup - 1));
    const auto timed = [&](Sample& sample) {
        sample.items = static_cast<double>(volume(grid.size));
        sample.trial = std::make_shared<Trial>();
        contest.tried[sample.shape] = true;
        return Choice{contest.shapes[sample.shape], sample.trial};
    };
    if (!contest.duels.empty())
        if (auto& challenger = contest.duels.back().challenger;
            challenger && challenger->items == 0)
            return timed(*challenger);
    // The first launch is cold, so the second tells what one takes.
    if (++contest.launches == 2)
        return timed(contest.duels.emplace_back(Duel{{contest.best, 0, {}}, {}}).champion);
    std::erase(contest.waiting, contest.best);
    if (contest.waiting.empty() || contest.credit < price(contest, grid) + reserve)
        return {contest.shapes[contest.best]};
    contest.credit -= price(contest, grid);
    const Sample challenger{contest.waiting.front(), 0, {}};
    contest.waiting.pop_front();
    return timed(contest.duels.emplace_back(Duel{{contest.best, 0, {}}, challenger}).champion);
}

void Tuner::time(Trial& trial, EventPointer event) {
    const std::scoped_lock lock(mutex_);
    trial.event = std::move(event);
}

} // namespace clinch::inline v1::detail
