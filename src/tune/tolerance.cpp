#include "tune/tolerance.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>
#include <vector>

namespace clinch::inline v1::detail {
namespace {

struct Number {
    std::size_t offset;
    Base base;

    bool is_floating() const { return base >= Base::f16; }
    std::size_t size() const { return builtin_type(base, 1).size; }
    double value_in(const char* element) const {
        return with_value(base, element + offset,
                          [](auto number) { return static_cast<double>(+number); });
    }
    std::string text_in(const char* element) const {
        return with_value(base, element + offset,
                          [](auto number) { return fmt::format("{}", +number); });
    }
};

// A struct that is not described counts as bytes.
void list_numbers(const TypeInfo& type, std::size_t offset, std::vector<Number>& numbers) {
    const auto list_many = [&](const TypeInfo& each, std::size_t start, std::size_t bytes) {
        for (std::size_t at = 0; at < bytes; at += each.size)
            list_numbers(each, start + at, numbers);
    };
    if (type.element != nullptr) {
        list_many(*type.element, offset, type.size);
    } else if (type.base < Base::record) {
        for (unsigned lane = 0; lane < type.lanes; ++lane)
            numbers.push_back({offset + (lane * builtin_type(type.base, 1).size), type.base});
    } else if (type.fields.empty()) {
        list_many(type_of<cl_uchar>, offset, type.size);
    } else {
        for (const Field& field : type.fields)
            list_many(*field.type, offset + field.offset, size_of(field));
    }
}

// The lower quartile of the different sizes in a sample, and of 0. A value that stands for "none",
// such as FLT_MAX, counts once however often it occurs.
double usual_size(const Number& number, std::string_view elements, std::size_t stride) {
    constexpr std::size_t samples = 4096;
    const std::size_t step = stride * ((elements.size() / stride / samples) | 1U);
    std::set<double> sizes{0};
    for (std::size_t at = 0; at + stride <= elements.size(); at += step)
        if (const double value = number.value_in(&elements[at]); std::isfinite(value))
            sizes.insert(std::abs(value));
    return *std::next(sizes.begin(), static_cast<std::ptrdiff_t>(sizes.size() / 4));
}

} // namespace

std::string first_difference(const TypeInfo& type, std::string_view found,
                             std::string_view expected, double tolerance) {
    if (found == expected)
        return "";
    std::vector<Number> numbers;
    list_numbers(type, 0, numbers);
    std::vector<double> usual;
    usual.reserve(numbers.size());
    for (const Number& number : numbers)
        usual.push_back(number.is_floating() ? usual_size(number, expected, type.size) : 0);
    for (std::size_t at = 0; at + type.size <= expected.size(); at += type.size) {
        for (std::size_t i = 0; i < numbers.size(); ++i) {
            const Number& number = numbers[i];
            if (std::memcmp(&found[at + number.offset], &expected[at + number.offset],
                            number.size()) == 0)
                continue;
            const double got = number.value_in(&found[at]), wanted = number.value_in(&expected[at]);
            const bool close =
                (std::isnan(got) && std::isnan(wanted)) ||
                (std::isfinite(wanted) &&
                 std::abs(got - wanted) <= tolerance * (std::abs(wanted) + usual[i]));
            if (!number.is_floating() || !close)
                return fmt::format(
                    "element {}{} is {}, not {}", at / type.size,
                    numbers.size() > 1 ? fmt::format(", at its byte {},", number.offset) : "",
                    number.text_in(&found[at]), number.text_in(&expected[at]));
        }
    }
    return "";
}

} // namespace clinch::inline v1::detail
