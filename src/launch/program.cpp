// Programs, and the context's table that makes building one again cheap.
#include "compile/flatten.hpp"
#include "compile/kernel_list.hpp"
#include "compile/lexer.hpp"
#include "driver/fail.hpp"
#include "driver/query.hpp"
#include "launch/builtins.hpp"
#include "launch/state.hpp"
#include "queue/recorder.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace clinch::inline v1 {
namespace detail {
namespace {

class ProgramTable : public Service {
public:
    explicit ProgramTable(const ContextState& /*context*/) {}

    // Its mutex is held while building, so that threads with one request compile once.
    struct Entry {
        std::mutex mutex;
        std::shared_ptr<ProgramCore> core;
        std::uint64_t used = 0;
    };

    std::shared_ptr<Entry> entry(const Key& key, const Device& device, bool add) {
        constexpr std::size_t most = 256;
        std::shared_ptr<Entry> dropped;
        const std::scoped_lock lock(mutex_);
        auto at = entries_.find({key, device.native()});
        if (at == entries_.end() && !add)
            return nullptr;
        if (at == entries_.end()) {
            if (entries_.size() == most)
                dropped = entries_
                              .extract(std::ranges::min_element(
                                  entries_, {}, [](auto& e) { return e.second->used; }))
                              .mapped();
            at = entries_.emplace(std::pair(key, device.native()), std::make_shared<Entry>()).first;
        }
        at->second->used = ++clock_;
        return at->second;
    }

private:
    std::mutex mutex_;
    std::map<std::pair<Key, cl_device_id>, std::shared_ptr<Entry>> entries_;
    std::uint64_t clock_ = 0;
};

// The same by the users' own keys.
struct RememberedPrograms : ProgramTable {
    using ProgramTable::ProgramTable;
};

Target target_of(const Queue& queue, Caller caller) {
    require_driver(caller);
    return {state_of(queue, caller).context.native(), queue.device()};
}

// Runs `make(note)` as a build in the profile.
template <class Make>
auto recorded(std::string_view name, Make make) {
    const auto start = Clock::now();
    const char* note = "compiled";
    try {
        auto made = make(note);
        record_build(name, start, note);
        return made;
    } catch (const Error&) {
        record_build(name, start, "failed");
        throw;
    }
}

// A compiler rejects a kernel that clashes with a built-in, and does not say what it clashes with.
// This throws the error again with a note, if the log names a built-in that the unit declares.
void blame_builtin_names(const BuildError& error, const Unit& unit, const Device& device,
                         Caller caller) {
    const std::string log = error.log();
    std::vector<std::string_view> quoted = split(log, "'\"\n");
    std::ranges::transform(quoted, quoted.begin(), unprefixed);
    Lexer lexer(unit.text);
    for (Token token = lexer.next(); token.kind != Token::Kind::end; token = lexer.next()) {
        if (token != "void")
            continue;
        const std::string_view name = lexer.next().text;
        if ((is_harmless_builtin(name) || is_reserved(name)) && lexer.next() == "(" &&
            std::ranges::count(quoted, name) != 0)
            throw BuildError(error.code(),
                             fmt::format("{} does not build on {}", unit.name, device.name()),
                             fmt::format("{}\nnote: '{}' is also the name of a built-in function; "
                                         "if the two clash, rename yours",
                                         log, name),
                             caller);
    }
}

// Returns `build_flat()`. If the compiler gets to a gap in the flattened text, the file may be one
// of its own headers, so `build` is tried on a unit whose includes it follows itself.
template <class BuildFlat, class Build>
auto building(std::span<const Source> sources, const Options& options, const Device& device,
              BuildFlat build_flat, Build build, Caller caller) try {
    try {
        return build_flat();
    } catch (const BuildError& flat) {
        if (!reached_a_gap(flat.log()))
            throw;
        try {
            return build(make_driver_unit(sources, options, caller));
        } catch (const BuildError& followed) {
            if (!followed.log().contains("file not found"))
                throw;
        }
        throw;
    }
} catch (const BuildError& error) {
    blame_builtin_names(error, make_unit(sources, options, caller), device, caller);
    throw;
}

std::shared_ptr<ProgramCore> find_or_build(const Queue& queue, std::span<const Source> sources,
                                           const Options& options, const char*& note,
                                           Caller caller) {
    const Target target = target_of(queue, caller);
    auto& table = state_of(queue.context()).service<ProgramTable>();
    // A request that looks at no file is its own key; otherwise the includes are read afresh.
    Key key = request_key(sources, options);
    auto entry = table.entry(key, target.device, false);
    std::optional<Unit> unit;
    if (!entry) {
        unit = make_unit(sources, options, caller);
        if (!unit->complete)
            return std::make_shared<ProgramCore>(target, std::move(*unit), nullptr, caller);
        entry = table.entry(unit->touched_disk ? key.with(unit->text) : key, target.device, true);
    }
    const std::scoped_lock lock(entry->mutex);
    if (entry->core && !entry->core->stateful) {
        note = "reused";
        return entry->core;
    }
    auto core = std::make_shared<ProgramCore>(
        target, unit ? std::move(*unit) : make_unit(sources, options, caller),
        entry->core ? &entry->core->module : nullptr, caller);
    core->stateful = core->module.has_state();
    note = core->module.from_cache ? "from the cache" : note;
    if (!entry->core)
        entry->core = core;
    return core;
}

std::shared_ptr<ProgramCore> build(const Queue& queue, std::span<const Source> sources,
                                   const Options& options, const char*& note, Caller caller) {
    return building(
        sources, options, state_of(queue, caller).device,
        [&] { return find_or_build(queue, sources, options, note, caller); },
        [&](Unit unit) {
            return std::make_shared<ProgramCore>(target_of(queue, caller), std::move(unit), nullptr,
                                                 caller);
        },
        caller);
}

std::shared_ptr<ObjectCode> compile_part(const Queue& queue, const Source& source,
                                         const Options& options, Caller caller) {
    const auto compile = [&](Unit unit) {
        Built built = compile_unit(target_of(queue, caller), unit, "", caller);
        return std::make_shared<ObjectCode>(ObjectCode{std::move(unit), std::move(built)});
    };
    return building(
        {&source, 1}, options, state_of(queue, caller).device,
        [&] { return compile(make_unit({&source, 1}, options, caller)); }, compile, caller);
}

} // namespace
} // namespace detail

