#include "algorithm/spelling.hpp"

#include <clinch/compile/options.hpp>

#include <fmt/ranges.h>

namespace clinch::inline v1::detail::algorithm {

std::string literal_of(const TypeInfo& type, std::string_view bytes) {
    if (is_scalar(type))
        return fmt::format("({}){}", type.name, literal(type, bytes.data()));
    std::vector<std::string> values;
    for (const Part& part : parts_of(type)) {
        const std::string_view own = bytes.substr(part.offset, part.type->size);
        if (!is_record(type))
            values.push_back(literal_of(*part.type, own));
        else if (values.empty() || own.find_first_not_of('\0') != std::string_view::npos)
            values.push_back(part.path + " = " + literal_of(*part.type, own));
    }
    return is_record(type) ? fmt::format("({}){{{}}}", type.name, fmt::join(values, ", "))
                           : fmt::format("({})({})", type.name, fmt::join(values, ", "));
}

std::string Spelling::name_of(const TypeInfo& type, bool wide) {
    if (!wide)
        return std::string(type.name);
    if (!is_record(type))
        return fmt::format("{}{}", type.name, width);
    std::string name = fmt::format("clinch_lanes_of_{}", type.name);
    if (defined_.insert(name).second) {
        std::string members;
        for (const Field& field : type.fields)
            members += fmt::format("{} {}; ", name_of(*field.type, true), field.name);
        typedefs += fmt::format("typedef struct {{ {}}} {};\n", members, name);
    }
    return name;
}

std::string Spelling::spread(const TypeInfo& type, std::size_t count,
                             const std::function<std::string(std::size_t)>& each) {
    if (!is_record(type))
        return fmt::format("({})({})", name_of(type, true), listed(count, each));
    const std::string members = listed(type.fields.size(), [&](std::size_t i) {
        const Field& field = type.fields[i];
        return spread(*field.type, count,
                      [&](std::size_t k) { return each(k) + '.' + field.name; });
    });
    return fmt::format("({}){{{}}}", name_of(type, true), members);
}

std::string lane_of(const TypeInfo& type, const std::string& lanes, std::size_t k) {
    if (!is_record(type))
        return fmt::format("{}.s{:x}", lanes, k);
    return fmt::format("({}){{{}}}", type.name, listed(type.fields.size(), [&](std::size_t i) {
                           const Field& field = type.fields[i];
                           return fmt::format(".{} = {}", field.name,
                                              lane_of(*field.type, lanes + '.' + field.name, k));
                       }));
}

std::string Spelling::unaligned_name_of(const TypeInfo& type) {
    const std::string lanes = name_of(type, true);
    std::string name = "clinch_unaligned_" + lanes;
    if (defined_.insert(name).second)
        typedefs += fmt::format("typedef struct __attribute__((packed)) {{ {} lanes; }} {};\n",
                                lanes, name);
    return name;
}

} // namespace clinch::inline v1::detail::algorithm
