#pragma once

#include <functional>
#include <vector>

#include "base/bits.hpp"
#include "board/bus.hpp"
#include "record/etm/trace_unit.hpp"

namespace braid::board {

/// A bit that the hardware sets or clears in its own time.
struct Wait {
    Register which;
    unsigned position = 0;
    bool value = false;
};

/// Some accesses, and what has to come about before the next step.
using Step = std::function<std::optional<Wait>()>;
using Steps = std::vector<Step>;

/// The programming of one component. Starting and stopping come as steps, so that the waits of several
/// components can overlap.
class Device {
public:
    Device(const Component& described, Bus& bus) : component(described), bus_(bus) {}
    virtual ~Device() = default;

    /// Throws Error unless the ID registers match the board file. Nothing is written.
    virtual void identify() = 0;
    /// Throws Error if it cannot trace as asked. Nothing is written.
    virtual void prepare(const record::EtmRequest& /*request*/) {}

    virtual Steps start() = 0;
    /// Leaves the trace, and the settings that decode it, in place.
    virtual Steps stop() = 0;
    /// Turns it off without waiting: after a time-out, or once the trace has been read.
    virtual void shut_down() {}
    virtual std::string state() = 0;

    void unlock() { write(LAR, unlock_key); }
    void lock() { write(LAR, 0); }

    std::uint32_t read(const Register& which) { return bus_.read(component, which); }
    void write(const Register& which, std::uint32_t value) { bus_.write(component, which, value); }
    void change(const Register& which, std::uint32_t clear, std::uint32_t set) {
        write(which, (read(which) & ~clear) | set);
    }

    const Component& component;

protected:
    /// Checks the component ID, and that DEVTYPE is one of `types`.
    void check_type(std::initializer_list<std::uint32_t> types);
    [[noreturn]] void refuse_as(const std::string& found);
    /// For a component with a formatter.
    Wait flush_and_stop();

private:
    Bus& bus_;
};

class Source : public Device {
public:
    using Device::Device;

    const record::TraceUnit& unit() const { return unit_; }
    /// May be asked before `identify`. Without power, no other register may be touched.
    bool has_power();
    /// It reads only management registers, which the OS lock leaves open.
    void identify() override;
    /// As after a reset. Any other register, even an ID register or a claim tag, may then abort the reader.
    bool is_os_locked() { return bit(read(is_etm4() ? TRCOSLSR : ETMOSLSR), 1); }
    /// Clears the OS lock, and reads what the unit can do. Throws Error unless that matches the board file.
    void open();

    /// The registers that a decoder needs, as they are now; none if the unit has not been programmed.
    virtual std::vector<std::pair<Register, std::uint32_t>> settings() = 0;

    void prepare(const record::EtmRequest& request) override;

protected:
    bool is_etm4() const { return component.kind == Kind::etm4; }
    virtual void read_abilities() = 0;

    record::TraceUnit unit_;
    record::Features features_;
    bool insists_on_context_ids_ = false;
    bool excludes_user_ = false;
    bool excludes_kernel_ = false;
    std::vector<record::Filter> ranges_;
    std::vector<record::Filter> points_;  ///< In order of address, as ETMv4 demands.
};

struct Contents {
    std::string bytes;  ///< Whole frames, oldest first.
    bool wrapped = false;
};

class Buffer : public Device {
public:
    using Device::Device;

    /// What shows that the formatter has stopped.
    virtual Wait stopped() const = 0;
    /// Nothing is written.
    virtual bool holds_trace() = 0;
    virtual Contents drain() = 0;
};

std::unique_ptr<Source> make_etm3(const Component& component, Bus& bus);
std::unique_ptr<Source> make_etm4(const Component& component, Bus& bus);
std::unique_ptr<Device> make_link(const Component& component, Bus& bus);
std::unique_ptr<Buffer> make_buffer(const Component& component, Bus& bus);

}  // namespace braid::board
