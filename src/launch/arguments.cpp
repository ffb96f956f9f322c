#include "launch/arguments.hpp"

#include "driver/fail.hpp"
#include "launch/alignment.hpp"
#include "launch/limits.hpp"
#include "memory/transfer.hpp"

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

std::string name_of(const TypeInfo& type) {
    if (type.element != nullptr)
        return fmt::format("std::array<{}, {}>", name_of(*type.element),
                           type.size / type.element->size);
    return type.name.empty() ? fmt::format("a struct of {} bytes", type.size)
                             : std::string(type.name);
}

std::string describe(const Arg& arg) {
    switch (arg.kind) {
    case Arg::Kind::value: return name_of(*arg.type);
    case Arg::Kind::buffer: return "Buffer<" + name_of(*arg.type) + '>';
    case Arg::Kind::local: return "local<" + name_of(*arg.type) + '>';
    case Arg::Kind::svm: return "SvmVector<" + name_of(*arg.type) + '>';
    case Arg::Kind::image:
        return arg.data == nullptr
                   ? "an image"
                   : "an " + to_string(static_cast<const ImageState*>(arg.data)->kind);
    case Arg::Kind::sampler: return "a Sampler";
    default: return arg.kind == Arg::Kind::null ? "nullptr" : "unbound";
    }
}

std::string expected(const Parameter& p) {
    std::string type(p.base < Base::record ? builtin_type(p.base, p.lanes).name : p.type_name());
    if (p.base == Base::record)
        type += fmt::format(" of {} bytes", p.size);
    switch (p.kind) {
    case Takes::value: return type;
    case Takes::local: return "local<" + type + '>';
    case Takes::image: return "an " + p.spelling;
    case Takes::sampler: return "a Sampler";
    default:
        return fmt::format("Buffer<{}>{}", type,
                           p.row_size == 0 || p.size == 0
                               ? ""
                               : fmt::format(" or arrays of {} of them", p.row_size / p.size));
    }
}

const TypeInfo& innermost(const TypeInfo& type) {
    return type.element != nullptr ? innermost(*type.element) : type;
}

// Behind a pointer, a vector's scalars serve too.
bool is_same_builtin(const TypeInfo& host, const Parameter& p, bool by_value) {
    const bool half_bits =
        host.base == Base::u16 && p.base == Base::f16 && (!by_value || host.lanes > 1);
    // Compilers choose for themselves whether an enumeration is signed.
    const bool enumeration = (host.is_enum || p.is_enum) &&
                             std::max(host.base, p.base) < Base::f16 &&
                             host.size * p.lanes == p.size;
    return (host.base == p.base || half_bits || enumeration) &&
           (host.size == p.size || (host.lanes == 1 && !by_value));
}

[[noreturn]] void reject_argument(const KernelCore& core, std::size_t index, cl_int code,
                                  std::string_view why, Caller caller) {
    const Parameter& p = core.signature[index];
    refuse(code, caller, "kernel {}, argument {}{}: {}", core.name, index + 1,
           p.kind == Takes::unknown ? "" : " (" + p.declaration() + ')', why);
}

class Binder {
public:
    Binder(const KernelState& kernel, CheckedArguments& checked, Caller caller)
        : instance_(*kernel.instance), core_(instance_.core), context_(state_of(instance_.context)),
          queue_(kernel.queue), device_(queue_.device()), checked_(checked),
          settings_(checked.settings), caller_(caller) {}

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
        default: reject(CL_INVALID_ARG_VALUE, "`unbound` belongs in bind(), not in a launch");
        }
    }

    // Notes shared memory that the launch uses. Returns false if there is none at the address.
    bool reach(const void* address, bool writes) {
        const auto block = context_.service<SvmBlocks>().find(address);
        if (!block)
            return false;
        // Lending a coarse block to the device is a write of its own.
        checked_.uses.push_back({block, writes || block->coarse});
        if (block->coarse && std::ranges::count(settings_.more().coarse_blocks, block) == 0)
            settings_.more().coarse_blocks.push_back(block);
        return true;
    }

    // For when all arguments are bound.
    void check_together() const {
        check_image_copies();
        if (has_buffer_image_ && memory_objects_ == 1 &&
            habits_of(device_).crashes_on_lone_buffer_image)
            refuse(CL_INVALID_OPERATION, caller_,
                   "kernel {}: the driver of {} crashes if an image over a buffer is a kernel's "
                   "only memory; add a parameter for any buffer, or use PoCL 7",
                   core_.name, device_.name());
    }

