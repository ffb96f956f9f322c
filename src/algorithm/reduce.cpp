// Reductions of whole arrays, and of the rows or columns of a matrix.
#include "algorithm/fold.hpp"
#include "algorithm/primitives.hpp"
#include "clinch_groups_reduce_cl.hpp"
#include "clinch_lines_cl.hpp"
#include "clinch_serial_reduce_cl.hpp"
#include "compile/types.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cstring>
#include <random>

namespace clinch::inline v1::detail::algorithm {
namespace {

// See groups/finish.h. The result starts the buffer.
RawBuffer fold_in_one_launch(const Plan& plan, const Recipe& recipe, const TypeInfo& type,
                             std::size_t n) {
    static std::atomic<cl_ulong> last_tag = [] {
        std::random_device random;
        return std::uniform_int_distribution<cl_ulong>()(random);
    }();
    const Spans spans = plan.split(n);
    const std::size_t entry = sizeof(cl_ulong) * (1 + divide_up(type.size, sizeof(cl_ulong)));
    const Array board{
        recipe.call.temporary(recipe.queue, entry * (spans.count + 1), info<cl_uchar>),
        &info<cl_ulong>};
    plan.launch(plan.kernel("reduce"), spans.count, board, n, spans.length, ++last_tag);
    return board.bytes;
}

// The totals of the spans. With `to_the_end`, it goes on over those until one is left, and puts the
// start in front of that.
RawBuffer fold_spans(const Call& call, const Queue& queue, const Fold& fold, Tree values,
                     std::span<const Tree> stores, std::size_t n, bool to_the_end) {
    for (;;) {
        Recipe recipe(call, queue);
        recipe.add("load", Recipe::Form::wide, {}, values, std::exchange(stores, {}));
        fold.finish(recipe);
        const Plan plan =
            fold.plan(recipe,
                      {fold.built_in ? Primitive::reduce : Primitive::scan, clinch_serial_reduce_cl,
                       clinch_groups_reduce_cl, recipe.burden(fold.type().size), n},
                      to_the_end);
        if (plan.method() == Method::warps && to_the_end && fold.built_in)
            return fold_in_one_launch(plan, recipe, fold.type(), n);
        const bool at_once = to_the_end && n <= most_spans && plan.method() != Method::serial;
        const Spans spans = at_once ? Spans{1, n} : plan.split(n);
        const Array totals{call.temporary(queue, spans.count, fold.type()), &fold.type()};
        plan.launch(plan.kernel("reduce"), spans.count, totals, n, spans.length,
                    cl_uint{spans.count == 1});
        if (spans.count == 1 || !to_the_end)
            return totals.bytes;
        values = array_of(totals.bytes, fold.type());
        n = spans.count;
    }
}

// In halves, for the reason that cascade.h gives. The totals hold no NaN unless they are sums.
void fold_on_host(const RawBuffer& totals, Base base, Combiner::Kind how, void* result,
                  Caller caller) {
    with_scalar(base, [&]<class T>(T) {
        if constexpr (Number<T>) {
            using Sum = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
            std::vector<T> parts = Buffer<T>(totals).download(caller);
            for (std::size_t count = parts.size(); count > 1; count = divide_up(count, 2))
                for (std::size_t i = 0; i < count / 2; ++i) {
                    const T a = parts[i], b = parts[divide_up(count, 2) + i];
                    parts[i] = how == Combiner::Kind::sum
                                   ? static_cast<T>(static_cast<Sum>(a) + static_cast<Sum>(b))
                               : how == Combiner::Kind::min ? std::min(a, b)
                                                            : std::max(a, b);
                }
            std::memcpy(result, parts.data(), sizeof(T));
        }
    });
}

void refuse_empty_extreme(const Job& job, const Call& call) {
    if (job.how->kind == Combiner::Kind::argmin || job.how->kind == Combiner::Kind::argmax)
        call.refuse(CL_INVALID_BUFFER_SIZE, "there is no element, and so no index");
}

// Jobs that run together.
class Pass {
public:
    explicit Pass(std::span<const Job* const> jobs) : call_{jobs[0]->name, jobs[0]->caller} {
        for (const Job* job : jobs) {
            const Node& values = call_.accept(job->values);
            call_.check_length(n_, values.length);
            const Queue* own = job->out.state ? &job->out.queue(call_.caller) : values.queue;
            queue_ = queue_ != nullptr ? queue_ : own;
            if (job->how) {
                hows_.push_back(&*job->how);
                reduced_.push_back(job->values);
            } else {
                call_.check_length(n_, job->out.bytes() / values.type->size);
                outs_.push_back(job->out);
                assigned_.push_back(job->values);
            }
        }
        n_ = call_.length({}, n_);
        for (const Job* job : jobs)
            if (n_ == 0 && job->how)
                refuse_empty_extreme(*job, call_);
    }

