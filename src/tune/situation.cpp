#include "tune/situation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace clinch::inline v1::detail {
namespace {

using Fit = Situation::Fit;
using Sharing = Situation::Sharing;

Fit fit_of(const Grid& grid, const Device& device) {
    constexpr std::size_t decent = 32;
    // Below this, the driver's worst choice may cost less than a second command.
    constexpr std::size_t least_awkward = 1 << 14;
    if (grid.group[0] != 0 || grid.size[0] % decent == 0)
        return Fit::even;
    if (volume(grid.size) < least_awkward)
        return Fit::uneven;
    // A CPU takes a whole short side as one group.
    const std::size_t longest = device.kind() >= DeviceKind::cpu ? 4096 : 256;
    std::size_t group = 1;
    for (unsigned d = 0; d < grid.dimensions && group < decent; ++d)
        group *= largest_divisor(grid.size[d], longest);
    return group < decent ? Fit::awkward : Fit::uneven;
}

Sharing sharing_of(const Operand& a, const Operand& b) {
    if (a.image != nullptr && b.image != nullptr && a.image->storage == b.image->storage)
        return a.writes || b.writes ? Sharing::tangled : Sharing::none;
    // Most pairs are told apart by this alone.
    if (a.buffer == nullptr || b.buffer == nullptr ||
        a.buffer->address().space != b.buffer->address().space)
        return Sharing::none;
    const auto shift = a.buffer->overlap(*b.buffer);
    if (!shift)
        return Sharing::none;
    const bool same = *shift == 0 && a.buffer->bytes == b.buffer->bytes &&
                      a.buffer->memory == b.buffer->memory && a.image == nullptr &&
                      b.image == nullptr;
    return same ? Sharing::whole : Sharing::tangled;
}

} // namespace

std::string Situation::name() const {
    return fmt::format("{} {} {} {:d} {} {:d} {:d} {:d}", spell(range.least, range.dimensions),
                       spell(range.group, 3), static_cast<int>(range.fit), range.has_offset,
                       static_cast<int>(memory.sharing), memory.by_entry, memory.aligned,
                       memory.lent);
}

Situation::OfRange situation_of(const Grid& grid, const Device& device) {
    Situation::OfRange range{
        grid.dimensions, {}, grid.group, fit_of(grid, device), grid.offset != Sides{}};
    std::ranges::transform(grid.size, range.least.begin(),
                           [](std::size_t side) { return std::bit_floor(side); });
    return range;
}

Situation::OfMemory situation_of(const PreparedLaunch& launch) {
    const Settings& settings = launch.work.settings;
    // Pointers in shared memory, and what the user has told a raw kernel, cannot be copied.
    Situation::OfMemory memory{settings.has_shared_memory || launch.work.shared ? Sharing::tangled
                                                                                : Sharing::none,
                               settings.entry != nullptr, true, false};
    for (const Operand* each = launch.operands.begin(); each != launch.operands.end(); ++each) {
        for (const Operand* earlier = launch.operands.begin(); earlier != each; ++earlier)
            memory.sharing = std::max(memory.sharing, sharing_of(*earlier, *each));
        if (each->buffer == nullptr)
            continue;
        if (each->image != nullptr && each->writes)
            memory.sharing = Sharing::tangled;
        memory.aligned = memory.aligned && is_plain(*each->buffer);
        memory.lent = memory.lent || each->buffer->memory->lent() != 0;
    }
    return memory;
}

} // namespace clinch::inline v1::detail
