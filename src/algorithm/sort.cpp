#include "algorithm/checks.hpp"
#include "algorithm/plan.hpp"
#include "clinch_groups_sort_cl.hpp"
#include "clinch_permute_cl.hpp"
#include "clinch_serial_sort_cl.hpp"
#include "driver/fail.hpp"

#include <algorithm>
#include <bit>

namespace clinch::inline v1::detail {
namespace algorithm {
namespace {

constexpr std::size_t digit_count = 256;

// A radix sort of keys, with values of 1, 2, 4 or 8 bytes or with none.
class Sorter {
public:
    Sorter(const Array& keys, const std::optional<Array>& values, Order order, Caller caller)
        : plan_(keys, caller), n_(keys.size()), key_size_(keys.type->size),
          value_size_(values ? values->type->size : 0), keys_(keys),
          // Values move as integers, whatever they are.
          values_(values ? Array(values->bytes, unsigned_type(value_size_)) : Buffer<cl_uchar>()),
          spare_keys_(plan_.temporary(keys_.bytes.size()), *keys_.type),
          spare_values_(plan_.temporary(values_.bytes.size()), *values_.type) {
        const bool is_signed = keys.type->base != unsigned_type(key_size_).base;
        const cl_ulong sign = cl_ulong{1} << (8 * key_size_ - 1);
        flip_ = (is_signed ? sign : 0) ^ (order == Order::descending ? sign | (sign - 1) : 0);
        prelude_.text = fmt::format("#define K {}\n#define FLOATING {:d}\n#define STAGED {}\n",
                                    unsigned_type(key_size_).name, is_floating(*keys.type),
                                    unsigned_type(widest()).name);
        if (values)
            prelude_.text += fmt::format("#define V {}\n", unsigned_type(value_size_).name);
    }

    void run() {
        const auto [first, second] = plan_.prepare([&] {
            const Program program =
                plan_.build(clinch_serial_sort_cl, clinch_groups_sort_cl, shape(), prelude_);
            const bool serial = plan_.method() == Method::serial;
            return std::pair(plan_.kernel(program, serial ? "sort_alone" : "count"),
                             plan_.kernel(program, serial ? "sort_step" : "scatter"));
        });
        if (plan_.method() == Method::serial)
            by_spans(first, second);
        else
            by_tiles(first, second);
    }

private:
    std::size_t widest() const { return std::max(key_size_, value_size_); }

    Shape shape() const { return plan_.fit(sort_shape(plan_.method(), widest()), light_rows.sort); }

    void by_spans(const Kernel& alone, const Kernel& step) const {
        const Spans spans = plan_.split(n_, shape());
        if (spans.count == 1) {
            plan_.launch(alone, 1, keys_, spare_keys_, values_, spare_values_, n_, flip_);
            return;
        }
        const auto surveys = plan_.temporary<cl_uint>(spans.count);
        const auto counts = plan_.temporary<cl_uint>(spans.count * digit_count);
        const auto take_step = [&](std::size_t number) {
            plan_.launch(step, spans.count, keys_, spare_keys_, values_, spare_values_, n_, flip_,
                         surveys, counts, spans.length, number);
        };
        take_step(0);
        if (spans.many)
            inclusive_scan(surveys, surveys, {"a | b", 0}, plan_.caller());
        for (std::size_t pass = 0; pass < key_size_; ++pass) {
            take_step(2 * pass + 1);
            if (spans.many)
                exclusive_scan(counts, counts, Op::sum, plan_.caller());
            take_step(2 * pass + 2);
        }
        take_step(2 * key_size_ + 1);
    }

    void by_tiles(const Kernel& count, const Kernel& scatter) {
        const std::size_t tiles = divide_up(n_, shape().tile());
        const bool warps = plan_.method() == Method::warps;
        const auto table = warps ? plan_.zeroed<cl_uint>((key_size_ + 1 + 2 * tiles) * digit_count)
                                 : plan_.temporary<cl_uint>(tiles * digit_count);
        if (warps) {
            const Spans spans = plan_.split(n_, {shape().group, 8});
            plan_.launch(count, spans.count, keys_, table, n_, spans.length, flip_);
        }
        for (std::size_t pass = 0; pass < key_size_; ++pass) {
            if (!warps) {
                plan_.launch(count, tiles, keys_, table, n_, pass, flip_);
                exclusive_scan(table, table, Op::sum, plan_.caller());
            }
            plan_.launch(scatter, tiles, keys_, spare_keys_, values_, spare_values_, table, n_,
                         pass, flip_);
            std::swap(keys_, spare_keys_);
            std::swap(values_, spare_values_);
        }
        if (key_size_ % 2 == 1) {
            keys_.bytes.copy_to(spare_keys_.bytes, plan_.caller());
            if (value_size_ != 0)
                values_.bytes.copy_to(spare_values_.bytes, plan_.caller());
        }
    }

    Plan plan_;
    std::size_t n_, key_size_, value_size_;
    Array keys_, values_, spare_keys_, spare_values_;
    cl_ulong flip_ = 0; // see digits.h
    Prelude prelude_;
};

void sort_by_positions(const Array& keys, const Array& values, Order order, Caller caller) {
    const Plan plan(keys, caller);
    const Program program = plan.build(clinch_permute_cl, clinch_permute_cl, {1, 1}, {});
    const std::size_t n = keys.size();
    const Launch each(Range(n).padded(), caller);
    const auto positions = plan.temporary<cl_uint>(n);
    const auto moved = plan.temporary(values.bytes.size());
    program.kernel("positions", caller)(each, positions, n);
    Sorter(keys, positions, order, caller).run();
    // No more bytes in one launch, so that loops stay short; see shapes.hpp.
    constexpr std::size_t most_bytes = 16 << 10;
    const std::size_t size = values.type->size;
    const Kernel gather = program.kernel("gather", caller);
    for (std::size_t begin = 0; begin < size; begin += most_bytes)
        gather(each, values.bytes, moved, positions, n, size, begin,
               std::min(begin + most_bytes, size));
    moved.copy_to(values.bytes, caller);
}

} // namespace
} // namespace algorithm

void sort(const Array& keys, const std::optional<Array>& values, Order order, Caller caller) {
    using namespace algorithm;
    const char* name = values ? "sort_by_key" : "sort";
    check_length(name, keys, caller);
    check_readable(name, "keys", keys, caller);
    check_writable(name, "keys", keys, caller);
    if (values) {
        check_same_length(name, keys, *values, caller);
        check_readable(name, "values", *values, caller);
        check_writable(name, "values", *values, caller);
    }
    if (keys.size() < 2)
        return;
    if (values && values->bytes.queue(caller).context() != keys.bytes.queue(caller).context())
        refuse(CL_INVALID_CONTEXT, caller,
               "sort_by_key got keys and values of different contexts; copy_to moves data between "
               "engines");
    if (values && in_place(name, keys, *values, caller))
        Sorter(keys, std::nullopt, order, caller).run();
    else if (values && (values->type->size > 8 || !std::has_single_bit(values->type->size)))
        sort_by_positions(keys, *values, order, caller);
    else
        Sorter(keys, values, order, caller).run();
}

} // namespace clinch::inline v1::detail