using detail::ProgramCore;

Compiled::Compiled(const Queue& queue, const Source& source, const BuildOptions& options,
                   Caller caller)
    : Object(detail::recorded(source.name(),
                              [&](const char*) {
                                  return detail::compile_part(queue, source, state_of(options),
                                                              caller);
                              })),
      queue_(queue) {}

cl_program Compiled::native() const noexcept {
    return state_ ? state_->built.handle.get() : nullptr;
}

Program::Program(const Queue& queue, std::span<const Source> sources, const BuildOptions& options,
                 Caller caller)
    : Program(queue,
              detail::recorded(sources.empty() ? "" : sources[0].name(), [&](const char*& note) {
                  return detail::build(queue, sources, state_of(options), note, caller);
              })) {}

Program Program::remembered(const Queue& queue, std::string_view key,
                            const std::function<Program()>& make, Caller caller) {
    const detail::Target target = detail::target_of(queue, caller);
    const auto entry = state_of(queue.context())
                           .service<detail::RememberedPrograms>()
                           .entry(detail::Key().with(key), target.device, true);
    const std::scoped_lock lock(entry->mutex);
    if (!entry->core) {
        const Program made = make();
        if (made.queue().context() != queue.context() || made.queue().device() != queue.device())
            detail::refuse(CL_INVALID_CONTEXT, caller,
                           "the program to remember is built for another context or device");
        entry->core = made.state_;
    }
    return {queue, entry->core};
}

Program Program::link(const Queue& queue, const std::vector<Compiled>& parts, Caller caller) {
    std::vector<std::shared_ptr<const detail::ObjectCode>> objects;
    for (const auto& part : parts) {
        const std::string& name = state_of(part, caller).unit.name;
        if (part.queue_.context() != queue.context() || part.queue_.device() != queue.device())
            detail::refuse(CL_INVALID_CONTEXT, caller,
                           "{} was compiled for another context or device", name);
        objects.push_back(share(part));
    }
    if (objects.empty())
        detail::refuse(CL_INVALID_VALUE, caller, "a link needs at least one part");
    return {queue, detail::recorded("link", [&](const char*) {
                return std::make_shared<ProgramCore>(detail::target_of(queue, caller),
                                                     std::move(objects), caller);
            })};
}

