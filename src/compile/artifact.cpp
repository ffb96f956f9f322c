// The format: the length of a CBOR map in decimal, a colon, the map, and the driver's binary.
#include "compile/artifact.hpp"

#include "driver/text.hpp"

#include <nlohmann/json.hpp>

namespace clinch::inline v1::detail {

// A field that an older file lacks keeps its default.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Parameter, name, spelling, kind, reads, writes,
                                                base, lanes, size, is_enum, row_size, layout)

std::string Artifact::encode() const {
    std::string head;
    nlohmann::json fields{
        {"device", device}, {"flags", flags}, {"log", log}, {"signatures", signatures}};
    if (build_time != 0)
        fields["build_time"] = build_time;
    nlohmann::json::to_cbor(fields, head);
    return std::to_string(head.size()) + ':' + head + binary;
}

std::optional<Artifact> Artifact::decode(std::string_view blob) {
    const auto colon = blob.find(':');
    const auto size = parse_number<std::size_t>(blob.substr(0, colon));
    if (colon == std::string_view::npos || !size || *size >= blob.size() - colon)
        return std::nullopt;
    try {
        const auto head = nlohmann::json::from_cbor(blob.substr(colon + 1, *size));
        return Artifact{head.at("device"),
                        head.at("flags"),
                        head.at("log"),
                        head.at("signatures"),
                        std::string(blob.substr(colon + 1 + *size)),
                        head.value("build_time", std::int64_t{0})};
    } catch (const nlohmann::json::exception&) {
        return std::nullopt;
    }
}

} // namespace clinch::inline v1::detail
