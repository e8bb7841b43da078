#include "board/device.hpp"

#include <algorithm>
#include <map>

#include "base/bits.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace braid::board {

void Device::refuse_as(const std::string& found) {
    component.refuse("the component at " + hexadecimal(*component.address, 8) + " is no " +
                     kind_name(component.kind) + ", but " + found + "; correct the kind or the address");
}

void Device::check_type(std::initializer_list<std::uint32_t> types) {
    std::uint32_t identity = 0;
    for (unsigned index = 0; index < 4; ++index) {
        identity |= (read(CIDR.at(index)) & 0xFF) << 8 * index;
    }
    if (identity != 0xB105900D) {
        component.refuse("there is no CoreSight component at " + hexadecimal(*component.address, 8) +
                         " (its CIDR reads " + hexadecimal(identity, 8) +
                         ", not 0xB105900D); check the address, and that it has power and a clock");
    }
    const std::uint32_t type = read(DEVTYPE) & 0xFF;
    if (std::ranges::count(types, type) != 0) return;
    const std::map<std::uint32_t, std::string> known = {
        {0x11, "a trace port"},         {0x12, "a funnel"}, {0x13, "a trace unit"}, {0x14, "a cross trigger"},
        {0x15, "a core's debug logic"}, {0x21, "a buffer"}, {0x22, "a replicator"}, {0x32, "an etf"}};
    refuse_as((known.contains(type) ? known.at(type) : "something else") + " (DEVTYPE " +
              hexadecimal(type, 2) + ")");
}

/// Stopping on a flush must be on before the flush is asked for, so these are two writes (DDI 0480G).
Wait Device::flush_and_stop() {
    change(FFCR, 0, 1 << 12);
    change(FFCR, 0, 1 << 6);
    return {FFCR, 6, false};
}

bool Source::has_power() {
    // With its whole cluster off, a unit does not even identify itself.
    if ((read(CIDR.at(0)) & 0xFF) != 0x0D) return false;
    if ((read(DEVTYPE) & 0xFF) != 0x13) return true;  // for `identify` to refuse
    const std::uint32_t status = read(is_etm4() ? TRCPDSR : ETMPDSR);
    if (status != 0 || component.kind != Kind::etm3) return bit(status, 0);
    // Before ETMv3.3 that register reads as zero.
    const std::uint32_t version = bits(read(ETMIDR), 11, 4);
    return version >= 0x20 && version < 0x23;
}

void Source::identify() {
    check_type({0x13});
    // Other registers can answer with a bus error without power.
    if (!has_power()) {
        component.refuse(std::string("it has no power (") + (is_etm4() ? TRCPDSR : ETMPDSR).name +
                         " bit 0); bring its processor online, and boot with cpuidle.off=1");
    }
    // Bits 19:16 are the revision. ETMv3 and PTM are older than this register, which reads as zero there.
    const std::uint32_t architecture = read(DEVARCH) & 0xFFF0FFFF;
    if (architecture == (is_etm4() ? 0x47704A13 : 0)) return;
    refuse_as(architecture == 0x47704A13 ? "an etm4"
              : architecture == 0
                  ? "an etm3 or a ptm"
                  : "a trace unit of another architecture (" + hexadecimal(architecture, 8) + ")");
}

void Source::open() {
    if (is_os_locked()) {
        unlock();
        write(is_etm4() ? TRCOSLAR : ETMOSLAR, 0);
        lock();
    }
    const std::uint32_t value = read(is_etm4() ? trcidr(1) : ETMIDR);
    const std::uint32_t family = bits(value, 11, 8);
    if (family < 2 || family > 4)
        refuse_as("a trace unit of another architecture (" + hexadecimal(value, 8) + ")");
    const auto kind = static_cast<Kind>(family - 2);
    if (kind != component.kind) refuse_as((kind == Kind::ptm ? "a " : "an ") + std::string(kind_name(kind)));
    unit_ = {.name = component.name, .architecture = static_cast<record::Architecture>(family - 2)};
    unit_.registers[is_etm4() ? "trcidr1" : "etmidr"] = value;
    read_abilities();
}

void Source::prepare(const record::EtmRequest& request) {
    // Bits 3:2 are for non-invasive debug in the non-secure state, and 0b10 is "implemented and disabled".
    if (bits(read(AUTHSTATUS), 3, 2) == 2) {
        component.refuse(
            "the board forbids tracing (AUTHSTATUS); its firmware or a jumper must assert NIDEN");
    }
    features_ = {.timestamps = request.timestamps.value_or(unit_.has_timestamps()),
                 .cycles = request.cycles,
                 .cycle_threshold = request.cycle_threshold,
                 .context_ids = request.context_ids.value_or(unit_.has_context_ids()),
                 .return_stack = request.return_stack,
                 .branch_broadcast = request.branch_broadcast};
    insists_on_context_ids_ = request.context_ids.value_or(false);
    excludes_user_ = request.kernel && !request.user;
    excludes_kernel_ = request.user && !request.kernel;
    ranges_.clear();
    points_.clear();
    for (const record::Filter& filter : request.filters) {
        const bool is_wide =
            unit_.architecture == record::Architecture::etm4 && bits(unit_.value("trcidr2"), 4, 0) == 8;
        if (!is_wide && (filter.is_point() ? filter.begin : filter.end - 1) > UINT32_MAX)
            unit_.refuse(filter.text, "its addresses have 32 bits");
        (filter.is_point() ? points_ : ranges_).push_back(filter);
    }
    std::ranges::sort(points_, {}, &record::Filter::begin);
    const auto clash =
        std::ranges::adjacent_find(points_, [](const record::Filter& first, const record::Filter& second) {
            return first.begin == second.begin && first.kind != second.kind;
        });
    if (clash != points_.end())
        unit_.refuse(clash->text, "starting and stopping at one address is unpredictable");
    unit_.check(features_, ranges_.size(), points_.size());
}

}  // namespace braid::board
