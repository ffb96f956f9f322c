#pragma once

#include <clinch/device/platform.hpp>
#include <clinch/driver/time.hpp>

namespace clinch::inline v1 {

namespace detail {
struct DeviceState;
} // namespace detail

/// What a device is, from the most to the least preferred.
enum class DeviceKind : std::uint8_t { discrete_gpu, integrated_gpu, accelerator, cpu, software };

/// A scalar type of OpenCL C, for the queries that exist once per type.
enum class Scalar : std::uint8_t { int8, int16, int32, int64, fp16, fp32, fp64 };

/// A bit field of the C API that prints by name.
struct Flags {
    std::uint64_t bits;  ///< The raw bits.
    Property::Unit unit; ///< The set of names that they have.
    /// Whether all these bits are set.
    bool has(std::uint64_t wanted) const noexcept { return (bits & wanted) == wanted; }
};

/// The largest images that a device takes, in pixels, and how many a kernel may use.
struct ImageLimits {
    std::array<std::size_t, 2> size_2d; ///< Width and height; the width holds for 1D too.
    std::array<std::size_t, 3> size_3d; ///< Width, height and depth.
    std::size_t array_size;             ///< Images in an array.
    std::size_t buffer_size;            ///< Pixels of an image over a buffer.
    unsigned read_arguments;            ///< Images that a kernel reads.
    unsigned write_arguments;           ///< Images that a kernel writes.
    unsigned samplers;                  ///< Samplers that a kernel uses.
};

/// A GPU, CPU or accelerator. Accessors that take a `Caller` throw if the driver does not answer.
class CLINCH_API Device : public detail::Object<const detail::DeviceState, CL_INVALID_DEVICE>,
                          public Queries<Device, Property::Scope::device> {
public:
    using Object::Object;
    /// An empty handle, which tests false.
    Device() = default;
    /// The device behind a raw handle. The caller keeps their own reference.
    static Device adopt(cl_device_id raw, Caller caller = {});
    /// The raw handle.
    cl_device_id native() const noexcept;
    /// Whether both are the same device.
    bool operator==(const Device& other) const noexcept { return native() == other.native(); }

    /// Its platform.
    Platform platform() const;
    /// "platform index:device index"; a sub-device has its root's.
    std::string id() const;
    /// A selector that finds this device again after a reboot, for saving in settings.
    std::string selector() const;
    /// Its name.
    std::string name() const;
    /// Who made it.
    std::string vendor() const;
    /// The maker's PCI or Khronos number.
    unsigned vendor_id(Caller caller = {}) const;
    /// Its `CL_DEVICE_TYPE` bits.
    Flags type() const;
    /// Its class in the ranking.
    DeviceKind kind() const;
    /// Its UUID in the usual spelling, if it has one.
    std::optional<std::string> uuid() const;
    /// Its PCI address, such as "0000:3b:00.0", if it has one.
    std::optional<std::string> pci_address() const;
    /// "FULL_PROFILE" or "EMBEDDED_PROFILE".
    std::string profile(Caller caller = {}) const;
    /// The version of OpenCL that it implements.
    Version version() const;
    /// The newest OpenCL C that it compiles.
    Version language_version(Caller caller = {}) const;
    /// The driver's own version, as it spells it.
    std::string driver_version(Caller caller = {}) const;

    /// Whether an `Engine` can work with it.
    bool usable() const;
    /// Why it is not usable, or an empty string.
    std::string problem() const;
    /// Whether the driver calls it available.
    bool available(Caller caller = {}) const;
    /// Whether it compiles source.
    bool has_compiler(Caller caller = {}) const;
    /// Its extensions.
    const Extensions& extensions() const;
    /// Whether it has the extension of exactly this name.
    bool has_extension(std::string_view name) const;
    /// Whether it has an OpenCL C 3.0 feature, such as "__opencl_c_subgroups".
    bool has_feature(std::string_view name) const;

    /// Its cores or multiprocessors.
    unsigned compute_units() const;
    /// Its highest clock rate.
    unsigned clock_mhz(Caller caller = {}) const;
    /// The width of its pointers and `size_t`.
    unsigned address_bits() const;
    /// The most work-items in a group.
    std::size_t max_work_group_size() const;
    /// The longest side of a group in each dimension.
    std::array<std::size_t, 3> max_work_item_sizes() const;

    /// Its memory, in bytes.
    std::uint64_t global_memory() const;
    /// The largest buffer, in bytes.
    std::uint64_t max_allocation() const;
    /// Local memory for one group, in bytes.
    std::uint64_t local_memory() const;
    /// The largest `constant` buffer, in bytes.
    std::uint64_t constant_memory(Caller caller = {}) const;
    /// The cache of global memory, in bytes.
    std::uint64_t cache_size(Caller caller = {}) const;
    /// One line of that cache, in bytes.
    unsigned cache_line_size(Caller caller = {}) const;
    /// What the start of a sub-buffer must be a multiple of, in bytes.
    std::size_t alignment() const;
    /// Whether it shares its memory with the host.
    bool unified_memory() const;
    /// Whether its memory corrects errors.
    bool has_ecc(Caller caller = {}) const;
    /// Whether it is little-endian.
    bool little_endian(Caller caller = {}) const;
    /// Its `CL_DEVICE_SVM_` bits; none before OpenCL 2.0.
    Flags svm_capabilities() const;

    /// Whether it has images.
    bool has_images() const;
    /// The limits of its images and samplers.
    ImageLimits image_limits(Caller caller = {}) const;

    /// Whether it has `double`.
    bool has_fp64() const;
    /// Whether it computes in `half`.
    bool has_fp16() const;
    /// The `CL_FP_` bits of a floating type; none if the device lacks the type.
    Flags fp_config(Scalar type) const;
    /// The vector width that it prefers for a type.
    unsigned preferred_vector_width(Scalar type, Caller caller = {}) const;
    /// The vector width of its instructions for a type.
    unsigned native_vector_width(Scalar type, Caller caller = {}) const;

    /// Its `CL_EXEC_` bits.
    Flags execution_capabilities(Caller caller = {}) const;
    /// The `CL_QUEUE_` bits that its queues may have.
    Flags queue_capabilities(Caller caller = {}) const;
    /// The step of its profiling clock.
    std::chrono::nanoseconds timer_resolution(Caller caller = {}) const;

    /// As many sub-devices of this many compute units as fit.
    std::vector<Device> split_equally(unsigned units, Caller caller = {}) const;
    /// A sub-device for each count of compute units.
    std::vector<Device> split_by_counts(const std::vector<unsigned>& units,
                                        Caller caller = {}) const;
    /// A sub-device for each NUMA node or cache, named by a `CL_DEVICE_AFFINITY_DOMAIN_` bit.
    std::vector<Device> split_by_affinity(cl_device_affinity_domain domain,
                                          Caller caller = {}) const;

private:
    friend Queries;
    cl_int ask(cl_uint query, std::size_t room, void* out, std::size_t* size) const;
};

/// Every device of every platform, unusable ones too; none if there is no OpenCL.
CLINCH_API std::vector<Device> devices(Caller caller = {});

/// Its id, name and kind.
CLINCH_API std::string to_string(const Device& device);
/// "discrete GPU" and so on.
CLINCH_API std::string to_string(DeviceKind kind);
/// The names of the bits, joined by " | ".
CLINCH_API std::string to_string(const Flags& flags);
/// Writes `to_string(device)`.
CLINCH_API std::ostream& operator<<(std::ostream& out, const Device& device);
/// Writes `to_string(kind)`.
CLINCH_API std::ostream& operator<<(std::ostream& out, DeviceKind kind);
/// Writes `to_string(flags)`.
CLINCH_API std::ostream& operator<<(std::ostream& out, const Flags& flags);

} // namespace clinch::inline v1
