// Makes every driver's build log read the same.
#pragma once

#include <string>
#include <string_view>

namespace clinch::inline v1::detail {

// Rewrites a log's diagnostics as `file:line:column: severity: message`.
std::string tidy_log(std::string_view log);
// Some drivers ignore #line and count through the whole text. This applies it for them.
std::string relocate(std::string_view log, std::string_view text);

} // namespace clinch::inline v1::detail
