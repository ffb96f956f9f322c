// A random program, made and run step by step beside a model of what it must give.
//
// A gate's fate is drawn when it is made, so the model knows at each call whether the command will
// fail, and applies it at once if not. It also knows the gates that each command may be behind, and
// ends those before it blocks. When a gate fails, all others end and every queue is finished.
#pragma once

#include "support/support.hpp"
#include "support/waiting.hpp"

#include <atomic>
#include <bitset>
#include <mutex>
#include <optional>
#include <random>
#include <sstream>

namespace model {

using Words = std::vector<cl_uint>;
using Buffer = clinch::Buffer<cl_uint>;

// The fake knows these kernels by name.
inline constexpr std::string_view source = R"(
kernel void increment(global uint* data) { data[get_global_id(0)] += 1; }
kernel void stir(global uint* data, uint by) {
    size_t i = get_global_id(0); data[i] = data[i] * 3 + by; }
kernel void blend(global uint* data, global const uint* other, uint by) {
    size_t i = get_global_id(0); data[i] = data[i] * 5 + other[i] + by; }
kernel void blend_constant(global uint* data, constant uint* other, uint by) {
    size_t i = get_global_id(0); data[i] = data[i] * 5 + other[i] + by; }
)";

// What programs share.
struct Stage {
    clinch::Engine engine;
    clinch::Program program = engine.build(source);
    clinch::Kernel increment = program.kernel("increment"), stir = program.kernel("stir"),
                   blend = program.kernel("blend"),
                   blend_constant = program.kernel("blend_constant");
    std::vector<clinch::Queue> queues{engine.queue(), engine.new_queue(), new_queue(true)};
    clinch::Queue for_callbacks = engine.new_queue();

    // Whether a slice that no sub-buffer can start at is ordered as all of its buffer.
    bool orders_odd_slices_whole = [&] {
        const auto suffix = engine.device().platform().try_info<CL_PLATFORM_ICD_SUFFIX_KHR>();
        return suffix != "POCL" && suffix != "NV" && suffix != "INTEL" && suffix != "MESA";
    }();

    clinch::Queue new_queue(bool out_of_order) const {
        const bool can =
            engine.device().queue_capabilities().has(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        return engine.new_queue(out_of_order && can ? clinch::QueueOrder::out_of_order
                                                    : clinch::QueueOrder::in_order);
    }
};

// The steps so far, which another thread may ask for.
class Listing {
public:
    void add(const std::string& line) {
        const std::scoped_lock lock(mutex_);
        text_ += line + '\n';
    }
    std::string text() const {
        const std::scoped_lock lock(mutex_);
        return text_;
    }

private:
    mutable std::mutex mutex_;
    std::string text_;
};

class Program {
public:
    // A program that is not `alone` on its stage fails no gate, since another might be thrown the
    // failure, and ends all its gates before it blocks, since another's may be behind them.
    Program(const Stage& stage, unsigned seed, bool alone, Listing& listing)
        : stage_(stage), alone_(alone), listing_(listing), random_(seed), aligned_(seed % 3 != 0),
          cell_size_(aligned_ ? std::max<std::size_t>(
                                    stage.engine.device().alignment() / sizeof(cl_uint), 32)
                              : 35),
          tally_(stage.for_callbacks, cell_size_) {
        note("seed ", seed);
        for (const auto& queue : stage.queues)
            add_queue(queue);
    }

    // Throws if the library and the model differ.
    void run(int steps) {
        using Step = void (Program::*)();
        static constexpr std::array<std::pair<Step, std::size_t>, 20> weights{
            {{&Program::make_buffer, 4}, {&Program::drop_buffer, 2}, {&Program::make_queue, 1},
             {&Program::drop_queue, 1},  {&Program::make_gate, 4},   {&Program::end_gate, 1},
             {&Program::stir, 10},       {&Program::blend, 12},      {&Program::fill, 2},
             {&Program::copy_raw, 2},    {&Program::copy, 4},        {&Program::write, 4},
             {&Program::read, 5},        {&Program::map, 2},         {&Program::marker, 2},
             {&Program::wait_for, 2},    {&Program::wait, 1},        {&Program::flush_or_finish, 2},
             {&Program::call_back, 4},   {&Program::drop_event, 2}}};
        std::vector<Step> deck;
        for (const auto& [step, weight] : weights)
            deck.insert(deck.end(), weight, step);
        for (int i = 0; i < steps; ++i)
            (this->*(memories_.size() < 2 ? &Program::make_buffer : any(deck)))();
        check_all();
    }

private:
    static constexpr std::size_t most_cells = 4;
    using Gates = std::bitset<64>;

