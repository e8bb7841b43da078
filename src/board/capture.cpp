#include "board/capture.hpp"

#include <algorithm>
#include <map>

#include "base/bits.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace braid::board {

namespace {

using Devices = std::vector<Device*>;

/// Keeps devices open for writing for a scope.
class Unlocked {
public:
    explicit Unlocked(Devices devices) : devices_(std::move(devices)) {
        std::ranges::for_each(devices_, &Device::unlock);
    }
    Unlocked(const Unlocked&) = delete;
    Unlocked& operator=(const Unlocked&) = delete;
    ~Unlocked() { std::ranges::for_each(devices_, &Device::lock); }

private:
    Devices devices_;
};

/// Holds the claim tag of unlocked devices for a scope, or beyond it if it is kept.
class Claims {
public:
    explicit Claims(Devices held = {}) : held_(std::move(held)) {}
    Claims(const Claims&) = delete;
    Claims& operator=(const Claims&) = delete;
    ~Claims() {
        for (Device* device : held_) {
            device->write(CLAIMCLR, software_claim);
        }
    }

    /// In the claim protocol, an agent that sets its own tag and then finds the other's set must clear its
    /// own again.
    void take(const Devices& devices) {
        for (Device* device : devices) {
            held_.emplace_back(device)->write(CLAIMSET, software_claim);
            if (device->read(CLAIMCLR) & debugger_claim)
                device->component.refuse(
                    "an external debugger claimed it just now (claim tag 0); disconnect that");
        }
    }
    void keep() { held_.clear(); }

private:
    Devices held_;
};

}  // namespace

Capture::Capture(const Board& board, Bus& bus, bool skips_unpowered) : board_(board), bus_(bus) {
    std::map<std::size_t, Devices> by_distance;
    for (const Component& component : board.components) {
        if (!component.address) continue;
        if (component.is_source()) {
            auto source = (component.kind == Kind::etm4 ? make_etm4 : make_etm3)(component, bus);
            if (skips_unpowered && !source->has_power()) {
                warnings_.push_back(component.name +
                                    " has no power, so it is skipped and its trace cannot be decoded; bring "
                                    "its processor online, and boot with cpuidle.off=1");
                continue;
            }
            sources_.push_back(source.get());
            owned_.push_back(std::move(source));
        } else if (component.kind == Kind::etb || component.kind == Kind::etf) {
            auto buffer = make_buffer(component, bus);
            if (component.is_sink()) sinks_.push_back(buffer.get());
            owned_.push_back(std::move(buffer));
        } else {
            owned_.push_back(make_link(component, bus));
        }
        devices_.push_back(owned_.back().get());
        devices_.back()->identify();
        std::size_t distance = 0;
        for (const Component* place = &component; place->next; place = &board.components[*place->next]) {
            ++distance;
        }
        by_distance[component.is_source() ? SIZE_MAX : distance].push_back(devices_.back());
    }
    for (const auto& [distance, devices] : by_distance) {
        stages_.push_back(devices);
    }
}

void Capture::open_sources() {
    std::ranges::for_each(sources_, &Source::open);
}

void Capture::refuse_debugger() {
    for (Device* device : devices_) {
        if (device->read(CLAIMCLR) & debugger_claim)
            device->component.refuse("an external debugger has claimed it (claim tag 0); disconnect that");
    }
}

void Capture::warn_of_reset(const Source& source) {
    std::string text = source.component.name +
                       " has no settings, as after a loss of power, so it is skipped and its trace cannot be "
                       "decoded; boot with cpuidle.off=1";
    if (std::ranges::count(warnings_, text) == 0) warnings_.push_back(std::move(text));
}

bool Capture::run(const Devices& devices, Steps (Device::*sequence)()) {
    std::vector<Task> tasks;
    for (Device* device : devices) {
        tasks.push_back({device, (device->*sequence)()});
    }
    run_together(tasks, bus_, board_.timeout, waits_);
    for (const Task& task : tasks) {
        if (task.timed_out) task.device->shut_down();
    }
    return std::ranges::none_of(tasks, &Task::timed_out);
}

/// Sources come first. Funnels and replicators come last, because the buffers' flushes travel through them.
void Capture::stop_in_order(const Devices& devices) {
    for (const bool links : {false, true}) {
        for (std::size_t stage = stages_.size(); stage-- > 0;) {
            Devices chosen = stages_[stage];
            std::erase_if(chosen, [&](Device* device) {
                const Kind kind = device->component.kind;
                return links != (kind == Kind::funnel || kind == Kind::replicator) ||
                       std::ranges::count(devices, device) == 0;
            });
            run(chosen, &Device::stop);
        }
    }
}

