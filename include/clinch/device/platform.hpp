#pragma once

#include <clinch/device/property.hpp>
#include <clinch/driver/object.hpp>

#include <set>

namespace clinch::inline v1 {

class Device;
namespace detail {
struct PlatformState;
} // namespace detail

/// A set of extension names.
using Extensions = std::set<std::string, std::less<>>;

/// One vendor's driver.
class CLINCH_API Platform : public detail::Object<const detail::PlatformState, CL_INVALID_PLATFORM>,
                            public Queries<Platform, Property::Scope::platform> {
public:
    using Object::Object;
    /// An empty handle, which tests false.
    Platform() = default;
    /// The platform behind a raw handle.
    static Platform adopt(cl_platform_id raw, Caller caller = {});
    /// The raw handle.
    cl_platform_id native() const noexcept;
    /// Whether both are the same platform.
    bool operator==(const Platform& other) const noexcept { return native() == other.native(); }

    /// Its place in `platforms()`.
    std::size_t index() const;
    /// Its devices, unusable ones too.
    std::vector<Device> devices() const;
    /// Why it has no device, or an empty string.
    std::string problem() const;
    /// Its name.
    std::string name() const;
    /// Who made it.
    std::string vendor() const;
    /// "FULL_PROFILE" or "EMBEDDED_PROFILE".
    std::string profile(Caller caller = {}) const;
    /// The version of OpenCL that it implements.
    Version version() const;
    /// The extensions of all its devices.
    Extensions extensions() const;
    /// Whether it has the extension of exactly this name.
    bool has_extension(std::string_view name) const;
    /// A function of one of its extensions or its devices', as a pointer of the given type, such as
    /// `clCreateCommandBufferKHR_fn`. Throws if the driver has none of this name.
    template <class Pointer>
    Pointer extension_function(std::string_view name, Caller caller = {}) const {
        static_assert(std::is_function_v<std::remove_pointer_t<Pointer>> &&
                          std::is_pointer_v<Pointer>,
                      "name the type of a pointer to the function");
        return reinterpret_cast<Pointer>(extension_address(name, caller));
    }

private:
    void* extension_address(std::string_view name, Caller caller) const;
    friend Queries;
    cl_int ask(cl_uint query, std::size_t room, void* out, std::size_t* size) const;
};

/// Every platform; none if there is no OpenCL. The list is made once.
CLINCH_API std::vector<Platform> platforms(Caller caller = {});

/// Its name and version.
CLINCH_API std::string to_string(const Platform& platform);
/// Writes `to_string(platform)`.
CLINCH_API std::ostream& operator<<(std::ostream& out, const Platform& platform);

} // namespace clinch::inline v1