    // The gates that something may be behind, and whether it will fail.
    struct Fate {
        Gates behind;
        bool fails = false;
        void add(const Fate& other) {
            behind |= other.behind;
            fails = fails || other.fails;
        }
    };
    struct Queue {
        std::string name;
        clinch::Queue handle;
        Fate next{}; // of any new command
        Gates all{}; // what any command so far may be behind
        bool owes_error = false;
    };
    // The smallest slice.
    struct Cell {
        Fate written;
        Gates read;
    };
    struct Memory {
        std::string name;
        Words expected;
        std::vector<Cell> cells;
        std::shared_ptr<Words> wrapped;
        std::size_t home = 0; // the queue of `handle`, one of the stage's
        Buffer handle;
    };
    struct View {
        Memory* memory;
        std::size_t first, count; // in cells
        bool writes;
    };
    struct Event {
        std::string name;
        clinch::Event handle;
        Fate fate;
        std::function<bool()> has_right_data;
    };
    struct Gate {
        std::size_t number;
        clinch::UserEvent handle;
        bool fails;
    };
    struct Heard {
        std::atomic<int> calls{0};
        std::atomic<cl_int> status{CL_QUEUED};
    };
    struct Callback {
        std::string name;
        std::shared_ptr<Heard> heard;
        bool fails;
    };
    struct WaitList {
        std::vector<clinch::Event> events;
        Fate fate;
        std::string names;
    };

    // Choices, each in a statement of its own so that a seed means the same to every compiler.

    std::size_t below(std::size_t limit) { return random_() % limit; }
    bool one_in(std::size_t count) { return below(count) == 0; }
    cl_uint any_number() { return static_cast<cl_uint>(below(1000)); }
    template <class T>
    T& any(std::vector<T>& all) {
        return all[below(all.size())];
    }
    template <class T>
    static T take(std::vector<T>& all, std::size_t index) {
        std::swap(all[index], all.back());
        T taken = std::move(all.back());
        all.pop_back();
        return taken;
    }
    Words any_words(std::size_t count) {
        Words words(count);
        std::ranges::generate(words, [&] { return static_cast<cl_uint>(random_()); });
        return words;
    }
    View any_view(bool writes) {
        Memory& memory = any(memories_);
        const std::size_t size = memory.cells.size();
        const std::size_t count = one_in(2) ? size : 1 + below(size);
        return {&memory, below(size - count + 1), count, writes};
    }
    // As many other bytes, to read.
    std::optional<View> any_source(const View& target) {
        Memory& memory = any(memories_);
        if (memory.cells.size() < target.count)
            return std::nullopt;
        const std::size_t first = below(memory.cells.size() - target.count + 1);
        if (&memory == target.memory && first < target.first + target.count &&
            target.first < first + target.count)
            return std::nullopt;
        return View{&memory, first, target.count, false};
    }
    WaitList any_wait_list(std::size_t most) {
        WaitList list;
        for (std::size_t left = most; left > 0; --left) {
            if (!gates_.empty() && one_in(2)) {
                const Gate& gate = any(gates_);
                list.events.push_back(gate.handle);
                list.fate.add({Gates().set(gate.number), gate.fails});
                list.names += " gate" + std::to_string(gate.number);
            } else if (!events_.empty()) {
                const Event& event = any(events_);
                list.events.push_back(event.handle);
                list.fate.add(event.fate);
                list.names += ' ' + event.name;
            }
        }
        return list;
    }

    // The listing.

