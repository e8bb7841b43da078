// ETMv4, through its memory-mapped interface.

#include <algorithm>

#include "base/bits.hpp"
#include "base/text.hpp"
#include "board/device.hpp"

namespace braid::board {
namespace {

class Etm4 : public Source {
public:
    using Source::Source;

    void read_abilities() override {
        // The units of Arm's later cores have the core's own part number.
        unit_.core_part = bits(read(PIDR.at(1)), 3, 0) << 8 | bits(read(PIDR.at(0)), 7, 0);

        for (const unsigned number : {0, 2, 3, 4}) {
            unit_.registers["trcidr" + std::to_string(number)] = read(trcidr(number));
        }
    }

    Steps start() override {
        return {[this] {
                    change(TRCPDCR, 0, power_request);
                    write(TRCPRGCTLR, 0);
                    return Wait{TRCSTATR, idle, true};
                },
                [this] {
                    write_control();
                    write_filters();
                    write(TRCPRGCTLR, 1);
                    return Wait{TRCSTATR, idle, false};
                }};
    }

    Steps stop() override {
        // Idle means that all of its trace has left the unit.
        return {[this] {
                    write(TRCPRGCTLR, 0);
                    return Wait{TRCSTATR, stable, true};
                },
                [] { return Wait{TRCSTATR, idle, true}; }};
    }

    void shut_down() override {
        write(TRCPRGCTLR, 0);
        change(TRCPDCR, power_request, 0);
    }

    std::string state() override {
        return unit_.version() + (bit(read(TRCPRGCTLR), 0)
                                      ? ", tracing as ID " + hexadecimal(read(TRCTRACEIDR), 2)
                                      : ", stopped");
    }

    std::vector<std::pair<Register, std::uint32_t>> settings() override {
        const std::uint32_t trace_id = read(TRCTRACEIDR) & 0x7F;
        if (trace_id == 0) return {};
        std::vector<std::pair<Register, std::uint32_t>> values = {
            {TRCCONFIGR, read(TRCCONFIGR)},
            {TRCTRACEIDR, trace_id},
            {{"TRCAUTHSTATUS", AUTHSTATUS.offset}, read(AUTHSTATUS)}};
        for (const unsigned number : {0, 1, 2, 8, 9, 10, 11, 12, 13}) {
            values.emplace_back(trcidr(number), read(trcidr(number)));
        }
        return values;
    }

private:
    static constexpr unsigned idle = 0;
    static constexpr unsigned stable = 1;
    static constexpr std::uint32_t power_request = 1 << 3;

    void write_control() {
        const std::uint32_t abilities = unit_.value("trcidr3");
        // Bit 0 is reserved as one.
        write(TRCCONFIGR, 1 | unit_.configuration(features_));
        write(TRCAUXCTLR, 0);
        write(TRCEVENTCTL0R, 0);
        write(TRCEVENTCTL1R, 0);
        if (bit(abilities, 26)) write(TRCSTALLCTLR, 0);
        if (unit_.has_timestamps()) write(TRCTSCTLR, 0);
        // Every 1024 bytes, since these buffers are small and what precedes the first one is lost in a wrap.
        if (!bit(abilities, 25)) write(TRCSYNCPR, 10);
        if (features_.cycles) {
            write(TRCCCCTLR, features_.cycle_threshold ? features_.cycle_threshold
                                                       : std::max(256U, unit_.lowest_cycle_threshold()));
        }
        if (unit_.has_branch_broadcast() && unit_.comparator_pairs()) write(TRCBBCTLR, 0);
        write(TRCTRACEIDR, component.trace_id);
    }

    void write_filters() {
        unsigned used = 0;
        const auto compare = [&](std::uint64_t address) {
            write(TRCACVR.at(used, 8), static_cast<std::uint32_t>(address));
            write(TRCACVR.at(used, 8, 4), static_cast<std::uint32_t>(address >> 32));
            write(TRCACATR.at(used, 8), 0);
            write(TRCACATR.at(used++, 8, 4), 0);
        };
        for (const record::Filter& range : ranges_) {
            compare(range.begin);
            compare(range.end - 1);  // the upper address is included
        }
        std::uint32_t starts_and_stops = 0;
        for (const record::Filter& point : points_) {
            starts_and_stops |= 1U << (used + (point.kind == record::Filter::Kind::stop ? 16 : 0));
            compare(point.begin);
        }
        if (unit_.comparator_pairs()) {
            write(TRCVIIECTLR, (1U << ranges_.size()) - 1);
            write(TRCVISSCTLR, starts_and_stops);
        }
        if (bits(unit_.value("trcidr4"), 15, 12)) write(TRCVIPCSSCTLR, 0);

        // A bit for each exception level to leave out, the secure ones first, as TRCIDR3 lists them.
        constexpr std::uint32_t level_0 = 0x11;
        const std::uint32_t levels = bits(unit_.value("trcidr3"), 23, 16);
        const std::uint32_t excluded = levels & (excludes_user_ ? level_0 : excludes_kernel_ ? ~level_0 : 0);
        constexpr std::uint32_t always = 1;
        write(TRCVICTLR, always | flag((starts_and_stops & 0xFFFF) == 0, 9) | excluded << 16);
    }
};

}  // namespace

std::unique_ptr<Source> make_etm4(const Component& component, Bus& bus) {
    return std::make_unique<Etm4>(component, bus);
}

}  // namespace braid::board
