#include "device/state.hpp"
#include "driver/fail.hpp"
#include "driver/query.hpp"

#include <ostream>

namespace clinch::inline v1 {

cl_int Platform::ask(cl_uint query, std::size_t room, void* out, std::size_t* size) const {
    if (detail::forked())
        return CL_INVALID_OPERATION;
    return detail::loaded_api().clGetPlatformInfo(state_->raw, query, room, out, size);
}

cl_platform_id Platform::native() const noexcept { return state_ ? state_->raw : nullptr; }
std::size_t Platform::index() const { return state_->index; }
std::vector<Device> Platform::devices() const { return state_->devices; }
std::string Platform::problem() const { return state_->problem; }
std::string Platform::name() const { return state_->name; }
std::string Platform::vendor() const { return state_->vendor; }
std::string Platform::profile(Caller caller) const { return info<CL_PLATFORM_PROFILE>(caller); }
Version Platform::version() const { return state_->version; }
bool Platform::has_extension(std::string_view name) const { return extensions().contains(name); }

Extensions Platform::extensions() const {
    const auto value = try_info(CL_PLATFORM_EXTENSIONS);
    const auto names = value ? value->names() : std::vector<std::string>();
    return {names.begin(), names.end()};
}

void* Platform::extension_address(std::string_view name, Caller caller) const {
    void* address = api(caller).clGetExtensionFunctionAddressForPlatform(
        state_.follow(caller).raw, std::string(name).c_str(), caller);
    if (address == nullptr)
        detail::fail(CL_INVALID_OPERATION, caller, "platform {} has no extension function '{}'",
                     to_string(*this), name);
    return address;
}

std::string to_string(const Platform& platform) {
    return platform.name() + " (OpenCL " + to_string(platform.version()) + ")";
}

std::ostream& operator<<(std::ostream& out, const Platform& platform) {
    return out << to_string(platform);
}

} // namespace clinch::inline v1