private:
    // Copying an image back would erase what the kernel wrote to its bytes in any other way.
    void check_image_copies() const {
        const auto overlap = [](const Footprint& a, const Footprint& b) {
            return a.history == b.history && a.begin < b.end && b.begin < a.end;
        };
        for (const ImageCopy& image : image_copies_) {
            const auto writers = std::ranges::count_if(checked_.uses, [&](const Use& use) {
                return use.writes && overlap(*use.footprint, image.bytes);
            });
            if (writers > 1)
                reject_argument(core_, image.index, CL_INVALID_ARG_VALUE,
                                fmt::format("on {} this image lies over a copy of its buffer, so "
                                            "no other argument may write the same bytes",
                                            device_.name()),
                                caller_);
        }
    }

    const Parameter& parameter() const { return core_.signature[index_]; }

    [[noreturn]] void reject(cl_int code, std::string_view why) const {
        reject_argument(core_, index_, code, why, caller_);
    }

    [[noreturn]] void mismatch(std::string_view more) const {
        reject(CL_INVALID_ARG_VALUE,
               fmt::format("got {}, expected {}{}", describe(*arg_), expected(parameter()), more));
    }

    void check_type(bool by_value) {
        const TypeInfo& host = *arg_->type;
        const Parameter& p = parameter();
        if (core_.accepted[index_].load(std::memory_order_relaxed) == &host || p.base == Base::any)
            return;
        // A pointer to arrays takes their elements, or whole rows of them.
        const bool is_row = p.row_size != 0 && host.size > p.size && p.row_size % host.size == 0;
        if (p.lanes == 3 && host.size != p.size && !by_value && consists_of(host, p.base) &&
            !(is_row && host.element != nullptr && host.element->size % p.size == 0))
            mismatch(fmt::format("; a 3-vector takes the room of four elements, so pass cl_{}, or "
                                 "read packed triples with vload3 from a pointer to their scalar",
                                 builtin_type(p.base, 3).name));
        const bool same = p.base == Base::record ? is_same_struct(is_row ? innermost(host) : host)
                          : is_row               ? consists_of(host, p.base)
                                                 : is_same_builtin(host, p, by_value);
        if (!same)
            mismatch(arg_->kind == Arg::Kind::buffer
                         ? "; to pass its bytes as they are, use as<U>()"
                         : "");
        if (by_value && habits_of(device_).misreads_packed_values && is_packed(host))
            reject(CL_INVALID_ARG_VALUE,
                   fmt::format("{} misreads a packed struct that is passed by value; pass it in a "
                               "buffer",
                               device_.name()));
        core_.accepted[index_].store(&host, std::memory_order_relaxed);
    }

    // Throws if a member differs.
    bool is_same_struct(const TypeInfo& host) const {
        const Parameter& p = parameter();
        if (host.base != Base::record || host.size != p.size)
            return host.base == Base::record && host.size == p.row_size && host.fields.empty();
        if (!p.layout.empty())
            return !host.fields.empty() && declaration_of(host) == p.layout;
        if (const auto why = instance_.program->module.compare_fields(
                core_.name, p.type_expression(), host.fields, caller_);
            !why.empty())
            mismatch("; " + why);
        return true;
    }

    void set(std::size_t size, std::uint64_t word, Held bits) {
        // Field by field: copying a struct that was just written stalls the processor.
        Setting& setting = settings_.each.emplace_back();
        setting.kind = arg_->kind;
        setting.type = arg_->type;
        setting.size = size;
        setting.word = word;
        // Without a signature, the same bits may mean something else next time.
        setting.bits.valid = bits.valid && parameter().kind != Takes::unknown;
        setting.bits.bits = bits.bits;
    }

    template <class Pointer>
    void set_pointer(Pointer pointer, Held bits) {
        std::uint64_t word = 0;
        std::memcpy(&word, static_cast<const void*>(&pointer), sizeof(void*));
        set(sizeof(void*), word, bits);
    }

    void set_null() {
        set_pointer(cl_mem{}, {true, 0});
        settings_.each.back().kind = Arg::Kind::null;
    }

    void set_memory(const StoragePointer& storage, bool writes) {
        set_pointer(storage->handle.get(), {bool(storage->handle), storage->identity});
        if (!storage->handle)
            settings_.each.back().slice = storage.get();
        Use& use = checked_.uses.emplace_back();
        use.footprint = storage;
        use.writes = writes;
        ++memory_objects_;
    }

    void set_value(const void* data, std::size_t size) {
        std::uint64_t word = 0;
        if (size > sizeof word) {
            set(size, settings_.more().large_values.size(), {});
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
        set(size, word, {parameter().base != Base::any, word});
    }

    void stand_in(const BufferState& original, const BufferState& copy, bool written) {
        const StandIn& added = settings_.more().stand_ins.emplace_back(
            StandIn{original.place(0, original.bytes, caller_), copy.place(0, copy.bytes, caller_),
                    original.bytes, written});
        checked_.uses.push_back({added.original.storage, written});
    }

    void value() {
        const TypeInfo& host = *arg_->type;
        const Parameter& p = parameter();
        if (host.base == Base::u16 && p.base == Base::f16 && p.lanes == 1)
            mismatch("; a cl_half is a ushort, so pass a clinch::half or a float");
        if (host.base == p.base || !is_number(host.base, host.lanes) ||
            !is_number(p.base, p.lanes)) {
            check_type(true);
            set_value(arg_->data, host.size);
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
        check_type(false);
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
        if (is_misaligned(*state->memory))
            use_aligned_copy_of(*state);
        else
            set_memory(state->storage, p.writes);
    }

    bool is_misaligned(const Memory& memory) {
        // A device with its own memory works on its own copy anyway.
        if (memory.host % widest_alignment == 0 || device_.kind() == DeviceKind::discrete_gpu)
            return false;
        if (core_.alignment == 0)
            core_.alignment =
                alignment_needed(core_.name, core_.signature, instance_.program->module.unit());
        return memory.host % core_.alignment != 0;
    }

    // Arguments that share the user's memory share the copy, so that they still see each other.
    void use_aligned_copy_of(const BufferState& buffer) {
        const Memory& memory = *buffer.memory;
        auto& copies = checked_.aligned_copies;
        const auto known = std::ranges::find_if(copies, [&](const auto& each) {
            return each.first == memory.host && each.second.bytes() == memory.bytes;
        });
        const RawBuffer whole =
            known != copies.end()
                ? known->second
                : copies
                      .emplace_back(memory.host,
                                    RawBuffer::allocate(queue_, {memory.bytes, 1},
                                                        Access::read_write, false, caller_))
                      .second;
        const RawBuffer copy = whole.slice(buffer.offset, {buffer.bytes, 1}, caller_);
        stand_in(buffer, *copy.state, parameter().writes && memory.access != Access::read_only);
        set_memory(copy.state->storage, true);
    }

    void local() {
        check_type(false);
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
        set(bytes, 0, {true, bytes});
    }

    void shared() {
        check_type(false);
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
        set_pointer(arg_->data, {});
    }

    void image() {
        const auto& state = *static_cast<const ImageState*>(arg_->data);
        const Parameter& p = parameter();
        // Some compilers add the access to the name, as in image2d_ro_t; a typedef tells nothing.
        std::string kind = p.spelling;
        for (const char* access : {"_ro_t", "_wo_t", "_rw_t"})
            replace_all(kind, access, "_t");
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
            stand_in(*state.backing, *state.stand_in, writes);
        if (state.stand_in && writes)
            image_copies_.push_back({index_, *state.backing->storage});
        has_buffer_image_ = has_buffer_image_ || state.backing;
        set_memory(state.storage, writes || state.stand_in);
    }

    void sampler() {
        const auto& state = *static_cast<const SamplerState*>(arg_->data);
        check_context(state.context);
        settings_.more().samplers.push_back(state.shared_from_this());
        set_pointer(state.handle.get(), {});
    }

    struct ImageCopy {
        cl_uint index;
        Footprint bytes; // of the buffer that it is copied back to
    };

    const KernelInstance& instance_;
    KernelCore& core_;
    ContextState& context_;
    const Queue& queue_;
    const Device& device_;
    CheckedArguments& checked_;
    Settings& settings_;
    Caller caller_;
    cl_uint index_ = 0;
    const Arg* arg_ = nullptr;
    std::uint64_t local_bytes_ = 0;
    unsigned memory_objects_ = 0;
    bool has_buffer_image_ = false;
    std::vector<ImageCopy> image_copies_;
};

} // namespace