    std::vector<Tree> run() const {
        std::vector<Tree> results;
        if (n_ == 0) {
            for (std::size_t i = 0; i < hows_.size(); ++i)
                results.push_back(queue_ != nullptr ? placed_on(start(i), *queue_, call_.caller)
                                                    : start(i));
        } else if (hows_.empty()) {
            assign_all(call_, queue(), n_, assigned_, outs_);
        } else {
            const Fold fold(hows_, reduced_);
            const RawBuffer total = totals(fold, true);
            for (std::size_t i = 0; i < hows_.size(); ++i)
                results.push_back(scalar_of(total,
                                            hows_.size() == 1 ? 0 : fold.type().fields[i].offset,
                                            *reduced_[i]->type));
        }
        return results;
    }

    void run_to_host(std::span<void* const> results) const {
        if (n_ == 0) {
            for (std::size_t i = 0; i < hows_.size(); ++i)
                std::memcpy(results[i], start(i)->text.data(), reduced_[i]->type->size);
            return;
        }
        const TypeInfo& first = *reduced_[0]->type;
        // Folding the totals of the spans here spares a launch.
        if (hows_.size() == 1 && hows_[0]->kind <= Combiner::Kind::max && is_scalar(first) &&
            first.base != Base::f16) {
            fold_on_host(totals(Fold(hows_, reduced_), false), first.base, hows_[0]->kind,
                         results[0], call_.caller);
            return;
        }
        const std::vector<Tree> each = run();
        std::vector<char> bytes(each.back()->offset + each.back()->type->size);
        each[0]->buffer.read(bytes.data(), 0, {bytes.size(), 1}, call_.caller);
        for (std::size_t i = 0; i < each.size(); ++i)
            std::memcpy(results[i], bytes.data() + each[i]->offset, each[i]->type->size);
    }

private:
    Tree start(std::size_t i) const { return start_of(*hows_[i], *reduced_[i]->type); }
    Queue queue() const { return queue_ != nullptr ? *queue_ : call_.queue({}); }

    RawBuffer totals(const Fold& fold, bool to_the_end) const {
        std::vector<Tree> stores(outs_.size());
        std::ranges::transform(outs_, assigned_, stores.begin(), stored);
        return fold_spans(call_, queue(), fold, packed(reduced_), stores, n_, to_the_end);
    }

