#include "memory/stand_ins.hpp"

#include "memory/transfer.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

bool must_stay_together(const Demand& a, const Demand& b) {
    const auto shift = a.buffer->overlap(*b.buffer);
    return shift && !a.is_constant && !b.is_constant && (a.writes || b.writes || *shift == 0);
}

// The demand at `first`, and all that must stay with it or with one another.
std::vector<std::size_t> company_of(std::span<const Demand> demands, std::size_t first) {
    std::vector company{first};
    for (std::size_t at = 0; at < company.size(); ++at)
        for (std::size_t other = 0; other < demands.size(); ++other)
            if (std::ranges::count(company, other) == 0 &&
                must_stay_together(demands[company[at]], demands[other]))
                company.push_back(other);
    return company;
}

} // namespace

void StandIns::add(const BufferState& original, const BufferState& copy, bool written, Uses& uses,
                   Caller caller) {
    const StandIn& added = all_.emplace_back(
        StandIn{original.place(0, original.bytes, caller), copy.place(0, copy.bytes, caller),
                original.bytes, written && original.memory->access != Access::read_only});
    uses.push_back({added.original.storage, added.written});
    uses.push_back({added.copy.storage, true});
}

void StandIns::copy_in(Steps& steps) const {
    for (const StandIn& each : all_)
        copy_step(steps, each.original, each.copy, each.bytes, Steps::Timed::no);
}

void StandIns::copy_back(Steps& steps) const {
    for (const StandIn& each : all_)
        if (each.written)
            copy_step(steps, each.copy, each.original, each.bytes, Steps::Timed::no);
}

std::vector<RawBuffer> make_copies(std::span<const Demand> demands, const Queue& queue,
                                   Caller caller) {
    std::vector<RawBuffer> copies(demands.size());
    for (std::size_t i = 0; i < demands.size(); ++i) {
        if (!demands[i].needs_copy || copies[i].state)
            continue;
        const auto company = company_of(demands, i);
        std::uintptr_t first = UINTPTR_MAX, end = 0;
        for (const std::size_t member : company) {
            const BufferState& buffer = *demands[member].buffer;
            first = std::min(first, buffer.address().first);
            end = std::max(end, buffer.address().first + buffer.bytes);
        }
        const RawBuffer whole = RawBuffer::allocate(queue, {end - first, 1}, {}, false, caller);
        for (const std::size_t member : company) {
            const BufferState& buffer = *demands[member].buffer;
            copies[member] = whole.slice(buffer.address().first - first, {buffer.bytes, 1}, caller);
        }
    }
    return copies;
}

std::optional<std::pair<std::size_t, std::size_t>> find_clash(std::span<const Writer> writers) {
    for (std::size_t i = 0; i < writers.size(); ++i) {
        const Writer& image = writers[i];
        if (!image.is_image || image.buffer == nullptr)
            continue;
        for (std::size_t other = 0; other < writers.size(); ++other)
            if (other != i && writers[other].buffer != nullptr &&
                (image.copied || writers[other].copied) &&
                image.buffer->overlap(*writers[other].buffer))
                return std::pair(i, other);
    }
    return std::nullopt;
}

StoragePointer with_handle(const BufferState& buffer, Caller caller) {
    if (buffer.has_handle())
        return buffer.storage;
    if (!buffer.is_aligned())
        return nullptr;
    return std::make_shared<Storage>(buffer.memory->storage, buffer.offset, buffer.bytes,
                                     buffer.queue, caller);
}

} // namespace clinch::inline v1::detail