    friend std::ostream& operator<<(std::ostream& out, const View& view) {
        return out << view.memory->name << '[' << view.first << ',' << view.first + view.count
                   << ')';
    }
    template <class... Parts>
    void note(const Parts&... parts) {
        std::ostringstream line;
        (line << ... << parts);
        listing_.add(line.str());
    }
    std::string new_name(const char* kind) { return kind + std::to_string(names_++); }
    static void require(bool condition, const std::string& problem) {
        if (!condition)
            throw std::runtime_error(problem);
    }
    template <class Work>
    static bool throws(Work work) {
        try {
            work();
        } catch (const clinch::Error&) {
            return true;
        }
        return false;
    }

    // The model.

    std::span<cl_uint> expected(const View& view) const {
        return std::span(view.memory->expected)
            .subspan(view.first * cell_size_, view.count * cell_size_);
    }
    std::span<Cell> cells(const View& view) const {
        if (!aligned_ && view.first != 0 && stage_.orders_odd_slices_whole)
            return view.memory->cells;
        return std::span(view.memory->cells).subspan(view.first, view.count);
    }
    Buffer buffer(const View& view) const {
        return view.memory->handle.slice(view.first * cell_size_, view.count * cell_size_);
    }
    Fate fate_of(const Queue& queue, const std::vector<View>& views, Fate fate) const {
        fate.add(queue.next);
        for (const View& view : views)
            for (const Cell& cell : cells(view)) {
                fate.add(cell.written);
                fate.behind |= view.writes ? cell.read : Gates();
            }
        return fate;
    }
    static void hold(Queue& queue, const Gates& gates) {
        queue.all |= gates;
        if (queue.handle.order() == clinch::QueueOrder::in_order)
            queue.next.behind |= gates;
    }
    Fate record(Queue& queue, const std::vector<View>& views, const Fate& waits) {
        const Fate fate = fate_of(queue, views, waits);
        hold(queue, fate.behind);
        queue.owes_error = queue.owes_error || fate.fails;
        for (const View& view : views)
            for (Cell& cell : cells(view)) {
                if (view.writes)
                    cell.written.add(fate);
                else
                    cell.read |= fate.behind;
            }
        if (fate.fails)
            note("  which will fail");
        return fate;
    }
    void keep(const clinch::Event& event, const Fate& fate,
              std::function<bool()> has_right_data = {}) {
        events_.push_back({new_name("event"), event, fate, std::move(has_right_data)});
        note("  is ", events_.back().name);
    }
    void add_queue(const clinch::Queue& queue) {
        queues_.push_back({new_name("queue"), queue});
        note(queues_.back().name,
             queue.order() == clinch::QueueOrder::in_order ? " is in order" : " is out of order");
    }

    // Ending gates.

    void end(std::size_t index) {
        const Gate gate = take(gates_, index);
        const bool drops = gate.fails && one_in(2);
        note(drops ? "drop" : gate.fails ? "fail" : "complete", " gate", gate.number);
        if (!gate.fails)
            gate.handle.complete();
        else if (!drops)
            gate.handle.fail();
    }
    void unblock(const Gates& behind) {
        const auto matters = [&](const Gate& gate) { return !alone_ || behind[gate.number]; };
        if (std::ranges::any_of(gates_,
                                [&](const Gate& gate) { return matters(gate) && gate.fails; })) {
            settle();
            return;
        }
        for (std::size_t i = gates_.size(); i-- > 0;)
            if (matters(gates_[i]))
                end(i);
    }
    void unblock(const Queue& queue, const View& view) {
        unblock(fate_of(queue, {view}, {}).behind);
    }
    void settle() {
        while (!gates_.empty())
            end(below(gates_.size()));
        for (Queue& queue : queues_) {
            note("finish ", queue.name);
            if (queue.owes_error)
                require(throws([&] { queue.handle.finish(); }), "no failure was thrown");
            queue.handle.finish();
            queue.owes_error = queue.next.fails = false;
        }
        for (const Event& event : events_)
            check(event);
        std::erase_if(events_, [](const Event& event) { return event.fate.fails; });
        for (Memory& memory : memories_)
            std::ranges::fill(memory.cells, Cell{});
    }

    // Checks.

