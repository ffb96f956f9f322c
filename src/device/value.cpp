// Decodes and spells the answers to queries.
#include "driver/fail.hpp"
#include "driver/process.hpp"
#include "driver/query.hpp"

#include <clinch/device/device.hpp>

#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>

namespace clinch::inline v1 {
namespace {

using Type = Property::Type;
using Unit = Property::Unit;

struct ValueName {
    Unit unit;
    std::uint64_t value;
    const char* name;
};

constexpr ValueName value_names[] = {
#include "device/value_names.def"
};

constexpr std::size_t name_size = 64; // of the names in cl_name_version and the queue families

std::string name_of(Unit unit, std::uint64_t value) {
    for (const auto& row : value_names)
        if (row.unit == unit && row.value == value)
            return row.name;
    return unit >= Unit::device_type ? fmt::format("{:#x}", value)
                                     : std::to_string(static_cast<std::int64_t>(value));
}

std::vector<std::string> bit_names(Unit unit, std::uint64_t bits) {
    std::vector<std::string> names;
    for (; bits != 0; bits &= bits - 1)
        names.push_back(name_of(unit, bits & (~bits + 1)));
    return names;
}

Version unpack(std::uint64_t packed) {
    const auto bits = static_cast<unsigned>(packed);
    return {bits >> 22, (bits >> 12) & 0x3ff, bits & 0xfff};
}

template <class T>
T read(const std::string& bytes, std::size_t at) {
    T value{};
    if (at < bytes.size())
        bytes.copy(reinterpret_cast<char*>(&value), sizeof(T), at);
    return value;
}

std::string spell(Unit unit, std::uint64_t number) {
    switch (unit) {
    case Unit::none: return std::to_string(number);
    case Unit::bytes: return detail::format_bytes(number);
    case Unit::kibibytes: return detail::format_bytes(number * 1024);
    case Unit::bits: return fmt::format("{} bits", number);
    case Unit::megahertz: return fmt::format("{} MHz", number);
    case Unit::nanoseconds: return fmt::format("{} ns", number);
    case Unit::pixels: return fmt::format("{} pixels", number);
    case Unit::hex: return fmt::format("{:#x}", number);
    case Unit::version: return to_string(unpack(number));
    default:
        return unit >= Unit::device_type ? to_string(Flags{number, unit}) : name_of(unit, number);
    }
}

std::string hex(std::string_view bytes, std::initializer_list<std::size_t> dashes) {
    std::string text;
    for (std::size_t i = 0; i < bytes.size(); ++i)
        text += fmt::format("{}{:02x}", std::ranges::count(dashes, i) != 0 ? "-" : "",
                            static_cast<unsigned char>(bytes[i]));
    return text;
}

// Drivers give some scalars in the wrong width, which is harmless. Anything shorter is no answer.
bool complete(Type type, std::size_t size) {
    switch (type) {
    case Type::boolean: return size >= 1;
    case Type::sint:
    case Type::uint:
    case Type::ulong:
    case Type::size: return size == 4 || size == 8;
    case Type::luid: return size >= 8;
    case Type::uuid:
    case Type::pci: return size >= 16;
    case Type::amd_topology: return size >= 24;
    default: return true;
    }
}

} // namespace

Value::Value(const Property* property, std::string bytes)
    : property_(property), bytes_(std::move(bytes)) {}

std::uint64_t Value::number() const {
    const auto all = numbers();
    return all.empty() ? 0 : all[0];
}

std::vector<std::uint64_t> Value::numbers() const {
    std::size_t each = std::min<std::size_t>(bytes_.size(), 8);
    switch (property_ != nullptr ? property_->type : Type::ulong) {
    case Type::sint: return {static_cast<std::uint64_t>(read<std::int32_t>(bytes_, 0))};
    case Type::uints: each = 4; break;
    case Type::sizes:
    case Type::intptrs:
    case Type::devices: each = sizeof(void*); break;
    default: break;
    }
    std::vector<std::uint64_t> all;
    for (std::size_t at = 0; each != 0 && at + each <= bytes_.size(); at += each)
        all.push_back(each == 8 ? read<std::uint64_t>(bytes_, at)
                                : read<std::uint32_t>(bytes_, at));
    return all;
}

std::string Value::string() const { return detail::clean(bytes_); }

PciAddress Value::pci() const {
    if (property_ != nullptr && property_->type == Type::amd_topology)
        return {0, read<cl_uchar>(bytes_, 21), read<cl_uchar>(bytes_, 22),
                read<cl_uchar>(bytes_, 23)};
    return read<PciAddress>(bytes_, 0);
}

std::vector<NamedVersion> Value::named_versions() const {
    std::vector<NamedVersion> all;
    for (std::size_t at = 0; at + 4 + name_size <= bytes_.size(); at += 4 + name_size)
        all.push_back(
            {detail::clean(bytes_.substr(at + 4, name_size)), unpack(read<cl_uint>(bytes_, at))});
    return all;
}

std::vector<std::string> Value::names() const {
    std::vector<std::string> all;
    if (property_ == nullptr)
        return all;
    const Unit unit = property_->unit;
    if (property_->type == Type::string) {
        const std::string text = string();
        for (const auto word : detail::split(text, " ;\t\n"))
            all.emplace_back(word);
    } else if (property_->type == Type::strings) {
        for (const char* name : as<std::vector<const char*>>())
            all.emplace_back(name != nullptr ? name : "");
    } else if (property_->type == Type::named_versions) {
        for (const auto& entry : named_versions())
            all.push_back(fmt::format("{} {}", entry.name, to_string(entry.version)));
    } else if (property_->type == Type::queue_families) {
        constexpr std::size_t count_at = 16;
        constexpr std::size_t each = 88;
        for (std::size_t at = 0; at + each <= bytes_.size(); at += each)
            all.push_back(fmt::format("{} x{}",
                                      detail::clean(bytes_.substr(at + count_at + 4, name_size)),
                                      read<cl_uint>(bytes_, at + count_at)));
    } else if (unit >= Unit::device_type && property_->type == Type::ulong) {
        all = bit_names(unit, number());
    } else {
        for (const auto each : numbers())
            if (each != 0 || (unit != Unit::partition && unit != Unit::affinity_ext))
                all.push_back(spell(unit, each));
    }
    return all;
}

std::string Value::text() const {
    if (property_ == nullptr)
        return hex(bytes_, {});
    switch (property_->type) {
    case Type::boolean: return number() != 0 ? "yes" : "no";
    case Type::string: return string();
    case Type::uuid: return hex(bytes_.substr(0, 16), {4, 6, 8, 10});
    case Type::luid: return hex(bytes_.substr(0, 8), {2});
    case Type::pci:
    case Type::amd_topology: {
        const PciAddress at = pci();
        return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", at.domain, at.bus, at.device, at.function);
    }
    case Type::ulong: return spell(property_->unit, number());
    default:
        if (property_->type >= Type::platform)
            return fmt::format("{:#x}", fmt::join(numbers(), ", "));
        return fmt::format("{}", fmt::join(names(), ", "));
    }
}

std::string to_string(const Flags& flags) {
    if (flags.bits == 0)
        return "none";
    return fmt::format("{}", fmt::join(bit_names(flags.unit, flags.bits), " | "));
}

std::ostream& operator<<(std::ostream& out, const Flags& flags) { return out << to_string(flags); }
std::ostream& operator<<(std::ostream& out, const Value& value) { return out << value.text(); }

namespace {

std::optional<Value> ask(const detail::Asker& asker, cl_uint query, cl_int& code) {
    std::string bytes;
    code = detail::query_bytes(bytes, asker.ask, asker.object, query);
    const int row = detail::find_property(asker.scope, query);
    const Property* property = row < 0 ? nullptr : &detail::property_table[row];
    if (code != CL_SUCCESS || (property != nullptr && !complete(property->type, bytes.size())))
        return std::nullopt;
    return Value(property, std::move(bytes));
}

} // namespace

std::optional<Value> detail::try_answer(const Asker& asker, cl_uint query) {
    cl_int code = CL_SUCCESS;
    return ask(asker, query, code);
}

Value detail::answer(const Asker& asker, cl_uint query, Caller caller) {
    require_driver(caller);
    cl_int code = CL_SUCCESS;
    if (auto value = ask(asker, query, code))
        return std::move(*value);
    const int row = find_property(asker.scope, query);
    fail(code == CL_SUCCESS ? CL_INVALID_VALUE : code, caller,
         "the driver does not answer {}; try_info asks without throwing",
         row < 0 ? fmt::format("query {:#x}", query) : property_table[row].name);
}

} // namespace clinch::inline v1