    Call call_;
    std::size_t n_ = no_length;
    const Queue* queue_ = nullptr;
    std::vector<const Combiner*> hows_;
    std::vector<Tree> reduced_, assigned_;
    std::vector<RawBuffer> outs_;
};

// What a line's total becomes: with the start in front, and an index counted along the line.
Tree line_result(const Job& job, const Tree& total, Lines lines, std::size_t columns) {
    if (job.how->kind == Combiner::Kind::text)
        return combined(*job.how, job.how->start, total);
    if (job.how->kind <= Combiner::Kind::max)
        return total;
    const std::vector<Tree> extreme = parts(total);
    return made_of(*total->type,
                   std::array{extreme[0], binary(extreme[1], lines == Lines::rows ? "%" : "/",
                                                 number(columns))});
}

} // namespace

Tree numbered(const Tree& tree, const TypeInfo& extreme) {
    return made_of(extreme,
                   std::array{tree, index_of(tree->length == no_length ? 1 : tree->length)});
}

std::vector<Tree> run(std::span<const Job* const> jobs) { return Pass(jobs).run(); }

void reduce(std::span<const Job* const> jobs, std::span<void* const> results) {
    Pass(jobs).run_to_host(results);
}

std::size_t find(const Tree& condition, std::string_view name, Caller caller) {
    const Call call{name, caller};
    const std::size_t n = call.length({condition});
    if (n == 0)
        return 0;
    const Queue queue = call.queue({condition});
    const Combiner least{Combiner::Kind::min};
    const Tree places = chosen(condition, index_of(n), constant<cl_uint>(UINT32_MAX));
    const Fold fold(least, places);
    // On a CPU a wait costs little beside a long pass, so the start of the array is tried first.
    for (std::size_t part = queue.device().kind() == DeviceKind::cpu ? first_searched : n;;
         part *= search_growth) {
        part = part <= n / search_growth ? part : n;
        cl_uint first = 0;
        fold_on_host(fold_spans(call, queue, fold, places, {}, part, false), Base::u32, least.kind,
                     &first, caller);
        if (first < n || part == n)
            return std::min<std::size_t>(first, n);
    }
}

// Each launch folds chunks of every line, and so makes a matrix with shorter lines.
RawBuffer reduce_lines(const Job& job, Lines lines, std::size_t columns, Caller caller) {
    const bool by_rows = lines == Lines::rows;
    const Call call{by_rows ? "reduce_rows" : "reduce_columns", caller};
    Tree values = job.values;
    const std::size_t n = call.length({values});
    if (columns == 0 ? n != 0 : n % columns != 0)
        call.refuse(
            CL_INVALID_BUFFER_SIZE,
            fmt::format("{} elements are no whole number of rows with {} columns", n, columns));
    if (n == 0 && (by_rows || columns == 0))
        return call.nothing(values);
    const Queue queue = call.queue({values});
    const Fold fold(*job.how, values);
    const std::size_t count = call.length({}, by_rows ? n / columns : columns);
    if (n == 0) {
        refuse_empty_extreme(job, call);
        RawBuffer starts = call.temporary(queue, count, fold.type());
        assign(starts, fold.start, caller);
        return starts;
    }
    // A CPU takes a row in lanes, each with a chain of its own.
    const bool in_lanes = by_rows && fold.built_in && can_widen(fold.type()) &&
                          has_long_spans(queue.device(), caller);
    const std::size_t most = chain_length * (in_lanes ? row_chains : 1);
    for (std::size_t length = n / count;;) {
        const std::size_t chunks = divide_up(length, most), outputs = count * chunks;
        const RawBuffer out = call.temporary(queue, outputs, fold.type());
        const Tree total = given("total", fold.type());
        Recipe recipe(call, queue);
        recipe.add("load", Recipe::Form::wide, {}, values);
        recipe.add(
            "store", Recipe::Form::plain, {total}, {},
            std::array{stored(out, chunks == 1 ? line_result(job, total, lines, columns) : total)});
        fold.finish(recipe);
        const Plan plan = fold.plan(recipe, {Primitive::lines, clinch_lines_cl, clinch_lines_cl,
                                             recipe.burden(fold.type().size), outputs});
        const Spans spans = plan.tiles(outputs);
        plan.launch(plan.kernel("reduce_lines"), spans.count, outputs, spans.length, count, length,
                    chunks, most, cl_uint{by_rows});
        if (chunks == 1)
            return out;
        values = array_of(out, fold.type());
        length = chunks;
    }
}

} // namespace clinch::inline v1::detail::algorithm