    void check(const Event& event) {
        note("wait for ", event.name);
        if (event.fate.fails) {
            require(throws([&] { event.handle.wait(); }), "it did not fail");
        } else {
            event.handle.wait();
            require(!event.has_right_data || event.has_right_data(), "it read the wrong data");
        }
        require(event.handle.done(), "it is not done");
    }
    void check_all() {
        settle();
        note("wait for the callbacks");
        for (const Callback& callback : callbacks_) {
            require(testing_support::eventually([&] { return callback.heard->calls > 0; }),
                    callback.name + " never ran");
            const cl_int status = callback.heard->status;
            require(callback.fails ? status < 0 : status == CL_COMPLETE,
                    callback.name + " heard " + std::to_string(status));
        }
        settle();
        require(tally_.download() == Words(cell_size_, tallied_), "a callback's launch is lost");
        for (const Memory& memory : given_away_)
            require(*memory.wrapped == memory.expected, memory.name + " was not brought back");
        while (!memories_.empty()) {
            const Memory& memory = memories_.back();
            note("download ", memory.name);
            require(memory.handle.download() == memory.expected, "it has the wrong data");
            drop_memory(memories_.size() - 1);
        }
        for (const Callback& callback : callbacks_)
            require(callback.heard->calls == 1, callback.name + " ran again");
    }

    // The steps.

    void make_buffer() {
        if (memories_.size() >= 6)
            drop_buffer();
        Memory memory;
        memory.name = new_name("buffer");
        const std::size_t count = 1 + below(most_cells);
        const std::size_t size = count * cell_size_;
        memory.home = below(stage_.queues.size());
        const std::size_t kind = below(4);
        Queue& queue = kind == 0 ? queues_[memory.home] : any(queues_);
        memory.expected = any_words(size);
        memory.cells.resize(count, Cell{{queue.next.behind}, {}});
        const auto announce = [&](const char* how) {
            note(queue.name, ": ", how, ' ', memory.name, " of ", count);
        };
        if (kind == 0) {
            announce("wrap");
            memory.wrapped = std::make_shared<Words>(memory.expected);
            memory.handle = Buffer::wrap(queue.handle, *memory.wrapped);
        } else if (kind == 1) {
            announce("upload");
            memory.handle = Buffer(queue.handle, memory.expected);
        } else if (kind == 2 && !queue.next.fails) {
            announce("make uninitialized and write");
            memory.handle = Buffer(queue.handle, size, clinch::uninitialized);
            memory.handle.write_async(memory.expected);
        } else {
            announce("make zeroed");
            memory.expected.assign(size, 0);
            memory.handle = Buffer(queue.handle, size);
        }
        memory.handle = memory.handle.on(queues_[memory.home].handle);
        memories_.push_back(std::move(memory));
    }
    Gates behind_bringing_back(Memory& memory) {
        return fate_of(queues_[memory.home], {{&memory, 0, memory.cells.size(), true}}, {}).behind;
    }
    void drop_memory(std::size_t index) {
        Memory memory = take(memories_, index);
        if (memory.wrapped)
            unblock(behind_bringing_back(memory));
        note("drop ", memory.name);
        memory.handle = {};
        require(!memory.wrapped || *memory.wrapped == memory.expected, "it was not brought back");
    }
    void drop_buffer() { drop_memory(below(memories_.size())); }

    void make_queue() {
        if (queues_.size() < 6)
            add_queue(stage_.new_queue(one_in(2)));
    }
    void drop_queue() {
        const std::size_t shared = stage_.queues.size();
        if (queues_.size() == shared)
            return;
        const std::size_t index = shared + below(queues_.size() - shared);
        unblock(queues_[index].all);
        note("drop ", queues_[index].name);
        take(queues_, index);
    }

    void make_gate() {
        if (gates_.size() == 3 || gate_count_ == Gates().size())
            return;
        note("make gate", gate_count_);
        gates_.push_back(
            {gate_count_++, clinch::UserEvent(stage_.engine.context()), alone_ && one_in(3)});
    }
    void end_gate() {
        if (!gates_.empty())
            unblock(Gates().set(any(gates_).number));
    }

