#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/bytes.hpp"

/// CoreSight hardware for a QEMU guest. Its registers lie in guest RAM that the kernel is told not to use,
/// and each access is seen just after it was made.
namespace braid::guest {

/// Where the guest's RAM lies in QEMU.
struct Ram {
    static constexpr std::uint64_t base = 0x40000000;

    std::uint8_t* start = nullptr;

    std::uint8_t* at(std::uint64_t physical) const { return start + (physical - base); }
};

/// The registers that all components share: their identity, the software lock and the claim tags.
class Component {
public:
    static constexpr std::uint32_t size = 0x1000;

    Component(const Ram& ram, std::uint64_t address, std::uint32_t part, std::uint32_t type);
    Component(const Component&) = delete;
    Component& operator=(const Component&) = delete;
    virtual ~Component() = default;

    /// Takes the value that the guest has stored, and puts in its place what a read must give.
    void after_write(std::uint32_t offset);
    virtual void after_read(std::uint32_t /*offset*/) {}

    /// Trace from upstream, as frames.
    virtual void receive(Bytes /*frames*/, unsigned /*input*/) {}
    /// Asks for the trace that is on its way here.
    virtual void flush_upstream();

    void connect(Component& next, unsigned input = 0);

protected:
    /// Returns whether the register takes the value as it is.
    virtual bool write(std::uint32_t /*offset*/, std::uint32_t /*value*/) { return true; }

    std::uint32_t get(std::uint32_t offset) const { return values_[offset / 4]; }
    void set(std::uint32_t offset, std::uint32_t value) { window_[offset / 4] = values_[offset / 4] = value; }
    void send(Bytes frames, unsigned output = 0) const;
    /// Says on standard error that the guest did what the manuals forbid.
    void complain(const char* what, std::uint32_t offset) const;

private:
    struct Output {
        Component* to;
        unsigned input;
    };

    std::uint64_t address_;
    std::uint32_t* window_;
    std::array<std::uint32_t, size / 4> values_{};
    std::vector<Component*> inputs_;
    std::vector<Output> outputs_;
};

class Funnel final : public Component {
public:
    Funnel(const Ram& ram, std::uint64_t address);
    void receive(Bytes frames, unsigned input) override;
};

class Replicator final : public Component {
public:
    Replicator(const Ram& ram, std::uint64_t address);
    void receive(Bytes frames, unsigned input) override;
};

}  // namespace braid::guest
