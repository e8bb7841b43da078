// Funnels and replicators, which trace passes through, and trace ports, which are stopped so that they cannot
// stall it.

#include <bit>

#include "base/bits.hpp"
#include "base/text.hpp"
#include "board/device.hpp"

namespace braid::board {
namespace {

Steps at_once(const std::function<void()>& accesses) {
    return {[accesses] {
        accesses();
        return std::nullopt;
    }};
}

class Funnel : public Device {
public:
    using Device::Device;

    void identify() override {
        check_type({0x12});
        const std::uint32_t count = bits(read(DEVID), 3, 0);
        if (count != 0 && component.inputs >> count != 0) {
            component.refuse("a line sends trace to its input " +
                             std::to_string(std::bit_width(component.inputs) - 1) +
                             ", but DEVID says that the last is " + std::to_string(count - 1));
        }
    }

    Steps start() override {
        constexpr std::uint32_t hold_for_eight_transfers = 0x700;
        return at_once([this] { change(FUNCTL, 0xF00, hold_for_eight_transfers | component.inputs); });
    }

    Steps stop() override {
        return at_once([this] { change(FUNCTL, component.inputs, 0); });
    }

    std::string state() override {
        std::vector<std::string> open;
        for (std::uint32_t inputs = read(FUNCTL) & 0xFF; inputs; inputs &= inputs - 1) {
            open.push_back(std::to_string(std::countr_zero(inputs)));
        }
        return open.empty() ? "closed" : "open at input " + joined(open);
    }
};

class Replicator : public Device {
public:
    using Device::Device;

    void identify() override { check_type({0x22}); }

    /// The other output is shut, since a trace port that nobody drains would hold up both.
    Steps start() override {
        return at_once([this] {
            write(IDFILTER.at(1 - component.output), no_ids);
            write(IDFILTER.at(component.output), 0);
        });
    }

    Steps stop() override {
        return at_once([this] { write(IDFILTER.at(component.output), no_ids); });
    }

    std::string state() override {
        return (read(IDFILTER.at(component.output)) & no_ids) == no_ids
                   ? "closed"
                   : "open at output " + std::to_string(component.output);
    }

private:
    static constexpr std::uint32_t no_ids = 0xFF;
};

/// A trace port is on after a reset, and behind a static replicator it holds the buffer to its own pace. A
/// stopped one discards what it gets.
class TracePort : public Device {
public:
    using Device::Device;

    void identify() override { check_type({0x11}); }

    Steps start() override {
        return {[this] { return bit(read(FFSR), 1) ? std::nullopt : std::optional(flush_and_stop()); },
                [] { return Wait{FFSR, 1, true}; }};
    }

    Steps stop() override { return {}; }
    std::string state() override { return bit(read(FFSR), 1) ? "stopped" : "running"; }
};

}  // namespace

std::unique_ptr<Device> make_link(const Component& component, Bus& bus) {
    if (component.kind == Kind::funnel) return std::make_unique<Funnel>(component, bus);
    if (component.kind == Kind::tpiu) return std::make_unique<TracePort>(component, bus);
    return std::make_unique<Replicator>(component, bus);
}

}  // namespace braid::board