    // Returns whether it will run.
    template <class... Arguments>
    bool launch(const clinch::Kernel& kernel, const std::vector<View>& views,
                const Arguments&... arguments) {
        Queue& queue = any(queues_);
        const WaitList list = any_wait_list(one_in(3) ? 1 + below(2) : 0);
        std::ostringstream names;
        for (const View& view : views)
            names << ' ' << view;
        note(queue.name, ": ", kernel.name(), names.str(), list.events.empty() ? "" : " after",
             list.names);
        const Fate fate = record(queue, views, list.fate);
        const auto ready = kernel.on(queue.handle).after(list.events);
        const std::size_t size = views[0].count * cell_size_;
        if (one_in(3))
            keep(ready.enqueue(size, arguments...), fate);
        else
            ready(size, arguments...);
        return !fate.fails;
    }
    void stir() {
        const View view = any_view(true);
        const cl_uint by = any_number();
        if (launch(stage_.stir, {view}, buffer(view), by))
            for (cl_uint& word : expected(view))
                word = (word * 3) + by;
    }
    void blend() {
        const View to = any_view(true);
        const auto from = any_source(to);
        const cl_uint by = any_number();
        const auto& kernel = one_in(3) ? stage_.blend_constant : stage_.blend;
        if (from && launch(kernel, {to, *from}, buffer(to), buffer(*from), by))
            std::ranges::transform(
                expected(to), expected(*from), expected(to).begin(),
                [&](cl_uint word, cl_uint other) { return (word * 5) + other + by; });
    }

    void fill() {
        Queue& queue = any(queues_);
        const View view = any_view(true);
        const cl_uint value = any_number();
        note(queue.name, ": fill ", view);
        if (!record(queue, {view}, {}).fails)
            std::ranges::fill(expected(view), value);
        buffer(view).on(queue.handle).fill(value);
    }
    void copy() {
        Queue& queue = any(queues_);
        const View to = any_view(true);
        const auto from = any_source(to);
        if (!from)
            return;
        note(queue.name, ": copy ", *from, " to ", to);
        if (!record(queue, {to, *from}, {}).fails)
            std::ranges::copy(expected(*from), expected(to).begin());
        buffer(*from).on(queue.handle).copy_to(buffer(to).on(queue.handle));
    }
    void copy_raw() {
        Queue& queue = any(queues_);
        const View to = any_view(true);
        const auto from = any_source(to);
        if (!from || !alone_)
            return;
        // Or the gates would become the driver's, which fails more with them than the model says.
        unblock(fate_of(queue, {to, *from}, {queue.all}).behind);
        note(queue.name, ": foreign copy ", *from, " to ", to);
        record(queue, {to, *from}, {});
        std::ranges::copy(expected(*from), expected(to).begin());
        const Buffer in = buffer(*from), out = buffer(to);
        const auto enqueue = [&](clinch::Foreign& raw) {
            clinch::check(clinch::api().clEnqueueCopyBuffer(raw.queue, raw[in], raw[out], 0, 0,
                                                            in.size_bytes(), 0, nullptr, nullptr),
                          "copying");
        };
        enqueue_foreign(queue.handle, "copy", {reads(in), writes(out)}, enqueue);
    }
    // All of a view's words, or some.
    std::span<cl_uint> any_part(const View& view) {
        const auto all = expected(view);
        if (one_in(2))
            return all;
        const std::size_t first = below(all.size());
        return all.subspan(first, 1 + below(all.size() - first));
    }
    std::size_t offset_of(std::span<cl_uint> part, const View& view) const {
        return static_cast<std::size_t>(part.data() - expected(view).data());
    }
    void write() {
        Queue& queue = any(queues_);
        const View view = any_view(true);
        const auto part = any_part(view);
        const Words words = any_words(part.size());
        const bool blocks = one_in(3);
        if (blocks)
            unblock(queue, view);
        note(queue.name, blocks ? ": write in " : ": write_async in ", view);
        const Fate fate = record(queue, {view}, {});
        if (!fate.fails)
            std::ranges::copy(words, part.begin());
        const Buffer target = buffer(view).on(queue.handle);
        if (blocks)
            target.write(words, offset_of(part, view));
        else
            keep(target.write_async(words, offset_of(part, view)), fate);
    }
    void read() {
        Queue& queue = any(queues_);
        const View view = any_view(false);
        const Buffer from = buffer(view).on(queue.handle);
        if (one_in(2)) {
            note(queue.name, ": download_async ", view);
            const Fate fate = record(queue, {view}, {});
            auto download = from.download_async();
            const auto all = expected(view);
            keep(download.event(), fate,
                 [download, words = Words(all.begin(), all.end())]() mutable {
                     return download.get() == words;
                 });
            return;
        }
        const auto part = any_part(view);
        unblock(queue, view);
        note(queue.name, ": read in ", view);
        Words words(part.size());
        from.read(words, offset_of(part, view));
        require(std::ranges::equal(words, part), "it read the wrong data");
    }
    void map() {
        Queue& queue = any(queues_);
        const View view = any_view(one_in(2));
        unblock(queue, view);
        note(queue.name, view.writes ? ": map " : ": map_read ", view);
        const Buffer target = buffer(view).on(queue.handle);
        if (!view.writes) {
            require(std::ranges::equal(target.map_read(), expected(view)),
                    "it shows the wrong data");
            return;
        }
        const auto mapping = target.map();
        require(std::ranges::equal(mapping, expected(view)), "it shows the wrong data");
        std::ranges::copy(any_words(mapping.size()), expected(view).begin());
        std::ranges::copy(expected(view), mapping.begin());
    }