CheckedArguments check_arguments(const KernelState& kernel, std::span<const Arg> given,
                                 Caller caller) {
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
    CheckedArguments checked;
    checked.settings.each.reserve(count);
    checked.uses.reserve(count);
    Binder binder(kernel, checked, caller);
    auto next = given.begin();
    for (cl_uint i = 0; i < count; ++i)
        binder.bind(i, i < kernel.bound.size() && is_bound(kernel.bound[i])
                           ? state_of(kernel.bound[i])
                           : *next++);
    binder.check_together();

    if (kernel.reached.empty())
        return checked;
    for (const void* address : kernel.reached)
        if (!binder.reach(address, true))
            refuse(CL_INVALID_VALUE, caller,
                   "kernel {}: an address given to reaching() is not in shared virtual memory of "
                   "this context",
                   instance.core.name);
    instance.handed_out = true; // it keeps the list, so it must serve no other Kernel
    checked.settings.more().reached = kernel.reached;
    return checked;
}

std::vector<Handle<cl_mem>> set_arguments(const Settings& settings, const KernelCore& core,
                                          RawKernel& raw, bool remember, Caller caller) {
    const Api& cl = loaded_api();
    std::vector<Handle<cl_mem>> made;
    std::vector<const Storage*> made_for;
    const auto sub_buffer_for = [&](const Storage& slice) {
        for (std::size_t i = 0; i < made.size(); ++i)
            if (std::tie(made_for[i]->whole, made_for[i]->begin, made_for[i]->end) ==
                std::tie(slice.whole, slice.begin, slice.end))
                return made[i].get();
        made_for.push_back(&slice);
        return made.emplace_back(slice.new_sub_buffer(caller)).get();
    };
    for (cl_uint index = 0; index < settings.each.size(); ++index) {
        const Setting& setting = settings.each[index];
        Held& held = raw.held[index];
        if (remember && held.valid && setting.bits.valid && held.bits == setting.bits.bits)
            continue;
        held.valid = false;
        const void* data = &setting.word;
        cl_mem fresh = setting.slice != nullptr ? sub_buffer_for(*setting.slice) : nullptr;
        if (fresh != nullptr)
            data = static_cast<const void*>(&fresh);
        else if (setting.kind == Arg::Kind::local)
            data = nullptr;
        else if (setting.kind == Arg::Kind::svm)
            std::memcpy(static_cast<void*>(&data), &setting.word, sizeof data);
        else if (setting.size > sizeof setting.word)
            data = &settings.extras->large_values[static_cast<std::size_t>(setting.word)];
        const cl_int code =
            setting.kind == Arg::Kind::svm
                ? cl.clSetKernelArgSVMPointer.pointer(raw.handle.get(), index, data)
                : cl.clSetKernelArg.pointer(raw.handle.get(), index, setting.size, data);
        if (code != CL_SUCCESS)
            reject_argument(core, index, code,
                            fmt::format("the driver does not take {}: {}",
                                        describe({setting.kind, setting.type}),
                                        error_meaning(code)),
                            caller);
        held = setting.bits;
    }
    if (settings.reaches())
        check(cl.clSetKernelExecInfo(raw.handle.get(), CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                     settings.extras->reached.size() * sizeof(void*),
                                     static_cast<const void*>(settings.extras->reached.data()),
                                     caller),
              "naming the shared memory that a kernel reaches", caller);
    return made;
}

} // namespace clinch::inline v1::detail
