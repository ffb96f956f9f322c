#include "launch/arguments.hpp"

#include "driver/fail.hpp"
#include "launch/limits.hpp"
#include "launch/matching.hpp"
#include "launch/placing.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace clinch::inline v1::detail {
namespace {

using Takes = Parameter::Kind;

bool is_number(Base base, unsigned lanes) { return base < Base::record && lanes == 1; }

// Nothing if the number does not fit. It may be rounded only to a floating type.
template <class To, class From>
std::optional<To> convert(From value) {
    if constexpr (std::is_same_v<From, half>) {
        return convert<To>(static_cast<float>(value));
    } else if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
        return std::in_range<To>(value) ? std::optional(static_cast<To>(value)) : std::nullopt;
    } else if constexpr (std::is_integral_v<To>) {
        const double limit = std::ldexp(1.0, std::numeric_limits<To>::digits);
        const bool fits = value == std::trunc(value) && value < limit &&
                          value >= (std::is_signed_v<To> ? -limit : 0);
        return fits ? std::optional(static_cast<To>(value)) : std::nullopt;
    } else {
        const auto result = static_cast<To>(static_cast<double>(value));
        const auto back = static_cast<double>(result);
        const auto given = static_cast<double>(value);
        return std::isinf(back) == std::isinf(given) && (back == 0) == (given == 0)
                   ? std::optional(result)
                   : std::nullopt;
    }
}

class Binder {
public:
    Binder(const KernelState& kernel, const CheckedArguments& checked, Caller caller)
        : core_(kernel.instance->core), context_(state_of(kernel.instance->context)),
          device_(state_of(kernel.queue).device), checked_(checked), settings_(checked.settings),
          caller_(caller) {}

    void bind(cl_uint index, const Arg& arg) {
        index_ = index;
        arg_ = &arg;
        const Parameter& p = parameter();
        const bool pointer = p.kind == Takes::global || p.kind == Takes::constant;
        const auto need = [&](bool suits) {
            if (!suits && p.kind != Takes::unknown)
                mismatch("");
        };
        switch (arg.kind) {
        case Arg::Kind::value:
            need(p.kind == Takes::value);
            value();
            break;
        case Arg::Kind::buffer:
            need(pointer);
            buffer();
            break;
        case Arg::Kind::null:
            need(pointer);
            set_null();
            break;
        case Arg::Kind::local:
            need(p.kind == Takes::local);
            local();
            break;
        case Arg::Kind::svm:
            need(pointer);
            shared();
            break;
        case Arg::Kind::image:
            need(p.kind == Takes::image);
            image();
            break;
        case Arg::Kind::sampler:
            need(p.kind == Takes::sampler);
            sampler();
            break;
        default:
            reject(CL_INVALID_ARG_VALUE,
                   "it is not set; `unbound` belongs in bind(), not in a launch");
        }
    }

    // Notes shared memory that the launch uses. Returns false if there is none at the address.
    bool reach(const void* address, bool writes) {
        const auto block = context_.service<SvmBlocks>().find(address);
        if (!block)
            return false;
        settings_.has_shared_memory = true;
        // Lending a coarse block to the device is a write of its own.
        checked_.uses.push_back({block, writes || block->coarse});
        if (block->coarse && std::ranges::count(settings_.more().coarse_blocks, block) == 0)
            settings_.more().coarse_blocks.push_back(block);
        return true;
    }

    // For when all arguments are bound.
    void check_together() const {
        if (has_buffer_image_ && checked_.operands.size() == 1 &&
            habits_of(device_).crashes_on_lone_buffer_image)
            refuse(CL_INVALID_OPERATION, caller_,
                   "kernel {}: the driver of {} crashes if an image over a buffer is a kernel's "
                   "only memory; add a parameter for any buffer, or use PoCL 7",
                   core_.name, device_.name());
    }

    bool needs_placing() const { return needs_placing_; }

private:
    const Parameter& parameter() const { return core_.signature[index_]; }

    [[noreturn]] void reject(cl_int code, std::string_view why) const {
        reject_argument(core_, index_, code, why, caller_);
    }

    [[noreturn]] void mismatch(std::string_view more) const {
        reject_mismatch(core_, index_, *arg_, more, caller_);
    }

    void check_type() {
        if (core_.accepted[index_].load(std::memory_order_relaxed) == arg_->type)
            return;
        check_layout(core_, index_, *arg_, caller_);
        core_.accepted[index_].store(arg_->type, std::memory_order_relaxed);
    }

