// A libFuzzer target for all the text that the library parses itself; scripts/fuzz runs it.
#include "compile/log.hpp"
#include "compile/unit.hpp"
#include "device/selector.hpp"
#include "driver/text.hpp"
#include "launch/proof.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace clinch;
    const std::string_view text(reinterpret_cast<const char*>(data), size);
    const auto may_refuse = [](auto parse) {
        try {
            parse();
        } catch (const ArgumentError&) { // NOLINT(bugprone-empty-catch)
        }
    };
    may_refuse([&] { detail::Selector(text, {}); });
    may_refuse([&] { BuildOptions().flag(text); });
    may_refuse([&] {
        // Among embedded files, so that includes lead to the text itself.
        const std::array files{Embedded::File{"a", text},
                               Embedded::File{"b", text.substr(size / 2)}};
        const Source source = Embedded{files, {}}.source("a");
        detail::make_unit({&source, 1}, {}, {});
        detail::ShapeProof(source.text(), "").shape_free("k");
    });
    Version::parse(text);
    detail::parse_bytes(text);
    detail::relocate(detail::tidy_log(text), text);
    detail::unseal(text);
    return 0;
}
