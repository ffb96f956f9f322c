#include "algorithm/primitives.hpp"
#include "clinch_groups_sort_cl.hpp"
#include "clinch_permute_cl.hpp"
#include "clinch_serial_sort_cl.hpp"

#include <algorithm>
#include <bit>

namespace clinch::inline v1::detail::algorithm {
namespace {

constexpr std::size_t digit_count = 256;

// A radix sort of keys, with values of 1, 2, 4 or 8 bytes or with none. It moves them back and
// forth, and so takes buffers and no expressions.
class Sorter {
public:
    Sorter(const Call& call, const Array& keys, const Array* values, Order order)
        : recipe_(call, keys.bytes.queue(call.caller)), n_(keys.size()), key_size_(keys.type->size),
          value_size_(values != nullptr ? values->type->size : 0), keys_(keys),
          // Values move as integers, whatever they are.
          values_{values != nullptr ? values->bytes : RawBuffer(),
                  &unsigned_type(std::max<std::size_t>(value_size_, 1))},
          spare_keys_(spare_for(keys_)), spare_values_(spare_for(values_)),
          plan_(recipe_,
                {widest() == 8 ? Primitive::wide_sort : Primitive::sort,
                 clinch_serial_sort_cl,
                 clinch_groups_sort_cl,
                 {.size = widest()},
                 n_},
                {{"K", 0, unsigned_type(key_size_).name},
                 {"FLOATING", is_floating(*keys.type)},
                 {"STAGED", 0, unsigned_type(widest()).name},
                 {"HAS_VALUES", values != nullptr},
                 {"V", 0, values_.type->name}}) {
        const cl_ulong sign = cl_ulong{1} << (8 * key_size_ - 1);
        flip_ = (is_signed(*keys.type) ? sign : 0) ^
                (order == Order::descending ? sign | (sign - 1) : 0);
    }

    void run() { plan_.method() == Method::serial ? by_spans() : by_tiles(); }

private:
    std::size_t widest() const { return std::max(key_size_, value_size_); }
    Caller caller() const { return recipe_.call.caller; }

    Array spare_for(const Array& array) const {
        return {recipe_.call.temporary(recipe_.queue, array.size(), *array.type), array.type};
    }
    Buffer<cl_uint> words(std::size_t count) const {
        return {recipe_.queue, count, uninitialized, {}, caller()};
    }

    void by_spans() const {
        const Spans spans = plan_.split(n_);
        if (spans.count == 1) {
            plan_.launch(plan_.kernel("sort_alone"), 1, keys_, spare_keys_, values_, spare_values_,
                         n_, flip_);
            return;
        }
        const Kernel step = plan_.kernel("sort_step");
        const auto surveys = words(spans.count), counts = words(spans.count * digit_count);
        const auto take_step = [&](std::size_t number) {
            plan_.launch(step, spans.count, keys_, spare_keys_, values_, spare_values_, n_, flip_,
                         surveys, counts, spans.length, number);
        };
        take_step(0);
        if (spans.many)
            inclusive_scan(surveys, surveys, {"a | b", 0}, caller());
        for (std::size_t pass = 0; pass < key_size_; ++pass) {
            take_step(2 * pass + 1);
            if (spans.many)
                scan_counts(raw_of(counts), false, caller());
            take_step(2 * pass + 2);
        }
        take_step(2 * key_size_ + 1);
    }

    void by_tiles() {
        const Kernel count = plan_.kernel("count"), scatter = plan_.kernel("scatter");
        const std::size_t tiles = plan_.tiles(n_).count;
        const bool warps = plan_.method() == Method::warps;
        const auto table =
            warps ? Buffer<cl_uint>(recipe_.queue, (key_size_ + 1 + 2 * tiles) * digit_count, {},
                                    caller())
                  : words(tiles * digit_count);
        if (warps) {
            const Spans spans = plan_.split(n_, {plan_.shape().group, 8});
            plan_.launch(count, spans.count, keys_, table, n_, spans.length, flip_);
        }
        for (std::size_t pass = 0; pass < key_size_; ++pass) {
            if (!warps) {
                plan_.launch(count, tiles, keys_, table, n_, pass, flip_);
                scan_counts(raw_of(table), false, caller());
            }
            plan_.launch(scatter, tiles, keys_, spare_keys_, values_, spare_values_, table, n_,
                         pass, flip_);
            std::swap(keys_, spare_keys_);
            std::swap(values_, spare_values_);
        }
        if (key_size_ % 2 == 1) {
            keys_.bytes.copy_to(spare_keys_.bytes, 1, caller());
            if (value_size_ != 0)
                values_.bytes.copy_to(spare_values_.bytes, 1, caller());
        }
    }

    Recipe recipe_;
    std::size_t n_, key_size_, value_size_;
    Array keys_, values_, spare_keys_, spare_values_;
    Plan plan_;
    cl_ulong flip_ = 0; // see digits.h
};

void sort_by_positions(const Call& call, const Array& keys, const Array& values, Order order) {
    const Recipe recipe(call, keys.bytes.queue(call.caller));
    const std::size_t n = keys.size(), size = values.type->size;
    const Array positions{evaluate(call, placed_on(index_of(n), recipe.queue, call.caller)),
                          &info<cl_uint>};
    const Buffer<cl_uchar> moved(call.temporary(recipe.queue, n, *values.type)),
        original(values.bytes);
    Sorter(call, keys, &positions, order).run();
    const Plan plan(recipe, {Primitive::single, clinch_permute_cl, clinch_permute_cl, {}, n});
    const Spans spans = plan.tiles(n);
    // No more bytes in one launch, so that loops stay short; see shapes.hpp.
    const std::size_t most_bytes = (32 << 10) / (plan.shape().rows * short_span_tiles);
    const Kernel permute = plan.kernel("permute");
    for (std::size_t begin = 0; begin < size; begin += most_bytes)
        plan.launch(permute, spans.count, original, moved, positions, n, spans.length, size, begin,
                    std::min(begin + most_bytes, size));
    moved.copy_to(original, call.caller);
}

} // namespace

void sort(const Array& keys, const Array* values, Order order, Caller caller) {
    const Call call{values != nullptr ? "sort_by_key" : "sort", caller};
    std::size_t n = call.length({}, keys.size());
    call.check_readable(keys.bytes, "keys");
    call.check_writable(keys.bytes, "keys");
    if (values != nullptr) {
        call.check_length(n, values->size());
        call.check_readable(values->bytes, "values");
        call.check_writable(values->bytes, "values");
    }
    if (n < 2)
        return;
    if (values == nullptr) {
        Sorter(call, keys, nullptr, order).run();
        return;
    }
    call.check_context(values->bytes, keys.bytes.queue(caller));
    const auto shift = keys.bytes.overlap(values->bytes);
    if (shift && (*shift != 0 || keys.type->size != values->type->size))
        call.refuse(CL_MEM_COPY_OVERLAP,
                    "the keys and the values overlap; give the same buffer or separate ones");
    if (values->type->size > 8 || !std::has_single_bit(values->type->size))
        sort_by_positions(call, keys, *values, order);
    else
        Sorter(call, keys, shift ? nullptr : values, order).run();
}

} // namespace clinch::inline v1::detail::algorithm