    Setting& set(std::size_t size, std::uint64_t word, bool lasts) {
        // Field by field: copying a struct that was just written stalls the processor.
        Setting& setting = settings_.each.add();
        setting.kind = arg_->kind;
        setting.type = arg_->type;
        setting.size = size;
        setting.word = word;
        setting.storage = nullptr;
        // Without a signature, the same bits may mean something else next time.
        setting.lasts = lasts && parameter().kind != Takes::unknown;
        return setting;
    }

    void set_pointer(const void* pointer) { set(sizeof pointer, word_of(pointer), false); }

    void set_null() { set(sizeof(cl_mem), 0, true).kind = Arg::Kind::null; }

    void set_memory(const StoragePointer& storage, bool writes) {
        set(sizeof(cl_mem), 0, true).storage = storage.get();
        Use& use = checked_.uses.add();
        use.footprint = storage;
        use.writes = writes;
    }

    void set_value(const void* data, std::size_t size) {
        std::uint64_t word = 0;
        if (size > sizeof word) {
            set(size, settings_.more().large_values.size(), false);
            settings_.more().large_values.append(static_cast<const char*>(data), size);
            return;
        }
        if (size == sizeof(std::uint32_t) && std::endian::native == std::endian::little) {
            std::uint32_t half_word = 0; // the common size, without a call
            std::memcpy(&half_word, data, sizeof half_word);
            word = half_word;
        } else {
            std::memcpy(&word, data, size);
        }
        set(size, word, parameter().base != Base::any);
    }

    void value() {
        const TypeInfo& host = *arg_->type;
        const Parameter& p = parameter();
        if (host.base == Base::u16 && p.base == Base::f16 && p.lanes == 1)
            mismatch("; a cl_half is a ushort, so pass a clinch::half or a float");
        if (host.base == p.base || !is_number(host.base, host.lanes) ||
            !is_number(p.base, p.lanes) || (host.has_any_sign && p.base <= Base::u8)) {
            check_type();
            if (host.size >= p.size || p.lanes != 3) {
                set_value(arg_->data, host.size);
                return;
            }
            std::array<std::byte, sizeof(cl_double4)> padded{};
            std::memcpy(padded.data(), arg_->data, host.size);
            set_value(padded.data(), p.size);
            return;
        }
        with_value(host.base, arg_->data, [&](auto given) {
            with_scalar(p.base, [&]<class To>(To) {
                const auto converted = convert<To>(given);
                if (!converted)
                    reject(CL_INVALID_ARG_VALUE, fmt::format("got {} {}, which does not fit in {}",
                                                             host.name, +given, expected(p)));
                set_value(&*converted, sizeof(To));
            });
        });
    }

    void check_context(const Context& context) const {
        if (&state_of(context) != &context_)
            reject(
                CL_INVALID_CONTEXT,
                fmt::format("got {} of another context (on {}); copy_to moves data between engines",
                            describe(*arg_), context.devices()[0].name()));
    }

    void check_unmapped(const BufferState& buffer) const {
        if (buffer.blocked_by_mapping(0, buffer.bytes, parameter().writes))
            reject(CL_INVALID_OPERATION, "the buffer is still mapped; let the mapping go first");
    }

    void buffer() {
        check_type();
        const auto* state = static_cast<const BufferState*>(arg_->data);
        if (state == nullptr || state->bytes == 0) {
            set_null();
            return;
        }
        const Parameter& p = parameter();
        check_context(state->memory->context);
        check_unmapped(*state);
        if (state->memory->access == Access::write_only && !p.writes)
            reject(CL_INVALID_ARG_VALUE,
                   "got a write-only buffer for a parameter that is only read");
        if (p.kind == Takes::constant)
            settings_.largest_constant = std::max(settings_.largest_constant, state->bytes);
        checked_.operands.push_back({index_, state, nullptr, p.writes});
        if (is_plain(*state)) {
            set_memory(state->storage, p.writes);
        } else {
            set_null();
            needs_placing_ = true;
        }
    }

    void local() {
        check_type();
        const std::uint64_t taken =
            std::min(own_local_memory(core_.limits) + local_bytes_, device_.local_memory());
        const std::size_t size = arg_->type->size;
        if (arg_->count > (device_.local_memory() - taken) / size)
            reject(CL_OUT_OF_RESOURCES,
                   fmt::format("{} elements of {} bytes, beside {} bytes in use, are more than the "
                               "{} bytes of local memory on {}",
                               arg_->count, size, taken, device_.local_memory(), device_.name()));
        const std::size_t bytes = std::max<std::size_t>(arg_->count, 1) * size;
        local_bytes_ += bytes;
        set(bytes, 0, true);
    }

