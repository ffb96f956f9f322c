#include "tune/space.hpp"

#include "compile/lexer.hpp"
#include "driver/fail.hpp"

#include <algorithm>
#include <set>

namespace clinch::inline v1 {
namespace detail {

Space::Space(const TuneRequest& request, Caller caller) : choices_(request.choices) {
    constexpr std::size_t most = 10'000'000;
    std::size_t count = 1;
    std::set<std::string_view> names;
    for (const auto& [name, values] : choices_) {
        if (!is_identifier(name) || !names.insert(name).second)
            refuse(CL_INVALID_VALUE, caller,
                   "the choice '{}' needs the name of a macro, and one of its own", name);
        if (values.empty() || std::set(values.begin(), values.end()).size() != values.size())
            refuse(CL_INVALID_VALUE, caller, "the choice {} needs values, and each only once",
                   name);
        if (values.size() > most / count)
            refuse(CL_INVALID_VALUE, caller,
                   "the choices up to {} make {} combinations, and the limit is {}", name,
                   static_cast<double>(count) * static_cast<double>(values.size()), most);
        count *= values.size();
        lengths.push_back(values.size());
    }
    Configuration configuration = at(0);
    for (Search::Point point = 0; point < count; ++point) {
        set(configuration, point);
        if (!request.constraint || request.constraint(configuration))
            allowed.push_back(point);
    }
    if (allowed.empty())
        refuse(CL_INVALID_VALUE, caller, "the constraint allows none of the {} configurations",
               count);
}

Configuration Space::at(Search::Point point) const {
    Configuration configuration;
    for (const Choice& choice : choices_)
        configuration.values.emplace_back(choice.name, 0);
    set(configuration, point);
    return configuration;
}

void Space::set(Configuration& configuration, Search::Point point) const {
    const std::vector<std::size_t> places = places_of(point, lengths);
    for (std::size_t i = 0; i < places.size(); ++i)
        configuration.values[i].second = choices_[i].values[places[i]];
}

} // namespace detail

std::int64_t Configuration::operator[](std::string_view name) const {
    for (const auto& [known, value] : values)
        if (known == name)
            return value;
    detail::refuse(CL_INVALID_VALUE, std::source_location(), "there is no choice named '{}' in {}",
                   name, to_string(*this));
}

std::string to_string(const Configuration& configuration) {
    std::string text;
    for (const auto& [name, value] : configuration.values)
        text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, value);
    return text;
}

} // namespace clinch::inline v1
