// The search for the fastest variant in one situation. It knows nothing of drivers or of budgets.
//
// It climbs from the launch as written: first the code, then the shape, then the ids to a
// work-item, and again from each new champion until none of its neighbours is left. Times are
// compared only within one trial, where all entrants had the same inputs.
#pragma once

#include "tune/trial.hpp"
#include "tune/variant.hpp"

#include <map>

namespace clinch::inline v1::detail {

// What is known, and kept for the next run.
struct Standing {
    Variant champion;
    double pace = 1; // its time, as a share of that as written
    // The same for all that have been decided on. They gave the same bytes, unless it is `failed`.
    std::map<Variant, double> paces = {};
    bool confirmed = true; // the champion has held its own in a later trial than it won
    bool settled = false;
    Constants steady = {}; // when it settled
    double usual = 0;      // the champion's nanoseconds for a work-item since then, or 0
};

// What may be tried.
struct Leeway {
    bool may_restrict = false;
    Constants constants = {};
    std::vector<Sides> shapes = {}; // the likeliest winners first
    std::vector<Ids> ids = {};      // each is tried if the one before has won
    bool shape_first = false;       // the first shape all but always wins
};

class Contest {
public:
    static constexpr double failed = 1e9;

    Contest(const Variant& as_written, Bars& kernel_bars)
        : written(as_written), standing{as_written}, bars_(kernel_bars) {}

    // The variants to try next. If there are none and the champion is confirmed, it is over.
    std::vector<Variant> challengers(const Leeway& leeway) const;
    // For a trial: the launch as written, the champion if that is another, and the challengers.
    std::vector<Variant> entrants(std::span<const Variant> some) const;

    // The two halves of a trial's verdict, in this order. The bytes always count. The first run
    // must have a time.
    void judge_bytes(std::span<const Variant> entrants, std::span<const Run> runs);
    void judge_times(std::span<const Variant> entrants, std::span<const Run> runs);
    // For one that cannot be built or launched.
    void strike(const Variant& variant);
    // Replaces the champion if it is barred.
    void heed_bars();
    // Forgets the variants that have a constant which is not among these.
    void keep_to(const Constants& steady);
    // Goes on from an earlier run. What failed then may work now.
    void resume(Standing earlier);
    // Forgets all times, since the work has changed.
    void reopen();

    // The best that is known to be clearly faster than the launch as written, of those whose
    // constants are among these; or else that launch.
    const Variant& best_with(const Constants& steady) const;

    const Variant written; // NOLINT(*-avoid-const-or-ref-data-members)
    Standing standing;

private:
    // The nanoseconds of a variant and its rival in the trials that they have shared.
    struct Score {
        double own = 0, rival = 0;
        unsigned trials = 0;
    };

    bool is_barred(const Variant& variant) const;
    bool is_sound(const Variant& variant) const;                // neither barred nor struck
    bool is_within(const Variant& variant, double share) const; // of the champion's time
    bool has_lost_clearly(const Sides& shape, bool restricts) const;
    std::vector<Variant> untried(std::vector<Variant> variants) const;
    std::vector<Code> codes(const Leeway& leeway, Ids ids) const;
    void crown(Variant variant, double pace);
    void depose(double pace, const Constants& steady);

    Bars& bars_;
    std::map<Variant, Score> scores_; // of the undecided challengers, against the champion
    Score defence_;                   // of the champion, against the launch as written
};

} // namespace clinch::inline v1::detail
