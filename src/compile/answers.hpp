#pragma once

#include <atomic>
#include <map>
#include <mutex>

namespace clinch::inline v1::detail {

// Answers that are slow to work out, each worked out once. A thread waits only for the answer that
// it asks for. If the work throws, the next to ask tries again.
template <class Question, class Answer>
class Answers {
public:
    template <class Work>
    const Answer& get(const Question& question, Work work) {
        Slot& slot = slot_of(question);
        const std::scoped_lock lock(slot.mutex);
        if (!slot.ready) {
            slot.answer = work();
            slot.ready = true;
        }
        return slot.answer;
    }

    // Null unless it is there already.
    const Answer* find(const Question& question) {
        const Slot& slot = slot_of(question);
        return slot.ready ? &slot.answer : nullptr;
    }

private:
    struct Slot {
        std::mutex mutex;
        std::atomic<bool> ready{false};
        Answer answer;
    };

    Slot& slot_of(const Question& question) {
        const std::scoped_lock lock(mutex_);
        return slots_[question];
    }

    std::mutex mutex_;
    std::map<Question, Slot> slots_;
};

} // namespace clinch::inline v1::detail