Program Program::from_binary(const Queue& queue, std::span<const std::byte> binary, Caller caller) {
    const std::string_view saved(reinterpret_cast<const char*>(binary.data()), binary.size());
    return {queue, detail::recorded("binary", [&](const char*) {
                return std::make_shared<ProgramCore>(detail::target_of(queue, caller), saved,
                                                     caller);
            })};
}

Program Program::from_spirv(const Queue& queue, std::span<const std::byte> module,
                            const BuildOptions& options, Caller caller) {
    const auto target = detail::target_of(queue, caller);
    return {queue, detail::recorded("SPIR-V", [&](const char*) {
                return std::make_shared<ProgramCore>(
                    target, detail::build_il(target, module, state_of(options).flags, caller),
                    caller);
            })};
}

Program Program::adopt(const Queue& queue, cl_program raw, Caller caller) {
    auto handle = detail::Handle<cl_program>::retain(raw, caller);
    const auto target = detail::target_of(queue, caller);
    if (detail::query<cl_context>(caller, api().clGetProgramInfo, raw, CL_PROGRAM_CONTEXT) !=
        target.context)
        detail::refuse(CL_INVALID_CONTEXT, caller,
                       "the program belongs to another context than the queue");
    if (detail::query<cl_build_status>(caller, api().clGetProgramBuildInfo, raw,
                                       target.device.native(),
                                       CL_PROGRAM_BUILD_STATUS) != CL_BUILD_SUCCESS)
        detail::refuse(CL_INVALID_PROGRAM_EXECUTABLE, caller, "the program is not built for {}",
                       target.device.name());
    return {queue,
            std::make_shared<ProgramCore>(
                target, detail::Built{std::move(handle), detail::log_of(target, raw)}, caller)};
}

Kernel Kernel::adopt(const Queue& queue, cl_kernel raw, Caller caller) {
    const auto held = detail::Handle<cl_kernel>::retain(raw, caller);
    const auto& get = api().clGetKernelInfo;
    return Program::adopt(queue, detail::query<cl_program>(caller, get, raw, CL_KERNEL_PROGRAM),
                          caller)
        .instantiate(detail::query<std::string>(caller, get, raw, CL_KERNEL_FUNCTION_NAME), raw,
                     caller);
}

Kernel Program::kernel(std::string_view name, Caller caller) const {
    const auto& names = state_.follow(caller).module.names();
    if (!std::ranges::binary_search(names, state_->module.name_of(name)))
        detail::refuse(CL_INVALID_KERNEL_NAME, caller,
                       "the program has no kernel named '{}'; it has {}{}", name,
                       names.empty() ? "none" : "", fmt::join(names, ", "));
    return instantiate(std::string(name), nullptr, caller);
}

Kernel Program::instantiate(const std::string& name, cl_kernel adopted, Caller caller) const {
    detail::require_driver(caller);
    const std::string own(state_->module.name_of(name));
    return Kernel(std::make_shared<detail::KernelState>(detail::KernelState{
        queue_, std::make_shared<detail::KernelInstance>(
                    queue_, state_, state_->kernel(own, caller), adopted, caller)}));
}

cl_program Program::native() const noexcept { return state_ ? state_->module.handle() : nullptr; }
std::vector<std::string> Program::kernel_names() const { return state_->module.names(); }
const Queue& Program::queue() const {
    state_.follow();
    return queue_;
}

std::string Program::log() const { return state_->module.log(); }

std::string Program::driver_binary(Caller caller) const {
    const detail::Module& module = state_.follow(caller).module;
    return binary_of(module.target, module.handle(), caller);
}

std::vector<std::byte> Program::binary(Caller caller) const {
    detail::require_driver(caller);
    const std::string saved = state_.follow(caller).module.save(caller);
    const auto bytes = std::as_bytes(std::span(saved));
    return {bytes.begin(), bytes.end()};
}

} // namespace clinch::inline v1
