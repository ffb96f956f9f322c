// Makes a kernel that is launched for long run faster, in ways that no program can tell.
//
//   freedoms, situation    what the source proves, and what each launch is checked for
//   variant, forms         the ways to run a kernel, and their sources and ranges
//   copies, trial          running them beside a real launch, and comparing the bytes
//   contest, candidates    which to try, and which has won
//   campaign, budget       when to do so
//   workshop, record       the builds, and what the next run starts from
#pragma once

#include "tune/campaign.hpp"
#include "tune/record.hpp"

namespace clinch::inline v1::detail {

// Any thread may call it.
class Tuner : public Companion {
public:
    explicit Tuner(KernelCore& kernel) : shared_{kernel, Workshop(kernel)} {}

    // Gives the launch its route, and perhaps a probe.
    void steer(PreparedLaunch& launch);
    // Of the latest launch's situation.
    Tuning tuning();

private:
    using Lock = std::unique_lock<std::mutex>;

    // These let go of the lock for what is slow. The campaign is null past the limit on their
    // number.
    Campaign* campaign_for(const Situation& situation, ProgramCore& program, Lock& lock);
    void run_errands(Campaign& campaign, Campaign::Errands errands, PreparedLaunch& launch,
                     Lock& lock);
    Key key() const;

    // While a kernel has one situation and no variant, so many launches of this size skip all else.
    std::atomic<std::uint64_t> plain_launches_{0};
    std::atomic<std::size_t> plain_items_{0};

    std::mutex mutex_; // for what follows
    Headquarters shared_;
    std::optional<Record> remembered_;
    std::map<Situation, Campaign> campaigns_;
    Campaign* latest_ = nullptr;
    Grid latest_grid_{};
    Situation::OfRange latest_range_{};
};

} // namespace clinch::inline v1::detail
