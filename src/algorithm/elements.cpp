#include "algorithm/elements.hpp"

#include "compile/answers.hpp"
#include "compile/types.hpp"
#include "driver/process.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <deque>

namespace clinch::inline v1::detail::algorithm {
namespace {

constexpr auto builtin_types = [] {
    std::array<std::array<TypeInfo, lane_counts.size()>, type_names.size()> all{};
    for (std::size_t base = 0; base < all.size(); ++base)
        for (std::size_t column = 0; column < lane_counts.size(); ++column)
            all[base][column] = builtin_type(static_cast<Base>(base), lane_counts[column]);
    return all;
}();

constexpr TypeInfo complex_type(Base base) {
    TypeInfo type = builtin_type(base, 2);
    type.is_complex = true;
    return type;
}

// A struct that is described at run time. There are only as many as the program has types.
struct MadeStruct {
    std::deque<std::string> names; // its own, and then those of its members
    std::vector<Field> fields;
    TypeInfo type{Base::record, 1, 0, {}};

    explicit MadeStruct(std::string name) : names{std::move(name)} { type.name = names.front(); }

    void add(const TypeInfo& member, std::size_t count = 0) {
        const std::size_t offset = round_up(end_, alignment_of(member));
        names.push_back(fmt::format("m{}", fields.size()));
        fields.push_back({names.back().c_str(), offset, &member, {count, 0, 0}});
        end_ = offset + size_of(fields.back());
        alignment_ = std::max(alignment_, alignment_of(member));
        type.fields = fields;
        type.size = round_up(end_, alignment_);
    }

private:
    static std::size_t round_up(std::size_t n, std::size_t step) {
        return (n + step - 1) / step * step;
    }
    std::size_t end_ = 0, alignment_ = 1;
};

template <class Question>
using MadeStructs = Answers<Question, std::unique_ptr<MadeStruct>>;

const TypeInfo& opaque_type(std::size_t size) {
    const auto make = [&] {
        auto made = std::make_unique<MadeStruct>(fmt::format("clinch_{}_bytes", size));
        const std::size_t word = size % sizeof(cl_uint) == 0 ? sizeof(cl_uint) : 1;
        made->add(unsigned_type(word), size / word);
        return made;
    };
    return immortal<MadeStructs<std::size_t>>().get(size, make)->type;
}

const TypeInfo& integers_like(const TypeInfo& type, bool is_unsigned) {
    const int width = std::countr_zero(builtin(type.base).size);
    return builtin(static_cast<Base>((2 * width) + (is_unsigned ? 1 : 0)), type.lanes);
}

} // namespace

const TypeInfo& builtin(Base base, unsigned lanes) {
    const auto column = std::ranges::find(lane_counts, lanes) - lane_counts.begin();
    return builtin_types.at(static_cast<std::size_t>(base)).at(static_cast<std::size_t>(column));
}

const TypeInfo& unsigned_like(const TypeInfo& type) { return integers_like(type, true); }
const TypeInfo& signed_like(const TypeInfo& type) { return integers_like(type, false); }

const TypeInfo& unsigned_type(std::size_t size) {
    return builtin(static_cast<Base>((2 * std::countr_zero(size)) + 1));
}

const TypeInfo& element_type(const TypeInfo& host) {
    static constexpr std::array complex_types{complex_type(Base::f32), complex_type(Base::f64)};
    if (host.is_complex && is_floating(host.element != nullptr ? *host.element : host))
        return complex_types.at(host.size == complex_types[0].size ? 0 : 1);
    if (!is_record(host))
        return builtin(host.base, host.lanes);
    // NOLINTNEXTLINE(*-const-ref-from-parameter): descriptions of types are static
    return host.name.empty() ? opaque_type(host.size) : host;
}

const TypeInfo& tuple_of(std::span<const TypeInfo* const> members) {
    // The name rests on the members alone, so that the text is the same in every run.
    const auto make = [&] {
        std::string name = fmt::format("clinch_tuple{}", members.size());
        for (const TypeInfo* member : members)
            name += fmt::format("_{}{}", member->is_complex ? "complex_" : "", member->name);
        auto made = std::make_unique<MadeStruct>(std::move(name));
        for (const TypeInfo* member : members)
            made->add(*member);
        return made;
    };
    using Members = std::vector<const TypeInfo*>;
    return immortal<MadeStructs<Members>>().get({members.begin(), members.end()}, make)->type;
}

bool holds_floats(const TypeInfo& type) {
    return is_floating(type) || std::ranges::any_of(type.fields, [](const Field& field) {
               return holds_floats(*field.type);
           });
}

bool can_widen(const TypeInfo& type) {
    if (!is_record(type))
        return type.lanes == 1;
    return std::ranges::all_of(type.fields, [](const Field& field) {
        return field.bounds[0] == 0 && can_widen(*field.type);
    });
}

std::vector<Part> parts_of(const TypeInfo& type) {
    std::vector<Part> parts;
    for (unsigned lane = 0; type.lanes > 1 && lane < type.lanes; ++lane)
        parts.push_back(
            {lane * builtin(type.base).size, &builtin(type.base), fmt::format(".s{:x}", lane)});
    for (const Field& field : type.fields) {
        const std::size_t count = size_of(field) / field.type->size;
        for (std::size_t i = 0; i < count; ++i) {
            std::string path = std::string(".") + field.name;
            std::size_t stride = count;
            for (const std::size_t bound : field.bounds) {
                if (bound == 0)
                    break;
                stride /= bound;
                path += fmt::format("[{}]", i / stride % bound);
            }
            parts.push_back({field.offset + (i * field.type->size), &element_type(*field.type),
                             std::move(path)});
        }
    }
    return parts;
}

} // namespace clinch::inline v1::detail::algorithm
