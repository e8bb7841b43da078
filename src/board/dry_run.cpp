// The board that `--dry-run` talks to.

#include <map>

#include "base/bits.hpp"
#include "board/bus.hpp"

namespace braid::board {
namespace {

class SimulatedBus : public Bus {
public:
    SimulatedBus(const Board& board, bool running) {
        for (const Component& component : board.components) {
            if (component.address) add_component(component, running);
        }
    }

    std::uint32_t read(const Component& component, const Register& which) override {
        const std::string_view name = which.name;
        if (name == "ETMSR") return flag(bit(word(component, ETMCR), 10), 1);
        if (name == "TRCSTATR") return bit(word(component, TRCPRGCTLR), 0) ? 0 : 3;
        if (name == "FFCR") return word(component, FFCR) & ~(1U << 6);
        if (name == "FFSR") return flag(!bit(word(component, CTL), 0), 1);
        return word(component, which);
    }

    void write(const Component& component, const Register& which, std::uint32_t value) override {
        if (which.offset == CLAIMSET.offset) {
            word(component, CLAIMCLR) |= value;
        } else if (which.offset == CLAIMCLR.offset) {
            word(component, CLAIMCLR) &= ~value;
        } else if (which.offset == TRCOSLAR.offset && component.is_source()) {
            word(component, TRCOSLSR) = 8;
        } else {
            word(component, which) = value;
        }
    }

private:
    std::uint32_t& word(const Component& component, const Register& which) {
        return words_[*component.address + which.offset];
    }

    void add_component(const Component& component, bool running) {
        const auto set = [&](std::initializer_list<std::pair<Register, std::uint32_t>> values) {
            for (const auto& [which, value] : values) {
                word(component, which) = value;
            }
        };
        const std::uint32_t on = running ? 1 : 0;
        set({{CIDR.at(0), 0x0D}, {CIDR.at(1), 0x90}, {CIDR.at(2), 0x05}, {CIDR.at(3), 0xB1}});
        set({{CLAIMSET, 0xF}, {CLAIMCLR, on * software_claim}, {LSR, 3}});
        if (component.is_source()) set({{TRCOSLSR, running ? 8 : 0xA}});
        switch (component.kind) {
            case Kind::etm3:
            case Kind::ptm:
                set({{DEVTYPE, 0x13}, {ETMPDSR, 1}, {ETMCCR, 0x04000004}, {ETMCCER, 0x00C00000}});
                return set({{ETMIDR, component.kind == Kind::ptm ? 0x4100F310 : 0x4100F250},
                            {ETMCR, running ? 0x800 : 0x401},
                            {ETMTRACEIDR, on * component.trace_id}});
            case Kind::etm4:
                set({{DEVTYPE, 0x13},
                     {DEVARCH, 0x47704A13},
                     {TRCPDSR, 1},
                     {TRCPRGCTLR, on},
                     {TRCTRACEIDR, on * component.trace_id}});
                set({{trcidr(0), 0x28000EA1}, {trcidr(1), 0x4100F400}, {trcidr(2), 0x488}});
                return set({{trcidr(3), 0x0D7B0004}, {trcidr(4), 0x11170004}});
            case Kind::funnel:
                return set({{DEVTYPE, 0x12}, {DEVID, 8}, {FUNCTL, 0x300 | on * component.inputs}});
            case Kind::replicator:
                return set({{DEVTYPE, 0x22}});
            case Kind::tpiu:
                return set({{DEVTYPE, 0x11}});
            case Kind::etb:
                return set({{DEVTYPE, 0x21},
                            {PIDR.at(0), 0x07},
                            {PIDR.at(1), 0xB9},
                            {RDP, 1024},
                            {CTL, on},
                            {RWP, 4 * on}});
            case Kind::etf:
                set({{DEVTYPE, 0x32}, {PIDR.at(0), 0x61}, {PIDR.at(1), 0xB9}, {DEVID, 0x80}, {RDP, 1024}});
                return set({{CTL, on}, {STS, 4}, {RRD, UINT32_MAX}});
        }
    }

    std::map<std::uint64_t, std::uint32_t> words_;
};

}  // namespace

std::unique_ptr<Bus> simulate_registers(const Board& board, bool running) {
    return std::make_unique<SimulatedBus>(board, running);
}

}  // namespace braid::board
