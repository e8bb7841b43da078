// ETMv3 and PTM, which are programmed alike.

#include <algorithm>

#include "base/bits.hpp"
#include "base/text.hpp"
#include "board/device.hpp"

namespace braid::board {
namespace {

class Etm3 : public Source {
public:
    using Source::Source;

    void read_abilities() override {
        unit_.registers["etmccr"] = read(ETMCCR);
        unit_.registers["etmccer"] = read(ETMCCER);
    }

    void prepare(const record::EtmRequest& request) override {
        Source::prepare(request);
        if (!points_.empty() && !bit(unit_.value("etmccr"), 26))
            unit_.refuse(points_.front().text,
                         "ETMCCR bit 26 says that it cannot start and stop; use range=");
        if (!excludes_user_ && !excludes_kernel_) return;
        if (!unit_.can_tell_levels())
            unit_.refuse(excludes_user_ ? "kernel" : "user", "it cannot tell the modes apart; use range=");
        // The mode is a condition of a comparator.
        if (ranges_.empty()) ranges_.push_back({.end = UINT32_MAX});
        unit_.check(features_, ranges_.size(), points_.size());
    }

    Steps start() override {
        return {[this] {
                    change(ETMCR, power_down, 0);
                    change(ETMPDCR, 0, power_request);
                    return set_programming(true);
                },
                [this] {
                    write_control();
                    write_filters();
                    write_rest();
                    return set_programming(false);
                }};
    }

    Steps stop() override {
        return {[this] { return bit(read(ETMCR), 0) ? std::nullopt : std::optional(set_programming(true)); }};
    }

    void shut_down() override {
        if (!bit(read(ETMCR), 0)) set_programming(true);
        change(ETMCR, 0, power_down);
        change(ETMPDCR, power_request, 0);
    }

    std::string state() override {
        const std::uint32_t control = read(ETMCR);
        return unit_.version() + (bit(control, 0) ? ", off"
                                  : bit(control, 10)
                                      ? ", stopped"
                                      : ", tracing as ID " + hexadecimal(read(ETMTRACEIDR), 2));
    }

    std::vector<std::pair<Register, std::uint32_t>> settings() override {
        const std::uint32_t trace_id = read(ETMTRACEIDR) & 0x7F;
        if (trace_id == 0) return {};
        return {{ETMCR, read(ETMCR) & ~(programming | power_down)},
                {ETMCCER, unit_.value("etmccer")},
                {ETMIDR, unit_.value("etmidr")},
                {ETMTRACEIDR, trace_id}};
    }

private:
    static constexpr std::uint32_t power_down = 1 << 0;
    static constexpr std::uint32_t programming = 1 << 10;
    static constexpr std::uint32_t power_request = 1 << 3;
    static constexpr std::uint32_t always = 0x6F;
    static constexpr std::uint32_t never = 0x406F;

    /// No other bit may change in the same write (IHI 0014Q, 3.4.3).
    Wait set_programming(bool value) {
        change(ETMCR, programming, value ? programming : 0);
        return {ETMSR, 1, value};
    }

    void write_control() {
        constexpr std::uint32_t port_and_core_selection = 0x0E232070;
        constexpr std::uint32_t enable = 1 << 11;
        change(ETMCR, ~port_and_core_selection, programming | enable | unit_.configuration(features_));
        // No ID register tells of these; a bit that is not implemented reads as zero.
        const std::uint32_t control = read(ETMCR);
        const char* missing = features_.cycles && !bit(control, 12)                   ? "cycles"
                              : features_.branch_broadcast && !bit(control, 8)        ? "branch-broadcast"
                              : insists_on_context_ids_ && bits(control, 15, 14) != 3 ? "context-ids"
                                                                                      : nullptr;
        if (missing) unit_.refuse(missing, "ETMCR does not keep the setting; leave it out");
    }

    void write_filters() {
        constexpr std::uint32_t executed_instruction = 0x19;
        const std::uint32_t modes = excludes_kernel_ ? 0x3C00 : excludes_user_ ? 0x3000 : 0;
        unsigned used = 0;
        const auto compare = [&](std::uint64_t address, std::uint32_t type) {
            write(ETMACVR.at(used), static_cast<std::uint32_t>(std::min<std::uint64_t>(address, UINT32_MAX)));
            write(ETMACTR.at(used++), type);
        };
        for (const record::Filter& range : ranges_) {
            compare(range.begin, executed_instruction | modes);
            compare(range.end, executed_instruction | modes);
        }
        std::uint32_t starts_and_stops = 0;
        for (const record::Filter& point : points_) {
            starts_and_stops |= 1U << (used + (point.kind == record::Filter::Kind::stop ? 16 : 0));
            compare(point.begin, executed_instruction);
        }
        write(ETMTSSCR, starts_and_stops);
        // With only stop points, it begins in the started state.
        if (!points_.empty()) write(ETMSR, flag((starts_and_stops & 0xFFFF) == 0, 2));
        if (component.kind == Kind::etm3) write(ETMTECR2, 0);
        // Excluding no range traces everything.
        write(ETMTECR1,
              ((1U << ranges_.size()) - 1) | flag(ranges_.empty(), 24) | flag(!points_.empty(), 25));
        write(ETMTEEVR, always);
    }

    void write_rest() {
        write(ETMTRIGGER, never);
        if (bit(unit_.value("etmccr"), 23)) write(ETMFFLR, 0);
        for (unsigned index = 0; index < std::min(bits(unit_.value("etmccr"), 22, 20), 4U); ++index) {
            write(ETMEXTOUTEVR.at(index), never);
        }
        if (unit_.has_timestamps()) write(ETMTSEVR, never);
        write(ETMSYNCFR, 1024);
        write(ETMTRACEIDR, component.trace_id);
    }
};

}  // namespace

std::unique_ptr<Source> make_etm3(const Component& component, Bus& bus) {
    return std::make_unique<Etm3>(component, bus);
}

}  // namespace braid::board
