#pragma once

#include <clinch/memory/buffer.hpp>

namespace clinch::inline v1 {

namespace detail {
struct ImageState;
struct SamplerState;
} // namespace detail

/// The image types of OpenCL C. An array's layers are the dimension after its image's last.
enum class ImageKind : std::uint8_t {
    image1d,
    image1d_array,
    image1d_buffer,
    image2d,
    image2d_array,
    image3d
};

/// A channel order and type, such as `{CL_RGBA, CL_UNORM_INT8}`.
using ImageFormat = cl_image_format;

/// An image on the device. Copies share it, and its uses keep their order across queues.
class CLINCH_API Image : public detail::Object<detail::ImageState, CL_INVALID_MEM_OBJECT> {
public:
    using Object::Object;
    /// An empty handle, which tests false.
    Image() = default;
    /// A zeroed image.
    Image(const Queue& queue, ImageKind kind, const Extent& size, ImageFormat format,
          MemoryFlags flags = {}, Caller caller = {});
    /// An `image1d_buffer_t` over a buffer's memory.
    template <class T>
    Image(const Buffer<T>& buffer, ImageFormat format, Caller caller = {})
        : Image(raw_of(buffer), format, caller) {}
    /// The image behind a raw handle. The caller keeps their own reference.
    static Image adopt(const Queue& queue, cl_mem raw, Caller caller = {});
    /// The raw handle.
    cl_mem native() const noexcept;

    /// Its type.
    ImageKind kind() const;
    /// Its size in pixels.
    Extent size() const;
    /// Its format.
    ImageFormat format() const;
    /// The bytes of one pixel.
    std::size_t pixel_size() const;
    /// The queue that its transfers go on.
    const Queue& queue() const;
    /// The same image, with its transfers on another queue of its context.
    [[nodiscard]] Image on(const Queue& queue, Caller caller = {}) const;

    /// All pixels, row after row, as channels or whole pixels of type `T`.
    template <Element T>
    std::vector<T> download(Caller caller = {}) const {
        const Extent n = size();
        auto data =
            detail::fresh_vector<T>(n.width * n.height * n.depth * pixel_size() / sizeof(T));
        read(data, std::nullopt, caller);
        return data;
    }
    /// Reads the image, or a region, into a contiguous range of exactly that many bytes.
    template <class Data>
    void read(Data&& data, const std::optional<Region>& region = {}, Caller caller = {}) const {
        move(false, std::as_writable_bytes(std::span(std::data(data), std::size(data))), region,
             true, caller);
    }
    /// Writes the image, or a region, from a contiguous range of exactly that many bytes.
    template <class Data>
    void write(const Data& data, const std::optional<Region>& region = {},
               Caller caller = {}) const {
        move(true, std::as_bytes(std::span(data)), region, true, caller);
    }
    /// Starts a read into memory that the caller lends.
    template <class T>
    Event read_async(Loan<T> data, const std::optional<Region>& region = {},
                     Caller caller = {}) const {
        return move(false, std::as_writable_bytes(data.memory), region, false, caller);
    }
    /// Starts a write from memory that the caller lends.
    template <class T>
    Event write_async(Loan<T> data, const std::optional<Region>& region = {},
                      Caller caller = {}) const {
        return move(true, std::as_bytes(data.memory), region, false, caller);
    }
    /// Enqueues setting every pixel to red, green, blue and alpha, converted to the format.
    void fill(const std::array<double, 4>& colour, Caller caller = {}) const;
    /// Enqueues a copy of the image, or a region, to an image of the same format.
    void copy_to(const Image& target, const std::optional<Region>& region = {},
                 const Origin& to = {}, Caller caller = {}) const;
    /// Enqueues a copy of all pixels to a buffer of exactly that many bytes.
    template <class T>
    void copy_to(const Buffer<T>& target, Caller caller = {}) const {
        exchange(raw_of(target), true, caller);
    }
    /// Enqueues a copy of all pixels from a buffer of exactly that many bytes.
    template <class T>
    void copy_from(const Buffer<T>& source, Caller caller = {}) const {
        exchange(raw_of(source), false, caller);
    }

private:
    Image(const detail::RawBuffer& buffer, ImageFormat format, Caller caller);
    // The event is empty if it has `waited`.
    Event move(bool writes, std::span<const std::byte> data, const std::optional<Region>& region,
               bool waited, Caller caller) const;
    void exchange(const detail::RawBuffer& buffer, bool to_buffer, Caller caller) const;
};

/// The formats that a context offers for a kind of image.
CLINCH_API std::vector<ImageFormat> image_formats(const Context& context, ImageKind kind,
                                                  Access access = Access::read_write,
                                                  Caller caller = {});

/// The type's name in OpenCL C, such as "image2d_t".
CLINCH_API std::string to_string(ImageKind kind);

/// How a kernel reads between and beyond an image's pixels.
struct SamplerOptions {
    bool normalized = false;                                  ///< Coordinates run from 0 to 1.
    cl_addressing_mode addressing = CL_ADDRESS_CLAMP_TO_EDGE; ///< What lies beyond the edge.
    cl_filter_mode filter = CL_FILTER_NEAREST;                ///< What lies between pixels.
};

/// The argument for a `sampler_t`.
class CLINCH_API Sampler : public detail::Object<detail::SamplerState, CL_INVALID_SAMPLER> {
public:
    using Object::Object;
    /// An empty handle, which tests false.
    Sampler() = default;
    /// A new sampler.
    explicit Sampler(const Context& context, const SamplerOptions& options = {},
                     Caller caller = {});
    /// The sampler behind a raw handle. The caller keeps their own reference.
    static Sampler adopt(cl_sampler raw, Caller caller = {});
    /// The raw handle.
    cl_sampler native() const noexcept;
};

} // namespace clinch::inline v1
