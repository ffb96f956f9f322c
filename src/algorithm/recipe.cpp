#include "algorithm/recipe.hpp"

#include "compile/types.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace clinch::inline v1::detail::algorithm {
namespace {

bool are_same_bytes(const RawBuffer& a, const RawBuffer& b) {
    return a.overlap(b) == 0 && a.bytes() == b.bytes();
}

} // namespace

Recipe::Recipe(const Call& from, const Queue& on) : call(from), queue(on) {
    // Room for a short expression, in blocks that are still small for an allocator.
    steps.reserve(12);
    parameters.reserve(8);
    key.reserve(640);
}

void Recipe::add(const char* name, Form form, std::initializer_list<Tree> givens,
                 const Tree& result, std::span<const Tree> stores) {
    // Only stores can share a root with another, which spares the rest a look in `done_`.
    const auto root = [&](const Tree& tree) {
        roots_.push_back(tree);
        const Node& node = call.accept(tree);
        return stores.empty() || node.kind == Kind::store ? lay_out(node, none) : visit(tree, none);
    };
    const auto begin = static_cast<int>(steps.size());
    done_.clear();
    places_.clear();
    has_gather_ = false;
    std::ranges::for_each(givens, root);
    const int last = result ? root(result) : none;
    std::ranges::for_each(stores, root);
    const bool lanewise = !has_gather_ && (!result || can_widen(*result->type)) &&
                          std::all_of(steps.begin() + begin, steps.end(),
                                      [&](const Step& step) { return is_lanewise(step); });
    const Function function{
        name, form,    begin, static_cast<int>(steps.size()), static_cast<int>(givens.size()),
        last, lanewise};
    functions.push_back(function);
    extend(key, name, form, function.end, function.givens, last);
}

int Recipe::visit(const Tree& tree, int position) {
    if (tree->length == no_length)
        position = none;
    // A node with one owner comes up once, and reading an element again costs nothing.
    if (tree.use_count() == 1 || (tree->operands.size() == 0 && tree->kind != Kind::number))
        return lay_out(*tree, position);
    const auto [entry, is_new] = done_.try_emplace({tree.get(), position});
    if (is_new)
        entry->second = lay_out(*tree, position);
    return entry->second;
}

int Recipe::lay_out(const Node& node, int position) {
    const Tree* operands = node.operands.begin();
    if (node.kind == Kind::at) {
        has_gather_ = true;
        return visit(operands[0], visit(operands[1], position));
    }
    Step step{&node, position};
    if (node.kind == Kind::shift) {
        const int place = place_of(node, position);
        for (const int operand : {place, visit(operands[0], place), visit(operands[3], position)})
            step.operands.push_back(operand);
    } else {
        for (const Tree& operand : node.operands)
            step.operands.push_back(visit(operand, position));
    }
    return push(std::move(step));
}

// Shifts of shifts add up, and equal sums share a place. So a stencil that is applied n times has
// about n^2 steps, and not 2^n. Where an outer shift is past an end, the inner value is dropped.
int Recipe::place_of(const Node& shift, int position) {
    const Tree* operands = shift.operands.begin();
    const auto place = [&](int from, const Tree& offset) {
        return push({.node = &shift,
                     .position = from,
                     .is_place = true,
                     .operands = {visit(offset, none), visit(operands[2], none)}});
    };
    if (position == none || !step_at(position).is_place)
        return place(position, operands[1]);
    const auto value = [](const Node& number) {
        cl_long whole = 0;
        std::memcpy(&whole, number.text.data(), sizeof whole);
        return whole;
    };
    const int from = step_at(position).position;
    const cl_long sum = value(*operands[1]) + value(*step_at(step_at(position).operands[0]).node);
    const auto [entry, is_new] = places_.try_emplace({from, sum, value(*operands[2])});
    if (is_new) {
        const Tree offset = number(sum);
        roots_.push_back(offset);
        entry->second = place(from, offset);
    }
    return entry->second;
}

int Recipe::push(Step&& step) {
    const Node& node = *step.node;
    if (steps.size() == most_steps)
        call.refuse(CL_INVALID_VALUE,
                    fmt::format("the expression has more than {} operations; put parts of it into "
                                "buffers with eval",
                                most_steps));
    step.parameter = parameter_for(step);
    step.varies = node.kind == Kind::array || node.kind == Kind::index ||
                  node.kind == Kind::given || node.kind == Kind::shift || node.kind == Kind::store;
    step.may_fault = node.kind == Kind::check;
    has_checks = has_checks || step.may_fault;

    const auto brief = [](auto small) { return static_cast<std::int16_t>(small); };
    static_assert(most_steps < INT16_MAX);
    extend(key, node.kind, step.is_place, node.type, node.code.one, brief(step.position),
           brief(step.parameter), brief(step.operands.size()));
    // A type's address may be another's after a library is unloaded, so a struct's name counts too.
    if (is_record(*node.type))
        extend_by_text(key, node.type->name);
    if (node.kind == Kind::scalar)
        extend(key, node.offset);
    else if (node.kind >= Kind::constant)
        extend_by_text(key, node.text);
    if (node.kind == Kind::formula)
        extend_by_text(key, node.names);
    for (const int operand : step.operands) {
        const Step& earlier = step_at(operand);
        step.varies = step.varies || earlier.varies;
        step.may_fault = step.may_fault || earlier.may_fault;
        extend(key, brief(operand));
    }
    steps.push_back(std::move(step));
    return static_cast<int>(steps.size()) - 1;
}

