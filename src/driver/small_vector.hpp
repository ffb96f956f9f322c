#pragma once

#include <algorithm>
#include <array>
#include <initializer_list>
#include <utility>
#include <vector>

namespace clinch::inline v1::detail {

// A list that allocates nothing for its first elements. An allocation is a tenth of a launch's
// cost.
template <class T, std::size_t room>
class SmallVector {
public:
    SmallVector() {} // NOLINT(*-use-equals-default,*-member-init): that would zero the room
    SmallVector(std::initializer_list<T> elements) { // NOLINT(*-member-init)
        for (const T& each : elements)
            push_back(each);
    }
    SmallVector(const SmallVector& other)
        : size_(other.size_), large_(other.large_) { // NOLINT(*-member-init)
        std::copy_n(other.small_.begin(), size_ <= room ? size_ : 0, small_.begin());
    }
    SmallVector(SmallVector&& other) noexcept // NOLINT(*-member-init)
        : size_(std::exchange(other.size_, 0)), large_(std::move(other.large_)) {
        std::move(other.small_.begin(), other.small_.begin() + (size_ <= room ? size_ : 0),
                  small_.begin());
    }
    SmallVector& operator=(const SmallVector&) = delete;
    ~SmallVector() = default;

    // The caller sets all its members.
    T& add() {
        if (size_ < room)
            return small_[size_++];
        if (size_ == room)
            large_.assign(std::move_iterator(small_.begin()), std::move_iterator(small_.end()));
        T& added = large_.emplace_back();
        ++size_;
        return added;
    }
    void push_back(T element) { add() = std::move(element); }

    std::size_t size() const noexcept { return size_; }
    T* begin() noexcept { return size_ <= room ? small_.data() : large_.data(); }
    const T* begin() const noexcept { return size_ <= room ? small_.data() : large_.data(); }
    T* end() noexcept { return begin() + size_; }
    const T* end() const noexcept { return begin() + size_; }
    T& operator[](std::size_t index) noexcept { return begin()[index]; }
    const T& operator[](std::size_t index) const noexcept { return begin()[index]; }

private:
    std::array<T, room> small_;
    std::size_t size_ = 0;
    std::vector<T> large_; // all of them, once they are more
};

} // namespace clinch::inline v1::detail
