// The grammar of selectors.
#include "device/selector.hpp"

#include "driver/fail.hpp"
#include "driver/text.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

using Test = std::function<bool(const Device&)>;

std::string unquote(std::string_view value) {
    value = trim(value);
    if (value.size() < 2 || value.front() != '"' || value.back() != '"')
        return std::string(value);
    std::string text(trim(value.substr(1, value.size() - 2)));
    replace_all(text, "\"\"", "\"");
    return text;
}

std::string without_dashes(std::string text) {
    std::erase(text, '-');
    return text;
}

// Takes `value` in lower case. Null if the key is none of ours.
Test identity_test(std::string_view key, std::string value) {
    if (key == "name")
        return [value](const Device& d) { return lower(d.name()) == value; };
    if (key == "platform")
        return [value](const Device& d) { return lower(d.platform().name()) == value; };
    if (key == "uuid") {
        value = without_dashes(value.starts_with("gpu-") ? value.substr(4) : value);
        return [value](const Device& d) { return without_dashes(d.uuid().value_or("?")) == value; };
    }
    if (key != "pci")
        return nullptr;
    // lspci leaves out the domain, and nvidia-smi gives it eight digits.
    if (std::ranges::count(value, ':') == 1)
        value = "0000:" + value;
    else if (value.starts_with("0000") && value.find(':') == 8)
        value.erase(0, 4);
    return [value](const Device& d) { return d.pci_address() == value; };
}

Test word_test(const std::string& word) {
    const auto type = [](cl_device_type bit) {
        return [bit](const Device& d) { return d.type().has(bit); };
    };
    if (word == "gpu")
        return type(CL_DEVICE_TYPE_GPU);
    if (word == "cpu")
        return type(CL_DEVICE_TYPE_CPU);
    if (word == "accelerator")
        return type(CL_DEVICE_TYPE_ACCELERATOR);
    if (word == "fp64")
        return &Device::has_fp64;
    if (word == "fp16")
        return &Device::has_fp16;
    if (word == "images")
        return &Device::has_images;
    if (word.starts_with("cl_"))
        return [word](const Device& d) {
            return std::ranges::count(d.extensions(), word, lower) != 0;
        };
    if (const auto colon = word.find(':'); colon != std::string::npos) {
        const auto platform = parse_number<std::size_t>(trim(word.substr(0, colon)));
        const auto device = parse_number<std::size_t>(trim(word.substr(colon + 1)));
        if (platform && device)
            return [id = fmt::format("{}:{}", *platform, *device)](const Device& d) {
                return d.id() == id;
            };
    }
    return [part = unquote(word)](const Device& d) {
        return lower(d.name()).contains(part) || lower(d.vendor()).contains(part) ||
               lower(d.platform().name()).contains(part);
    };
}

// Adds a term, in lower case. Returns what is wrong with it, or null.
const char* add(Selector& selector, const std::string& term) {
    if (term.starts_with('#')) {
        if (selector.place || selector.by_rank)
            return "only one # term is allowed";
        selector.by_rank = term == "#rank";
        selector.place = parse_number<std::size_t>(term.substr(1));
        return selector.place || selector.by_rank ? nullptr : "# takes a number from 0, or rank";
    }
    const auto sign = term.find_first_of("=<>\"");
    if (sign == std::string::npos || term[sign] == '"') {
        selector.terms.push_back(word_test(term));
        return nullptr;
    }
    const auto key = trim(std::string_view(term).substr(0, sign));
    if (key == "mem") {
        const auto least = term.compare(sign, 2, ">=") == 0
                               ? parse_bytes(trim(term.substr(sign + 2)))
                               : std::nullopt;
        if (!least)
            return "write memory as in mem>=8G";
        selector.terms.emplace_back(
            [n = *least](const Device& d) { return d.global_memory() >= n; });
        return nullptr;
    }
    Test test = term[sign] == '=' ? identity_test(key, unquote(term.substr(sign + 1))) : nullptr;
    if (!test)
        return "the keys are name=, platform=, uuid=, pci= and mem>=";
    selector.terms.push_back(std::move(test));
    return nullptr;
}

} // namespace

Selector::Selector(std::string_view text, Caller caller) {
    constexpr std::size_t limit = std::size_t{1} << 20;
    if (text.size() > limit)
        refuse(CL_INVALID_VALUE, caller, "a device selector has at most {} bytes, and this has {}",
               limit, text.size());
    bool quoted = false;
    for (std::size_t start = 0, at = 0; at <= text.size(); ++at) {
        if (at < text.size() && text[at] == '"')
            quoted = !quoted;
        if (at < text.size() && (quoted || text[at] != ','))
            continue;
        const auto term = trim(text.substr(start, at - start));
        start = at + 1;
        if (term.empty())
            continue;
        if (const char* fault = quoted ? "its quote is not closed" : add(*this, lower(term)))
            refuse(CL_INVALID_VALUE, caller, "bad term '{}' in the device selector: {}", term,
                   fault);
    }
}

std::string quote(std::string value) {
    replace_all(value, "\"", "\"\"");
    return '"' + value + '"';
}

} // namespace clinch::inline v1::detail
