// The named accessors of a device, and its sub-devices.
#include "device/state.hpp"
#include "driver/fail.hpp"
#include "driver/query.hpp"

#include <algorithm>
#include <ostream>

namespace clinch::inline v1 {
namespace {

using Unit = Property::Unit;

std::vector<NamedVersion> listed(const Device& device, cl_uint query) {
    const auto value = device.version() >= Version{3, 0} ? device.try_info(query) : std::nullopt;
    return value ? value->named_versions() : std::vector<NamedVersion>();
}

std::vector<Device> split(const Device& device, std::vector<cl_device_partition_property> how,
                          std::string_view capability, Caller caller) {
    const auto offered = device.try_info<CL_DEVICE_PARTITION_PROPERTIES>();
    detail::require(offered && std::ranges::count(*offered, how[0]) != 0, device, capability,
                    caller);
    how.push_back(0);
    const auto tried =
        fmt::format("splitting the {} compute units of {}", device.compute_units(), device.name());
    const auto& create = api(caller).clCreateSubDevices;
    cl_uint count = 0;
    check(create(device.native(), how.data(), 0, nullptr, &count), tried, caller);
    std::vector<cl_device_id> raw(count);
    check(create(device.native(), how.data(), count, raw.data(), nullptr), tried, caller);
    const std::vector<detail::Handle<cl_device_id>> owned(raw.begin(), raw.end());
    std::vector<Device> parts;
    parts.reserve(count);
    for (auto* part : raw)
        parts.push_back(Device::adopt(part, caller));
    return parts;
}

} // namespace

void detail::require(bool has, const Device& device, std::string_view capability, Caller caller) {
    if (!has)
        fail(CL_INVALID_OPERATION, caller, "device {} has no {}", to_string(device), capability);
}

cl_int Device::ask(cl_uint query, std::size_t room, void* out, std::size_t* size) const {
    if (detail::forked())
        return CL_INVALID_OPERATION;
    return detail::loaded_api().clGetDeviceInfo(state_->raw, query, room, out, size);
}

cl_device_id Device::native() const noexcept { return state_ ? state_->raw : nullptr; }
Platform Device::platform() const { return Platform::adopt(state_->platform->raw); }
std::string Device::id() const { return state_->id; }
std::string Device::name() const { return state_->name; }
std::string Device::vendor() const { return state_->vendor; }
unsigned Device::vendor_id(Caller caller) const { return info<CL_DEVICE_VENDOR_ID>(caller); }
Flags Device::type() const { return {state_->type, Unit::device_type}; }
DeviceKind Device::kind() const { return state_->kind; }
std::string Device::profile(Caller caller) const { return info<CL_DEVICE_PROFILE>(caller); }
Version Device::version() const { return state_->version; }
std::string Device::driver_version(Caller caller) const { return info<CL_DRIVER_VERSION>(caller); }
bool Device::usable() const { return state_->problem.empty(); }
std::string Device::problem() const { return state_->problem; }
bool Device::available(Caller caller) const { return info<CL_DEVICE_AVAILABLE>(caller); }
bool Device::has_compiler(Caller caller) const {
    return info<CL_DEVICE_COMPILER_AVAILABLE>(caller);
}
const Extensions& Device::extensions() const { return state_->extensions; }
bool Device::has_extension(std::string_view name) const { return extensions().contains(name); }
unsigned Device::compute_units() const { return state_->compute_units; }
unsigned Device::clock_mhz(Caller caller) const {
    return info<CL_DEVICE_MAX_CLOCK_FREQUENCY>(caller);
}
unsigned Device::address_bits() const { return state_->address_bits; }
std::size_t Device::max_work_group_size() const { return state_->max_group; }
std::array<std::size_t, 3> Device::max_work_item_sizes() const { return state_->max_sides; }
std::uint64_t Device::global_memory() const { return state_->global_memory; }
std::uint64_t Device::max_allocation() const { return state_->max_allocation; }
std::uint64_t Device::local_memory() const { return state_->local_memory; }
std::size_t Device::alignment() const { return state_->alignment; }
bool Device::unified_memory() const { return state_->unified_memory; }
bool Device::has_ecc(Caller caller) const {
    return info<CL_DEVICE_ERROR_CORRECTION_SUPPORT>(caller);
}
bool Device::little_endian(Caller caller) const { return info<CL_DEVICE_ENDIAN_LITTLE>(caller); }
bool Device::has_images() const { return try_info<CL_DEVICE_IMAGE_SUPPORT>().value_or(false); }
bool Device::has_fp64() const { return has_extension("cl_khr_fp64"); }
bool Device::has_fp16() const { return has_extension("cl_khr_fp16"); }

std::optional<std::string> Device::uuid() const {
    const auto value = has_extension("cl_khr_device_uuid") || version() >= Version{3, 1}
                           ? try_info(CL_DEVICE_UUID_KHR)
                           : std::nullopt;
    if (!value || value->bytes().find_first_not_of('\0') == std::string::npos)
        return std::nullopt;
    return value->text();
}

std::optional<std::string> Device::pci_address() const {
    if (const auto value = try_info(CL_DEVICE_PCI_BUS_INFO_KHR))
        return value->text();
    constexpr cl_uint pcie = 1;
    if (const auto value = try_info(CL_DEVICE_TOPOLOGY_AMD); value && value->as<cl_uint>() == pcie)
        return value->text();
    return std::nullopt;
}

Version Device::language_version(Caller caller) const {
    // From 3.0 on, the text names only the newest language of which no feature is missing.
    Version newest = Version::parse(info<CL_DEVICE_OPENCL_C_VERSION>(caller));
    for (const auto& language : listed(*this, CL_DEVICE_OPENCL_C_ALL_VERSIONS))
        newest = std::max(newest, language.version);
    return newest;
}

bool Device::has_feature(std::string_view name) const {
    return std::ranges::count(listed(*this, CL_DEVICE_OPENCL_C_FEATURES), name,
                              &NamedVersion::name) != 0;
}

std::uint64_t Device::constant_memory(Caller caller) const {
    return info<CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>(caller);
}

std::uint64_t Device::cache_size(Caller caller) const {
    return info<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>(caller);
}

unsigned Device::cache_line_size(Caller caller) const {
    return info<CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE>(caller);
}

Flags Device::svm_capabilities() const {
    const bool possible = std::min(version(), state_->platform->version) >= Version{2, 0};
    return {possible ? try_info<CL_DEVICE_SVM_CAPABILITIES>().value_or(0) : 0, Unit::svm};
}

ImageLimits Device::image_limits(Caller caller) const {
    return {{info<CL_DEVICE_IMAGE2D_MAX_WIDTH>(caller), info<CL_DEVICE_IMAGE2D_MAX_HEIGHT>(caller)},
            {info<CL_DEVICE_IMAGE3D_MAX_WIDTH>(caller), info<CL_DEVICE_IMAGE3D_MAX_HEIGHT>(caller),
             info<CL_DEVICE_IMAGE3D_MAX_DEPTH>(caller)},
            info<CL_DEVICE_IMAGE_MAX_ARRAY_SIZE>(caller),
            info<CL_DEVICE_IMAGE_MAX_BUFFER_SIZE>(caller),
            info<CL_DEVICE_MAX_READ_IMAGE_ARGS>(caller),
            info<CL_DEVICE_MAX_WRITE_IMAGE_ARGS>(caller),
            info<CL_DEVICE_MAX_SAMPLERS>(caller)};
}

Flags Device::fp_config(Scalar type) const {
    std::optional<std::uint64_t> bits;
    if (type == Scalar::fp16 && has_fp16())
        bits = try_info<CL_DEVICE_HALF_FP_CONFIG>();
    else if (type == Scalar::fp32)
        bits = try_info<CL_DEVICE_SINGLE_FP_CONFIG>();
    else if (type == Scalar::fp64)
        bits = try_info<CL_DEVICE_DOUBLE_FP_CONFIG>();
    return {bits.value_or(0), Unit::floating_point};
}

unsigned Device::preferred_vector_width(Scalar type, Caller caller) const {
    constexpr std::array<cl_uint, 7> queries{
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR,  CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT,
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT,   CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG,
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF,  CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT,
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE};
    return info(queries.at(static_cast<std::size_t>(type)), caller).as<unsigned>();
}

unsigned Device::native_vector_width(Scalar type, Caller caller) const {
    constexpr std::array<cl_uint, 7> queries{
        CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR,  CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT,
        CL_DEVICE_NATIVE_VECTOR_WIDTH_INT,   CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG,
        CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF,  CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT,
        CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE};
    return info(queries.at(static_cast<std::size_t>(type)), caller).as<unsigned>();
}

Flags Device::execution_capabilities(Caller caller) const {
    return {info<CL_DEVICE_EXECUTION_CAPABILITIES>(caller), Unit::execution};
}

Flags Device::queue_capabilities(Caller caller) const {
    return {info<CL_DEVICE_QUEUE_PROPERTIES>(caller), Unit::queue};
}

std::chrono::nanoseconds Device::timer_resolution(Caller caller) const {
    return std::chrono::nanoseconds(info<CL_DEVICE_PROFILING_TIMER_RESOLUTION>(caller));
}

std::vector<Device> Device::split_equally(unsigned units, Caller caller) const {
    if (units == 0 || units > compute_units())
        detail::refuse(CL_INVALID_DEVICE_PARTITION_COUNT, caller,
                       "a sub-device of {} has 1 to {} compute units, not {}", name(),
                       compute_units(), units);
    return split(*this, {CL_DEVICE_PARTITION_EQUALLY, static_cast<std::intptr_t>(units)},
                 "equal sub-devices", caller);
}

std::vector<Device> Device::split_by_counts(const std::vector<unsigned>& units,
                                            Caller caller) const {
    if (units.empty() || std::ranges::count(units, 0U) != 0)
        detail::refuse(CL_INVALID_DEVICE_PARTITION_COUNT, caller,
                       "a split needs at least one sub-device, each with a compute unit");
    std::vector<cl_device_partition_property> how{CL_DEVICE_PARTITION_BY_COUNTS};
    how.append_range(units);
    how.push_back(CL_DEVICE_PARTITION_BY_COUNTS_LIST_END);
    return split(*this, std::move(how), "sub-devices by count", caller);
}

std::vector<Device> Device::split_by_affinity(cl_device_affinity_domain domain,
                                              Caller caller) const {
    return split(*this,
                 {CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, static_cast<std::intptr_t>(domain)},
                 "sub-devices by affinity domain", caller);
}

std::string to_string(DeviceKind kind) {
    constexpr std::array names{"discrete GPU", "integrated GPU", "accelerator", "CPU", "software"};
    return names.at(static_cast<std::size_t>(kind));
}

std::string to_string(const Device& device) {
    return fmt::format("{} {} ({})", device.id(), device.name(), to_string(device.kind()));
}

std::ostream& operator<<(std::ostream& out, const Device& device) {
    return out << to_string(device);
}
std::ostream& operator<<(std::ostream& out, DeviceKind kind) { return out << to_string(kind); }

} // namespace clinch::inline v1
