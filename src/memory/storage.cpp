#include "driver/fail.hpp"
#include "memory/state.hpp"

namespace clinch::inline v1::detail {

std::uint64_t next_identity() noexcept {
    static std::atomic<std::uint64_t> last{0};
    return ++last;
}

Storage::Storage(Handle<cl_mem> owned, std::shared_ptr<History> uses, std::size_t bytes)
    : Footprint{std::move(uses), 0, bytes}, owned_(std::move(owned)), current_(owned_.get()) {}

Storage::Storage(Handle<cl_mem> owned, StoragePointer viewed, std::size_t first, std::size_t bytes,
                 const Queue& queue)
    : Footprint{viewed->history, first, first + bytes}, whole(std::move(viewed)),
      owned_(std::move(owned)), current_(owned_.get()),
      keeper_(habits_of(queue.device()).frees_views_early ? state_of(queue.context()).scheduler
                                                          : nullptr) {}

Storage::Storage(StoragePointer viewed, std::size_t first, std::size_t bytes, const Queue& queue,
                 Caller caller)
    : Storage({}, std::move(viewed), first, bytes, queue) {
    std::tie(owned_, cut_from_) = new_sub_buffer(caller);
    current_ = owned_.get();
}

Storage::~Storage() {
    if (keeper_ && owned_ && driver_alive())
        best_effort([&] {
            using Kept = std::tuple<StoragePointer, Handle<cl_mem>, Handle<cl_mem>>;
            keep_for_users(*keeper_, *this,
                           std::make_shared<Kept>(whole, std::move(owned_), std::move(late_)),
                           end - begin);
        });
}

std::pair<Handle<cl_mem>, cl_mem> Storage::new_sub_buffer(Caller caller) const {
    const cl_buffer_region region{begin, end - begin};
    const std::scoped_lock lock(whole->mutex_);
    cl_mem parent = whole->owned_.get();
    return {Handle<cl_mem>::create("making a slice", caller, api(caller).clCreateSubBuffer, parent,
                                   cl_mem_flags{0},
                                   cl_buffer_create_type{CL_BUFFER_CREATE_TYPE_REGION}, &region),
            parent};
}

cl_mem Storage::late_sub_buffer() const {
    const std::scoped_lock lock(mutex_);
    if (!late_)
        late_ = new_sub_buffer({}).first;
    return late_.get();
}

Handle<cl_mem> Storage::move_to(Handle<cl_mem> other) const {
    const std::scoped_lock lock(mutex_);
    current_.store(other.get(), std::memory_order_release);
    return std::exchange(owned_, std::move(other));
}

} // namespace clinch::inline v1::detail