    void shared() {
        check_type();
        if (arg_->data == nullptr) {
            set_null();
            return;
        }
        if (!reach(arg_->data, parameter().writes))
            reject(CL_INVALID_ARG_VALUE,
                   "the address is not in shared virtual memory of this context");
        if (const Parameter& p = parameter();
            p.base < Base::record && reinterpret_cast<std::uintptr_t>(arg_->data) % p.size != 0)
            reject(CL_INVALID_ARG_VALUE,
                   fmt::format("the address is not aligned to the {} bytes of a {}", p.size,
                               builtin_type(p.base, p.lanes).name));
        set_pointer(arg_->data);
    }

    void image() {
        const auto& state = *static_cast<const ImageState*>(arg_->data);
        const Parameter& p = parameter();
        // A typedef tells nothing.
        std::string kind = p.image_type();
        replace_all(kind, "_depth", "");
        if (kind.starts_with("image") && kind.ends_with("_t") && kind[6] == 'd' &&
            kind != to_string(state.kind))
            mismatch("");
        check_context(state.memory->context);
        if (state.backing)
            check_unmapped(*state.backing);
        const Access access = state.memory->access;
        if (p.kind == Takes::image && ((p.reads && access == Access::write_only) ||
                                       (p.writes && access == Access::read_only)))
            reject(
                CL_INVALID_ARG_VALUE,
                fmt::format("got a {}-only image", access == Access::read_only ? "read" : "write"));
        const bool writes = p.writes && access != Access::read_only;
        if (state.stand_in)
            settings_.more().stand_ins.add(*state.backing, *state.stand_in, writes, checked_.uses,
                                           caller_);
        needs_placing_ = needs_placing_ || state.stand_in;
        checked_.operands.push_back({index_, state.backing.get(), &state, writes});
        has_buffer_image_ = has_buffer_image_ || state.backing;
        set_memory(state.storage, writes);
    }

    void sampler() {
        const auto& state = *static_cast<const SamplerState*>(arg_->data);
        check_context(state.context);
        settings_.more().samplers.push_back(state.shared_from_this());
        set_pointer(state.handle.get());
    }

    KernelCore& core_;
    ContextState& context_;
    const Device& device_;
    CheckedArguments checked_;
    Settings& settings_;
    Caller caller_;
    cl_uint index_ = 0;
    const Arg* arg_ = nullptr;
    std::uint64_t local_bytes_ = 0;
    bool has_buffer_image_ = false, needs_placing_ = false;
};

} // namespace

std::vector<Arg> to_args(const Arguments& list) {
    std::vector<Arg> args(list.size());
    std::ranges::transform(list, args.begin(), [](const Argument& each) { return state_of(each); });
    return args;
}

void check_arguments(const KernelState& kernel, std::span<const Arg> given,
                     CheckedArguments checked, Caller caller) {
    KernelInstance& instance = *kernel.instance;
    const std::size_t count = instance.core.signature.size();
    const auto is_bound = [](const Argument& a) { return state_of(a).kind != Arg::Kind::unbound; };
    const auto bound = static_cast<std::size_t>(std::ranges::count_if(kernel.bound, is_bound));
    if (bound + given.size() != count || kernel.bound.size() > count)
        refuse(CL_INVALID_KERNEL_ARGS, caller, "kernel {} takes {} arguments, got {}{}",
               Kernel(std::make_shared<KernelState>(kernel)).signature(), count, given.size(),
               kernel.bound.empty()
                   ? ""
                   : fmt::format(" and {} bound in {} places", bound, kernel.bound.size()));
    Binder binder(kernel, checked, caller);
    std::vector<Arg> merged;
    merged.reserve(bound != 0 ? count : 0);
    auto next = given.begin();
    for (std::size_t i = 0; bound != 0 && i < count; ++i)
        merged.push_back(i < kernel.bound.size() && is_bound(kernel.bound[i])
                             ? state_of(kernel.bound[i])
                             : *next++);
    const std::span<const Arg> all = bound != 0 ? merged : given;
    for (cl_uint i = 0; i < count; ++i)
        binder.bind(i, all[i]);
    if (binder.needs_placing())
        place_memory(kernel, all, checked, caller);
    binder.check_together();

    if (kernel.reached.empty())
        return;
    for (const void* address : kernel.reached)
        if (!binder.reach(address, true))
            refuse(CL_INVALID_VALUE, caller,
                   "kernel {}: an address given to reaching() is not in shared virtual memory of "
                   "this context",
                   instance.core.name);
    instance.handed_out = true; // it keeps the list, so it must serve no other Kernel
    checked.settings.more().reached = kernel.reached;
}

} // namespace clinch::inline v1::detail
