#include "launch/placing.hpp"

#include "driver/fail.hpp"
#include "launch/alignment.hpp"
#include "launch/matching.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

template <class T>
using PerArgument = SmallVector<T, 12>;

class Placer {
public:
    Placer(const KernelState& kernel, std::span<const Arg> args, CheckedArguments checked,
           Caller caller)
        : kernel_(kernel), core_(kernel.instance->core), args_(args), checked_(checked),
          caller_(caller) {}

    void run() {
        PerArgument<std::size_t> indices;
        PerArgument<Demand> demands;
        PerArgument<char> copied;
        PerArgument<std::uint64_t> offsets;
        for (std::size_t i = 0; i < args_.size(); ++i) {
            copied.push_back(0);
            offsets.push_back(0);
            const BufferState* buffer = buffer_at(i);
            if (buffer == nullptr)
                continue;
            const Parameter& p = core_.signature[i];
            indices.push_back(i);
            demands.push_back({buffer, p.writes,
                               !is_aligned_for(i, *buffer) ||
                                   !(buffer->has_handle() || can_use_whole(i, *buffer)),
                               p.kind == Parameter::Kind::constant});
        }
        if (std::ranges::any_of(demands, &Demand::needs_copy))
            checked_.copies = make_copies({demands.begin(), demands.end()}, kernel_.queue, caller_);
        for (std::size_t at = 0; at < demands.size(); ++at) {
            const std::size_t i = indices[at];
            const BufferState& buffer = *demands[at].buffer;
            if (const BufferState* copy =
                    checked_.copies.empty() ? nullptr : checked_.copies[at].state.get()) {
                checked_.settings.more().stand_ins.add(buffer, *copy, demands[at].writes,
                                                       checked_.uses, caller_);
                copied[i] = 1;
                offsets[i] = set(i, *copy);
            } else if (!is_plain(buffer)) {
                offsets[i] = set(i, buffer);
            }
        }
        if (std::ranges::count(args_, Arg::Kind::image, &Arg::kind) != 0)
            check_images({copied.begin(), copied.end()});
        if (std::ranges::any_of(offsets, [](std::uint64_t offset) { return offset != 0; }))
            use_entry({offsets.begin(), offsets.end()});
    }

private:
    const BufferState* buffer_at(std::size_t index) const {
        const Arg& arg = args_[index];
        const auto* buffer =
            arg.kind == Arg::Kind::buffer ? static_cast<const BufferState*>(arg.data) : nullptr;
        return buffer != nullptr && buffer->bytes != 0 ? buffer : nullptr;
    }

    bool is_aligned_for(std::size_t index, const BufferState& buffer) const {
        // A driver may work on a copy of wrapped memory, so both parts must be aligned.
        const std::uintptr_t address =
            buffer.memory->lent() | (buffer.is_aligned() ? 0 : buffer.offset);
        if (address % widest_alignment == 0)
            return true;
        if (core_.alignment == 0)
            core_.alignment = alignment_needed(core_.name, core_.signature, core_.module.unit());
        return address % (core_.alignment == that_of_the_elements ? alignment_of(*args_[index].type)
                                                                  : core_.alignment.load()) ==
               0;
    }

    // A raw kernel that the user has may have a state of their own, which an entry lacks.
    KernelCore* entry() const {
        KernelInstance& instance = *kernel_.instance;
        return instance.handed_out || !kernel_.reached.empty()
                   ? nullptr
                   : instance.program->entries.of(core_, caller_);
    }

    // As constant memory, the whole may be too large.
    bool can_use_whole(std::size_t index, const BufferState& buffer) {
        if (core_.signature[index].kind != Parameter::Kind::global || !buffer.may_use_whole())
            return false;
        if (buffer.offset != 0 && entry_ == nullptr)
            entry_ = entry();
        return buffer.offset == 0 || entry_ != nullptr;
    }

    // Returns the offset for the entry to add.
    std::uint64_t set(std::size_t index, const BufferState& buffer) {
        const bool aligned = is_aligned_for(index, buffer);
        const bool whole = aligned && !buffer.has_handle() && can_use_whole(index, buffer);
        const StoragePointer used = whole ? buffer.storage : with_handle(buffer, caller_);
        if (!used || !aligned)
            reject_argument(core_, index, CL_MISALIGNED_SUB_BUFFER_OFFSET,
                            fmt::format("it starts {} bytes into another argument, and one of the "
                                        "two is written; this kernel can take that on {} only at a "
                                        "multiple of {} bytes, so pass one buffer and an offset",
                                        buffer.offset, kernel_.queue.device().name(),
                                        kernel_.queue.device().alignment()),
                            caller_);
        checked_.settings.each[index] = {Arg::Kind::buffer,
                                         args_[index].type,
                                         sizeof(cl_mem),
                                         0,
                                         whole ? buffer.memory->storage.get() : used.get(),
                                         true};
        checked_.uses.push_back({used, core_.signature[index].writes});
        return whole ? buffer.offset : 0;
    }

    void use_entry(std::span<const std::uint64_t> offsets) {
        checked_.settings.entry = entry_;
        for (std::size_t i = 0; i < offsets.size(); ++i)
            if (core_.signature[i].kind == Parameter::Kind::global)
                checked_.settings.each.push_back({Arg::Kind::value, &type_of<cl_ulong>,
                                                  sizeof(cl_ulong), offsets[i], nullptr, true});
    }

    void check_images(std::span<const char> copied) const {
        std::vector<Writer> writers(args_.size());
        for (std::size_t i = 0; i < args_.size(); ++i)
            if (core_.signature[i].writes)
                writers[i] = args_[i].kind == Arg::Kind::image
                                 ? Writer::of(*static_cast<const ImageState*>(args_[i].data))
                                 : Writer{buffer_at(i), copied[i] != 0};
        if (const auto clash = find_clash(writers))
            reject_argument(core_, clash->first, CL_INVALID_ARG_VALUE,
                            fmt::format("on {} this image or argument {} lies over a copy of its "
                                        "memory, so the two may not write the same bytes",
                                        kernel_.queue.device().name(), clash->second + 1),
                            caller_);
    }

    const KernelState& kernel_;
    KernelCore& core_;
    std::span<const Arg> args_;
    CheckedArguments checked_;
    Caller caller_;
    KernelCore* entry_ = nullptr;
};

} // namespace

void place_memory(const KernelState& kernel, std::span<const Arg> args, CheckedArguments checked,
                  Caller caller) {
    Placer(kernel, args, checked, caller).run();
}

} // namespace clinch::inline v1::detail
