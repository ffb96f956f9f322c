#include "tune/tuner.hpp"

#include "driver/fail.hpp"
#include "queue/recorder.hpp"
#include "tune/candidates.hpp"

namespace clinch::inline v1::detail {
namespace {

// Loading one takes some tens of milliseconds, and a kernel that has one was launched for seconds.
// Beyond what they save, all such waits together get a short time and a twentieth of the program's.
void wait_for_champion(const Order<Twin>& order, std::chrono::nanoseconds saving) {
    constexpr std::chrono::milliseconds most(150);
    static const auto first = Clock::now();
    static std::atomic<std::chrono::nanoseconds> waited{};
    const auto start = Clock::now();
    const std::chrono::nanoseconds allowed = most + ((start - first) / 20) - waited.load();
    order.get(saving + std::clamp<std::chrono::nanoseconds>(allowed, {}, most));
    waited = waited.load() + std::max<std::chrono::nanoseconds>(Clock::now() - start - saving, {});
}

} // namespace

Key Tuner::key() const {
    return shared_.kernel.module.key.with(shared_.kernel.name).with("tuning 1");
}

void Tuner::steer(PreparedLaunch& launch) {
    // Threads that race here only put the next look off.
    const std::size_t items = volume(launch.work.grid.size);
    if (const auto left = plain_launches_.load(std::memory_order_relaxed);
        left != 0 && items == plain_items_.load(std::memory_order_relaxed) && !recording()) {
        plain_launches_.store(left - 1, std::memory_order_relaxed);
        return;
    }
    const Situation::OfMemory memory = situation_of(launch);
    Lock lock(mutex_);
    if (launch.work.grid != latest_grid_) {
        latest_grid_ = launch.work.grid;
        latest_range_ = situation_of(latest_grid_, shared_.kernel.module.target.device);
    }
    const Situation situation{latest_range_, memory};
    Campaign* campaign = latest_;
    if (campaign == nullptr || campaign->situation != situation) {
        ProgramCore& program = *launch.kernel.instance->program;
        campaign = latest_ = campaign_for(situation, program, lock);
        if (campaign == nullptr) {
            lock.unlock();
            if (const Sides shape = starting_shape(situation, program, shared_.kernel);
                shape[0] != 0)
                append(launch.work.route, {launch.work.grid, shape, Pieces::Rest::last});
            return;
        }
        if (const auto awaited = campaign->recall(launch)) {
            lock.unlock();
            wait_for_champion(awaited->first, awaited->second);
            lock.lock();
        }
    }
    Campaign::Errands errands = campaign->steer(launch);
    const bool is_alone =
        campaigns_.size() == 1 && remembered_->standings.size() <= 1 && !recording();
    plain_items_.store(items, std::memory_order_relaxed);
    plain_launches_.store(is_alone ? campaign->take_plain_launches() : 0,
                          std::memory_order_relaxed);
    if (errands.trial || errands.has_news)
        run_errands(*campaign, std::move(errands), launch, lock);
}

Campaign* Tuner::campaign_for(const Situation& situation, ProgramCore& program, Lock& lock) {
    if (const auto known = campaigns_.find(situation); known != campaigns_.end())
        return &known->second;
    if (campaigns_.size() >= most_situations)
        return nullptr;
    const bool loads = !remembered_ && program.module.unit() != nullptr;
    lock.unlock();
    const Sides shape = starting_shape(situation, program, shared_.kernel);
    Record record = loads ? load_record(key()) : Record();
    lock.lock();
    if (!remembered_) {
        shared_.bars.merge(record.bars);
        remembered_ = std::move(record);
    }
    const auto& standings = remembered_->standings;
    const auto standing = standings.empty() ? standings.end() : standings.find(situation.name());
    return &campaigns_
                .try_emplace(situation, shared_, situation, shape,
                             standing != standings.end() ? &standing->second : nullptr)
                .first->second;
}

void Tuner::run_errands(Campaign& campaign, Campaign::Errands errands, PreparedLaunch& launch,
                        Lock& lock) {
    Record news{shared_.bars, {}};
    if (errands.has_news)
        news.standings.emplace(campaign.situation.name(), campaign.standing());
    lock.unlock();
    if (errands.has_news)
        update_record(key(), news);
    if (!errands.trial)
        return;
    Campaign::Plan& plan = *errands.trial;
    std::shared_ptr<Probe> probe;
    best_effort([&] { probe = Probe::trial(launch, plan.routes, plan.rounds, *plan.comparison); });
    lock.lock();
    campaign.await(std::move(plan), std::move(probe));
}

Tuning Tuner::tuning() {
    const std::scoped_lock lock(mutex_);
    if (latest_ != nullptr)
        return latest_->tuning();
    if (campaigns_.empty())
        return {"as written", "it has not been launched"};
    return {"as written", "it is launched in too many ways", 1, true};
}

} // namespace clinch::inline v1::detail
