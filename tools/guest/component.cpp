#include "guest/component.hpp"

#include <cinttypes>
#include <cstdio>

namespace braid::guest {
namespace {

enum : std::uint32_t {
    CLAIMSET = 0xFA0,
    CLAIMCLR = 0xFA4,
    LAR = 0xFB0,
    LSR = 0xFB4,
    DEVID = 0xFC8,
    DEVTYPE = 0xFCC,
    PIDR0 = 0xFE0,
    CIDR0 = 0xFF0,
};

constexpr std::uint32_t locked = 3;
constexpr std::uint32_t unlocked = 1;

}  // namespace

Component::Component(const Ram& ram, std::uint64_t address, std::uint32_t part, std::uint32_t type)
    : address_(address), window_(reinterpret_cast<std::uint32_t*>(ram.at(address))) {
    constexpr std::uint32_t by_arm = 0xBB000;
    for (std::uint32_t index = 0; index < 4; ++index) {
        set(PIDR0 + 4 * index, (by_arm | part) >> 8 * index & 0xFF);
        set(CIDR0 + 4 * index, 0xB105900D >> 8 * index & 0xFF);
    }
    set(DEVTYPE, type);
    set(CLAIMSET, 0xF);
    set(LSR, locked);
}

void Component::after_write(std::uint32_t offset) {
    const std::uint32_t value = window_[offset / 4];
    set(offset, get(offset));
    if (offset == LAR) return set(LSR, value == 0xC5ACCE55 ? unlocked : locked);
    // Linux clears an ETM's OS lock once before it unlocks the unit, and again afterwards.
    if (get(LSR) == locked && offset != 0x300) return complain("write while locked", offset);
    if (offset == CLAIMSET) return set(CLAIMCLR, get(CLAIMCLR) | value);
    if (offset == CLAIMCLR) return set(CLAIMCLR, get(CLAIMCLR) & ~value);
    if (write(offset, value)) set(offset, value);
}

void Component::flush_upstream() {
    for (Component* input : inputs_) {
        input->flush_upstream();
    }
}

void Component::connect(Component& next, unsigned input) {
    outputs_.push_back({&next, input});
    next.inputs_.push_back(this);
}

void Component::send(Bytes frames, unsigned output) const {
    outputs_[output].to->receive(frames, outputs_[output].input);
}

void Component::complain(const char* what, std::uint32_t offset) const {
    std::fprintf(stderr, "forbidden: %s, at %#" PRIx64 "\n", what, address_ + offset);
}

Funnel::Funnel(const Ram& ram, std::uint64_t address) : Component(ram, address, 0x908, 0x12) {
    set(DEVID, 0x22);
}

void Funnel::receive(Bytes frames, unsigned input) {
    if (get(0) >> input & 1) send(frames);
}

Replicator::Replicator(const Ram& ram, std::uint64_t address) : Component(ram, address, 0x909, 0x22) {
    set(DEVID, 2);
}

void Replicator::receive(Bytes frames, unsigned /*input*/) {
    for (const unsigned output : {0, 1}) {
        if (get(4 * output) != 0xFF) send(frames, output);
    }
}

}  // namespace braid::guest