int Recipe::parameter_for(const Step& step) {
    const Node& node = *step.node;
    const auto added = [&](Parameter parameter) {
        parameters.push_back(std::move(parameter));
        return static_cast<int>(parameters.size()) - 1;
    };
    if (node.kind == Kind::number)
        return added({.number = &node, .type = node.type});
    if (node.kind != Kind::array && node.kind != Kind::scalar && node.kind != Kind::store)
        return none;

    const bool written = node.kind == Kind::store;
    const TypeInfo* type = node.kind == Kind::scalar ? &builtin(Base::u8) : node.type;
    const bool anywhere =
        written ? node.operands.size() > 1 : node.kind == Kind::scalar || step.position != none;
    const auto known = std::ranges::find_if(parameters, [&](const Parameter& each) {
        return !written && !each.written && each.type == type &&
               are_same_bytes(each.buffer, node.buffer);
    });
    if (known != parameters.end()) {
        known->anywhere = known->anywhere || anywhere;
        return static_cast<int>(known - parameters.begin());
    }
    written ? call.check_writable(node.buffer, "output")
            : call.check_readable(node.buffer, "input");
    call.check_context(node.buffer, queue);
    if (++buffers_ > most_buffers)
        call.refuse(CL_INVALID_VALUE,
                    fmt::format("the expression has more than {} buffers; put parts of it together "
                                "with eval",
                                most_buffers));
    return added({.buffer = node.buffer, .type = type, .written = written, .anywhere = anywhere});
}

bool Recipe::is_lanewise(const Step& step) const {
    const Node& node = *step.node;
    if (!step.varies)
        return !step.may_fault;
    const auto widens = [&](int operand) { return can_widen(*step_at(operand).node->type); };
    if (!can_widen(*node.type) || !std::ranges::all_of(step.operands, widens))
        return false;
    switch (node.kind) {
    case Kind::array: return is_scalar(*node.type);
    case Kind::store: return is_scalar(*node.type) && node.operands.size() == 1;
    case Kind::given:
    case Kind::index:
    case Kind::shift: return true;
    default: return node.code.lanes != nullptr;
    }
}

void Recipe::separate(Parameter& read) {
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const Parameter& other = parameters[i];
        if (!other.written || &other == &read || !other.buffer.overlap(read.buffer))
            continue;
        if (read.written)
            call.refuse(CL_MEM_COPY_OVERLAP, "two outputs overlap; give separate ones");
        // Each work-item reads its own elements before it writes them.
        if (!read.anywhere && !other.anywhere && read.type == other.type &&
            are_same_bytes(read.buffer, other.buffer)) {
            read.same_as = static_cast<int>(i);
            return;
        }
        const RawBuffer copy = call.temporary(queue, read.buffer.bytes(), info<cl_uchar>);
        read.buffer.on(queue, call.caller).copy_to(copy, 1, call.caller);
        read.buffer = copy;
        return;
    }
}

// Some drivers misread structs that are arguments, and halves may not be any.
void Recipe::spill_numbers() {
    // A buffer may come with an offset, and a number with padding in front.
    constexpr std::size_t all_arguments = 1024, of_the_kernel = 128, of_a_buffer = 16, widest = 16;
    std::size_t room = all_arguments - of_the_kernel - (buffers_ * of_a_buffer);
    std::string bytes;
    for (Parameter& each : parameters) {
        if (each.number == nullptr)
            continue;
        const std::size_t size = each.type->size <= 8 ? 8 : 2 * widest;
        if (!is_record(*each.type) && each.type->base != Base::f16 && each.type->size <= widest &&
            size <= room) {
            room -= size;
            continue;
        }
        const std::size_t alignment = alignment_of(*each.type);
        bytes.resize(divide_up(bytes.size(), alignment) * alignment);
        each.spilled = bytes.size();
        bytes += each.number->text;
    }
    if (!bytes.empty())
        spill = RawBuffer::upload(queue, bytes.data(), {bytes.size(), 1}, {}, call.caller);
}

void Recipe::seal() {
    for (Parameter& each : parameters) {
        if (each.number == nullptr)
            separate(each);
        extend(key, each.same_as);
    }
    spill_numbers();
}

Burden Recipe::burden(std::size_t size) const {
    constexpr std::size_t widest_load = 16;
    Burden burden{
        .size = size, .widest = 0, .can_widen = true, .is_lanewise = true, .is_aligned = true};
    for (const Step& step : steps)
        burden.weight += step.node->kind >= Kind::call ? step.node->code.weight : 0;
    for (const Parameter& each : parameters) {
        if (each.number != nullptr)
            continue;
        burden.widest = std::max(burden.widest, each.type->size);
        burden.is_aligned = burden.is_aligned && each.buffer.is_aligned_to(widest_load);
    }
    burden.widest = burden.widest != 0 ? burden.widest : size;
    for (const Function& function : functions) {
        burden.is_lanewise =
            burden.is_lanewise && (function.is_lanewise || function.form == Form::plain);
        burden.can_widen =
            burden.can_widen && (function.is_lanewise || function.form != Form::pure);
    }
    return burden;
}

std::vector<Arg> Recipe::arguments() const {
    constexpr std::size_t of_the_kernel = 12;
    std::vector<Arg> all;
    all.reserve(parameters.size() + of_the_kernel);
    for (const Parameter& each : parameters) {
        if (each.number != nullptr && !each.spilled)
            all.push_back({Arg::Kind::value, &builtin(each.type->base, each.type->lanes),
                           each.number->text.data()});
        else if (each.number == nullptr && each.same_as == none)
            all.push_back({Arg::Kind::buffer, each.type, each.buffer.state.get()});
    }
    if (spill.state)
        all.push_back({Arg::Kind::buffer, &info<cl_uchar>, spill.state.get()});
    if (has_checks)
        all.push_back({Arg::Kind::null});
    return all;
}

} // namespace clinch::inline v1::detail::algorithm
