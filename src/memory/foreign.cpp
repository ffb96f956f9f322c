// Foreign commands stand on an in-order queue between two of Clinch's own, which both name their
// memory. The first waits for the earlier uses, and the second is what later uses follow.
#include "driver/fail.hpp"
#include "memory/stand_ins.hpp"
#include "queue/recorder.hpp"

#include <clinch/memory/foreign.hpp>

#include <algorithm>

namespace clinch::inline v1 {
namespace detail {
namespace {

// The named memory as the foreign commands get it.
class Loans {
public:
    Loans(const Queue& queue, std::span<const MemoryUse> named, Caller caller)
        : handles(named.size()), queue_(queue), caller_(caller) {
        std::vector<Demand> demands;
        std::vector<cl_mem*> targets;
        std::vector<Writer> writers;
        for (std::size_t i = 0; i < named.size(); ++i) {
            const MemoryUse& use = named[i];
            if (use.image) {
                handles[i] = lend_image(state_of(use.image), use.writes);
                if (use.writes)
                    writers.push_back(Writer::of(state_of(use.image)));
            } else if (use.buffer.bytes() != 0) {
                const BufferState& buffer = *use.buffer.state;
                check_usable(buffer, use.writes);
                demands.push_back({&buffer, use.writes, !is_plain(buffer)});
                targets.push_back(&handles[i]);
            }
        }
        copies_ = make_copies(demands, queue, caller);
        for (std::size_t i = 0; i < demands.size(); ++i) {
            *targets[i] = lend_buffer(demands[i], copies_[i].state.get());
            if (demands[i].writes)
                writers.push_back({demands[i].buffer, copies_[i].state != nullptr});
        }
        if (find_clash(writers))
            refuse(CL_INVALID_MEM_OBJECT, caller,
                   "on {} an image or a buffer here lies over a copy of its memory, so the two may "
                   "not write the same bytes",
                   queue.device().name());
    }

    std::vector<cl_mem> handles;
    Uses uses;
    StandIns stand_ins;

private:
    void check_usable(const BufferState& buffer, bool writes) const {
        require_same_context(queue_, buffer.queue, "a foreign command", caller_);
        buffer.refuse_if_mapped(0, buffer.bytes, writes, caller_);
    }

    cl_mem lend_image(const ImageState& image, bool writes) {
        require_same_context(queue_, image.queue, "a foreign command", caller_);
        if (image.backing)
            check_usable(*image.backing, writes);
        if (image.stand_in)
            stand_ins.add(*image.backing, *image.stand_in, writes, uses, caller_);
        uses.push_back({image.storage, writes});
        return image.storage->handle();
    }

    cl_mem lend_buffer(const Demand& demand, const BufferState* copy) {
        if (copy != nullptr)
            stand_ins.add(*demand.buffer, *copy, demand.writes, uses, caller_);
        const BufferState& lent = copy != nullptr ? *copy : *demand.buffer;
        holds_.push_back(lent.memory->hold_still());
        const StoragePointer storage = with_handle(lent, caller_);
        if (!storage)
            refuse(CL_MISALIGNED_SUB_BUFFER_OFFSET, caller_,
                   "two of the buffers overlap, one is written, and on {} no handles can start so "
                   "far apart; name one buffer that holds both, and pass offsets",
                   queue_.device().name());
        uses.push_back({storage, demand.writes});
        return storage->handle();
    }

    const Queue& queue_;
    Caller caller_;
    std::vector<RawBuffer> copies_;
    std::vector<std::shared_ptr<void>> holds_; // go before the copies
};

} // namespace
} // namespace detail

MemoryUse reads(const Image& image, Caller caller) {
    state_of(image, caller);
    return {{}, image, false};
}

MemoryUse writes(const Image& image, Caller caller) {
    return {{}, reads(image, caller).image, true};
}

cl_mem& Foreign::handle_of(const MemoryUse& wanted) {
    const auto is_wanted = [&](const MemoryUse& use) {
        if (use.image || wanted.image)
            return use.image.native() == wanted.image.native();
        return use.buffer.bytes() == wanted.buffer.bytes() &&
               (use.buffer.bytes() == 0 ||
                (use.buffer.state->memory == wanted.buffer.state->memory &&
                 use.buffer.state->offset == wanted.buffer.state->offset));
    };
    const auto place =
        static_cast<std::size_t>(std::ranges::find_if(uses_, is_wanted) - uses_.begin());
    if (place == uses_.size())
        detail::refuse(CL_INVALID_MEM_OBJECT, caller_,
                       "the foreign commands ask for memory that they did not name; add it to the "
                       "list with reads() or writes()");
    return handles_[place];
}

void enqueue_foreign(const Queue& queue, std::string_view name, const std::vector<MemoryUse>& uses,
                     const std::function<void(Foreign&)>& enqueue, Caller caller) {
    using namespace detail;
    require_launch(caller);
    QueueState& given = state_of(queue, caller);
    if (!enqueue)
        refuse(CL_INVALID_VALUE, caller, "enqueue_foreign got an empty function");
    const Loans loans(queue, uses, caller);
    // Libraries count on the order of their commands, so another queue serves for one that has
    // none.
    Lane& lane = given.in_order ? *given.lane : lane_of(given.twin_in_order(caller));

    // Where a command needs an event, it needs a step.
    const auto mark = [](Steps& steps) {
        if (steps.has_events())
            steps.mark(Steps::Timed::yes);
    };
    Command opening{.name = intern(name),
                    .caller = caller,
                    .uses = loans.uses,
                    .want_event = recording(),
                    .beside_raw = true};
    Command closing = opening;
    if (!given.in_order)
        opening.after = {submit_marker(*given.lane, {}, caller)};
    opening.work = [mark, copies = loans.stand_ins](Steps& steps) {
        copies.copy_in(steps);
        mark(steps);
    };
    closing.role = opening.want_event ? Command::Role::kernel : Command::Role::helper;
    closing.want_event = !given.in_order;
    closing.started_by = submit(lane, std::move(opening));
    closing.work = [mark, copies = loans.stand_ins](Steps& steps) {
        mark(steps);
        copies.copy_back(steps);
    };
    const auto close = [&] {
        const EventPointer closed = submit(lane, std::move(closing));
        if (!given.in_order)
            submit_marker(*given.lane, {closed}, caller);
    };

    Foreign raw(uses, loans.handles, caller);
    raw.queue = lend_handle(lane, closing.started_by.get(), caller);
    try {
        enqueue(raw);
    } catch (...) {
        best_effort(close); // some may be enqueued
        throw;
    }
    close();
}

} // namespace clinch::inline v1