void Capture::throw_if_timed_out(const std::string& consequence) const {
    const auto first = std::ranges::find_if(waits_, &WaitReport::timed_out);
    if (first == waits_.end()) return;
    throw Error(first->text() + "; " + consequence +
                ". Check its clock and power, and that nothing downstream blocks it, or raise --timeout");
}

void Capture::start(const record::EtmRequest& request) {
    waits_.clear();
    open_sources();
    refuse_debugger();
    for (Device* device : devices_) {
        if (device->read(CLAIMCLR) & software_claim) {
            device->component.refuse(
                "software has claimed it (claim tag 1); if that was braid, run 'braid etm stop' first");
        }
        device->prepare(request);
    }

    const Unlocked unlocked(devices_);
    Claims claims;
    claims.take(devices_);
    Devices begun;
    try {
        for (const Devices& stage : stages_) {
            begun.insert(begun.end(), stage.begin(), stage.end());
            if (!run(stage, &Device::start)) throw_if_timed_out("everything is stopped and locked");
        }
    } catch (const Error&) {
        // What timed out has been shut down, and is not waited for again.
        std::erase_if(begun, [&](Device* device) {
            return std::ranges::any_of(waits_, [&](const WaitReport& report) {
                return report.timed_out && report.component == device->component.name;
            });
        });
        stop_in_order(begun);
        std::ranges::for_each(begun, &Device::shut_down);
        throw;
    }
    claims.keep();
}

bool Capture::stop() {
    waits_.clear();
    open_sources();
    refuse_debugger();
    Devices ours = devices_;
    // A component without claim tags is taken to be ours.
    std::erase_if(ours, [](Device* device) {
        return (device->read(CLAIMSET) & software_claim) && !(device->read(CLAIMCLR) & software_claim);
    });
    for (Source* source : sources_) {
        if (!ours.empty() && std::ranges::count(ours, source) == 0 && source->settings().empty())
            warn_of_reset(*source);
    }
    const Unlocked unlocked(ours);
    const Claims claims(ours);
    stop_in_order(ours);
    throw_if_timed_out("everything is stopped and locked, and 'braid etm dump' reads what can be read");
    return !ours.empty();
}

void Capture::dump(const std::function<void(const Dump&)>& save) {
    stop();
    Dump dump;
    std::vector<Task> checks;
    std::vector<const Source*> reset;
    for (Buffer* sink : sinks_) {
        Dump::Store& store = dump.stores.emplace_back(Dump::Store{&sink->component});
        for (Source* source : sources_) {
            if (&board_.sink_of(source->component) != store.sink) continue;
            store.streams.push_back({source, source->settings()});
            if (!store.streams.back().settings.empty()) continue;
            store.streams.pop_back();
            reset.push_back(source);
        }
        checks.push_back({sink, {[sink] { return sink->stopped(); }}});
    }
    if (std::ranges::all_of(dump.stores, [](const Dump::Store& store) { return store.streams.empty(); }) &&
        std::ranges::none_of(sinks_, &Buffer::holds_trace))
        throw Error("no buffer holds trace, and no trace unit is programmed; run 'braid etm start' first");
    for (const Source* source : reset) {
        warn_of_reset(*source);
    }
    run_together(checks, bus_, board_.timeout, waits_);
    throw_if_timed_out("a buffer cannot be read until its formatter stops");

    const Unlocked unlocked(devices_);
    Claims claims;
    claims.take(devices_);
    for (std::size_t index = 0; index < sinks_.size(); ++index) {
        dump.stores[index].contents = sinks_[index]->drain();
    }
    save(dump);
    std::ranges::for_each(devices_, &Device::shut_down);
}

std::string Capture::status() {
    std::size_t width = 0;
    for (const Component& component : board_.components) {
        if (component.address) width = std::max(width, component.name.size());
    }
    std::string text;
    for (const Component& component : board_.components) {
        if (!component.address) continue;
        const auto column = [&](std::string word, std::size_t size) {
            text += word.append(size + 2 - word.size(), ' ');
        };
        column(component.name, width);
        column(kind_name(component.kind), 10);
        text += hexadecimal(*component.address, 8) + "  ";
        const auto found =
            std::ranges::find_if(devices_, [&](const Device* one) { return &one->component == &component; });
        if (found == devices_.end()) {
            text += "no power\n";
            continue;
        }
        Device* device = *found;
        if (const auto source = std::ranges::find(sources_, device); source != sources_.end()) {
            if ((*source)->is_os_locked()) {
                text += "unused since its reset (OS lock)\n";
                continue;
            }
            (*source)->open();
        }

        const std::uint32_t claims = device->read(CLAIMCLR);
        text += device->state() +
                (claims & debugger_claim   ? "; claimed by a debugger"
                 : claims & software_claim ? "; claimed"
                                           : "") +
                (bits(device->read(LSR), 1, 0) == 1 ? "; unlocked" : "") + "\n";
    }
    return text;
}

}  // namespace braid::board
