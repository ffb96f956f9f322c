#include "tune/record.hpp"

#include "driver/fail.hpp"

#include <nlohmann/json.hpp>

namespace clinch::inline v1::detail {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Constant, index, bits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ids, count, interleaved)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Code, restricts, constants, ids)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Variant, code, shape)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Bars, sets, shapes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Standing, champion, pace, paces, confirmed, settled, steady,
                                   usual)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Record, bars, standings)

Record load_record(const Key& key) noexcept {
    Record record;
    best_effort([&] {
        if (const auto blob = cache_load(key))
            record = nlohmann::json::from_cbor(*blob).get<Record>();
    });
    return record;
}

void update_record(const Key& key, const Record& news) noexcept {
    best_effort([&] {
        Record old = load_record(key);
        Record record = news;
        record.bars.merge(old.bars);
        while (record.standings.size() < most_situations && !old.standings.empty())
            record.standings.insert(old.standings.extract(old.standings.begin()));
        std::string blob;
        nlohmann::json::to_cbor(record, blob);
        cache_store(key, blob);
    });
}

} // namespace clinch::inline v1::detail
