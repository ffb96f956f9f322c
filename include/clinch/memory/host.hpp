// Host memory that the device knows of, and results that are still on their way.
#pragma once

#include <clinch/queue/queue.hpp>

namespace clinch::inline v1 {

template <class T>
class Buffer;

/// What a buffer may hold: plain data that means the same on the device.
template <class T>
concept Element = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::is_const_v<T> &&
                  !std::is_same_v<T, bool>;

/// The type of `uninitialized`.
struct Uninitialized {};
/// Asks for memory that is not zeroed.
inline constexpr Uninitialized uninitialized;

namespace detail {
struct HostMemory {
    std::shared_ptr<void> owner;
    void* data = nullptr;
};
CLINCH_API HostMemory allocate_pinned(const Queue& queue, std::size_t count, std::size_t size,
                                      std::size_t alignment, bool zero, Caller caller);
} // namespace detail

/// A contiguous range that keeps its memory alive. Copies share it.
template <class T>
class HostSpan {
public:
    /// The type of the elements.
    using value_type = std::remove_const_t<T>;
    /// An empty range.
    HostSpan() = default;
    /// Whether it holds any memory.
    explicit operator bool() const noexcept { return memory_.owner != nullptr; }

    /// The first element.
    T* data() const noexcept { return static_cast<T*>(memory_.owner ? memory_.data : nullptr); }
    /// The number of elements.
    std::size_t size() const noexcept { return memory_.owner ? size_ : 0; }
    /// Whether there are none.
    bool empty() const noexcept { return size() == 0; }
    /// The start of the range.
    T* begin() const noexcept { return data(); }
    /// The end of the range.
    T* end() const noexcept { return data() + size(); }
    /// An element, unchecked.
    T& operator[](std::size_t index) const noexcept { return data()[index]; }

protected:
    /// @cond
    friend Buffer<value_type>;
    HostSpan(detail::HostMemory memory, std::size_t size) noexcept
        : memory_(std::move(memory)), size_(size) {}
    detail::HostMemory memory_;
    std::size_t size_ = 0;
    /// @endcond
};

/// A buffer's elements in host memory, until the last copy of this goes.
template <class T>
using Mapping = HostSpan<T>;

/// Page-locked host memory, which a discrete device copies at the full speed of its bus.
template <class T>
class Pinned : public HostSpan<T> {
public:
    /// An empty range.
    Pinned() = default;
    /// `count` zeroed elements, for transfers within the queue's context.
    Pinned(const Queue& queue, std::size_t count, Caller caller = {})
        : Pinned(detail::allocate_pinned(queue, count, sizeof(T), alignof(T), true, caller),
                 count) {}
    /// `count` elements with whatever the memory held.
    Pinned(const Queue& queue, std::size_t count, Uninitialized, Caller caller = {})
        : Pinned(detail::allocate_pinned(queue, count, sizeof(T), alignof(T), false, caller),
                 count) {}

private:
    Pinned(detail::HostMemory memory, std::size_t count) : HostSpan<T>(std::move(memory), count) {
        static_assert(Element<T>, "pinned memory holds plain data");
    }
};

/// The caller's own memory, lent to a transfer that goes on after its call; see `lend`.
template <class T>
struct Loan {
    std::span<T> memory; ///< What is lent.

    /// What may be written may be read.
    template <std::same_as<const T> Constant>
    operator Loan<Constant>() const noexcept {
        return {memory};
    }
};

/// Lends a contiguous range to `read_async` or `write_async`. Until that transfer has ended, the
/// memory must stay where it is, and the host must not touch what the transfer writes or change
/// what it reads.
template <class Data>
auto lend(Data&& data) noexcept {
    static_assert(std::is_lvalue_reference_v<Data> || std::ranges::borrowed_range<Data>,
                  "the memory must outlive the transfer");
    using T = std::remove_reference_t<decltype(*std::data(data))>;
    return Loan<T>{{std::data(data), std::size(data)}};
}

/// A download that is under way. It owns the memory that the device writes to.
template <class T>
class Download {
public:
    /// An empty handle, which tests false.
    Download() = default;
    /// Whether it is not empty.
    explicit operator bool() const noexcept { return data_ != nullptr; }
    /// The transfer.
    const Event& event() const noexcept { return event_; }
    /// Waits, and gives the elements.
    std::vector<T>& get(Caller caller = {}) & {
        (data_ ? event_ : Event()).wait(caller);
        return *data_;
    }
    /// Waits, and hands the elements over.
    std::vector<T> get(Caller caller = {}) && { return std::move(get(caller)); }

private:
    friend Buffer<T>;
    Download(std::shared_ptr<std::vector<T>> data, const Event& event)
        : data_(std::move(data)), event_(event) {}

    std::shared_ptr<std::vector<T>> data_;
    Event event_;
};

} // namespace clinch::inline v1