    void marker() {
        Queue& queue = any(queues_);
        note(queue.name, ": marker");
        keep(queue.handle.marker(), record(queue, {}, {queue.all}));
    }
    void wait_for() {
        Queue& queue = any(queues_);
        WaitList list = any_wait_list(1 + below(2));
        if (list.events.empty())
            return;
        note(queue.name, ": wait_for", list.names);
        list.fate.behind |= queue.all;
        queue.next = record(queue, {}, list.fate);
        queue.handle.wait_for(list.events);
    }
    void wait() {
        if (events_.empty())
            return;
        const Event event = any(events_);
        unblock(event.fate.behind);
        check(event);
    }
    void flush_or_finish() {
        const Queue& queue = any(queues_);
        if (one_in(2)) {
            note("flush ", queue.name);
            queue.handle.flush();
            return;
        }
        unblock(queue.all);
        note("finish ", queue.name);
        queue.handle.finish();
    }
    void drop_event() {
        if (!events_.empty())
            note("drop ", take(events_, below(events_.size())).name);
    }

    // What a callback does. It has the only handle of wrapped memory, so that it is known who
    // brings that back.
    std::function<void()> any_callback_work() {
        const std::size_t index = below(memories_.size());
        const Queue& queue = any(queues_);
        if (one_in(3)) {
            note("  launches");
            ++tallied_;
            return [kernel = stage_.increment.on(stage_.for_callbacks), tally = tally_] {
                kernel(tally.size(), tally);
            };
        }
        if (!memories_[index].wrapped) {
            note("  holds ", memories_[index].name, " and ", queue.name);
            return [held = memories_[index].handle, kernel = stage_.stir.on(queue.handle),
                    handle = queue.handle] {};
        }
        Memory& memory = given_away_.emplace_back(take(memories_, index));
        note("  drops ", memory.name);
        hold(queues_[memory.home], behind_bringing_back(memory));
        return [words = memory.wrapped,
                last = std::make_shared<Buffer>(std::exchange(memory.handle, {}))] { *last = {}; };
    }
    void call_back() {
        const WaitList list = any_wait_list(1);
        if (list.events.empty())
            return;
        const auto heard = std::make_shared<Heard>();
        callbacks_.push_back({new_name("callback"), heard, list.fate.fails});
        note(callbacks_.back().name, " after", list.names);
        list.events[0].then([heard, work = any_callback_work()](cl_int status) {
            work();
            heard->status = status;
            ++heard->calls;
        });
    }

    const Stage& stage_;
    bool alone_;
    Listing& listing_;
    std::mt19937 random_;
    bool aligned_; // the cells
    std::size_t cell_size_, gate_count_ = 0, names_ = 0;
    Buffer tally_;
    cl_uint tallied_ = 0;
    std::vector<Queue> queues_;
    std::vector<Memory> memories_, given_away_;
    std::vector<Event> events_;
    std::vector<Callback> callbacks_;
    std::vector<Gate> gates_; // last, so that they go before anything that waits
};

} // namespace model
