#include "capture/board_model.hpp"

#include <algorithm>

#include "simulate/trace_unit.hpp"

namespace braid::test {
namespace {

using board::Kind;

std::map<std::uint32_t, std::uint32_t> reset_values(Kind kind) {
    switch (kind) {
        case Kind::etm3:  // Cortex-A7
            return {{0xFCC, 0x13},       {0x314, 1},          {0x000, 0x461},
                    {0x004, 0x8D294024}, {0x1E4, 0x410CF250}, {0x1E8, 0x344008F2}};
        case Kind::ptm:  // Cortex-A9
            return {{0xFCC, 0x13},       {0x314, 1},          {0x000, 0x401},
                    {0x004, 0x8D294004}, {0x1E4, 0x411CF301}, {0x1E8, 0x00C019A2}};
        case Kind::etm4: {
            std::map<std::uint32_t, std::uint32_t> values{
                {0xFCC, 0x13}, {0xFBC, 0x47704A13}, {0x314, 1}, {0x1EC, 0x0D7B0004}, {0x1F0, 0x11170004}};
            // The ID registers that say how the simulator's packets are to be read.
            const std::vector<simulate::Register> simulated = simulate::registers_of({}, 0);
            for (std::uint32_t index = 0; index < 3; ++index) {
                values[0x1E0 + 4 * index] = simulated[2 + index].value;
            }
            return values;
        }
        case Kind::funnel:
            return {{0xFCC, 0x12}, {0xFC8, 0x24}, {0x000, 0x300}};
        case Kind::replicator:
            return {{0xFCC, 0x22}, {0xFC8, 2}};
        case Kind::etb:
            return {{0xFCC, 0x21}, {0xFE0, 0x07}, {0xFE4, 0xB9}, {0x004, BoardModel::buffer_words}};
        case Kind::etf:
            return {{0xFCC, 0x32},
                    {0xFE0, 0x61},
                    {0xFE4, 0xB9},
                    {0xFC8, 0x380},
                    {0x004, BoardModel::buffer_words}};
        case Kind::tpiu:
            return {{0xFCC, 0x11}};
    }
    return {};
}

/// The OS lock leaves only the management registers open, and the claim tags are not among them.
bool is_closed(const BoardModel::Part& part, std::uint32_t offset) {
    const bool is_for_management = (offset >= 0x300 && offset <= 0x314) || offset >= 0xFA8;
    return part.wiring.is_source() && part.os_locked && !is_for_management;
}

}  // namespace

BoardModel::BoardModel(std::string_view board_file) {
    for (const board::Component& component : board::parse_board(board_file, "model").components) {
        Part& part = parts_.emplace_back(Part{component, reset_values(component.kind)});
        part.registers.insert({{0xFF0, 0x0D}, {0xFF4, 0x90}, {0xFF8, 0x05}, {0xFFC, 0xB1}, {0xFA0, 0xF}});
        part.active = component.kind == Kind::tpiu;
    }
}

BoardModel::Part& BoardModel::operator[](const std::string& name) {
    return *std::ranges::find_if(parts_, [&](const Part& part) { return part.wiring.name == name; });
}

BoardModel::Part* BoardModel::at(const board::Component& component) {
    time += 100;
    const auto found = std::ranges::find_if(
        parts_, [&](const Part& part) { return part.wiring.address == component.address; });
    return found == parts_.end() ? nullptr : &*found;
}

bool BoardModel::is_idle(const Part& part) const {
    return part.active != (time >= part.settles_at);
}

void BoardModel::request(Part& part, bool active) const {
    if (part.active == active) return;
    // A request that is withdrawn before it took effect leaves the status as it was.
    part.settles_at = time < part.settles_at ? time : time + part.delay;
    part.active = active;
}

void BoardModel::forbid(bool happened, const Part& part, const std::string& what) {
    if (happened) violations.push_back(part.wiring.name + ": " + what);
}

bool BoardModel::is_at_rest() const {
    return std::ranges::all_of(parts_, [](const Part& part) {
        return part.locked && !(part.claims & 2) && (!part.active || part.wiring.kind == Kind::tpiu);
    });
}

std::uint32_t BoardModel::read(const board::Component& component, const board::Register& which) {
    ++reads;
    Part* part = at(component);
    if (!part) return 0;
    const std::uint32_t offset = which.offset;
    const Kind kind = part->wiring.kind;
    if (part->wiring.is_source() && offset == 0x304) return part->os_locked ? 0xA : 8;
    forbid(is_closed(*part, offset), *part, "read under the OS lock");
    if (offset == 0xFA4) return part->claims;

    if (offset == 0xFB4) return part->locked ? 3 : 1;
    forbid(part->wiring.is_source() && !part->registers[0x314] && offset < 0x300, *part,
           "read without power");
    if (kind == Kind::etm4 && offset == 0x00C) return is_idle(*part) ? 3 : 0;
    if (kind < Kind::etm4 && offset == 0x010) return is_idle(*part) ? 2 : 0;
    return kind >= Kind::etb ? read_formatter(*part, offset) : part->registers[offset];
}

std::uint32_t BoardModel::read_formatter(Part& part, std::uint32_t offset) {
    const bool is_tmc = part.wiring.kind == Kind::etf;
    if (offset == 0x300) return is_idle(part) ? 2 : 0;
    if (offset == 0x304) return part.registers[offset] | (time < part.flushed_at ? 0x40 : 0);
    if (offset == 0x00C) return (part.written >= buffer_words ? 1 : 0) | (is_tmc && is_idle(part) ? 4 : 0);
    if (offset == 0x018) return part.written % buffer_words * (is_tmc ? 4 : 1);
    if (offset == 0x030) return std::min(part.written, buffer_words);
    if (offset != 0x010) return part.registers[offset];

    forbid(!is_idle(part), part, "read before the formatter has stopped");
    forbid(part.locked, part, "read while locked, which does not move the pointer");
    if (is_tmc) {
        forbid(!part.registers[0x020], part, "read after it was disabled");
        part.read_position =
            std::max(part.read_position, part.written - std::min(part.written, buffer_words));
        if (part.read_position == part.written) return UINT32_MAX;
    }
    return part.memory[part.read_position++ % buffer_words];
}

void BoardModel::write(const board::Component& component, const board::Register& which, std::uint32_t value) {
    writes += which.offset != 0xFB0 && !(component.is_source() && which.offset == 0x300);

    Part* part = at(component);
    if (!part) return violations.push_back("write to the empty address of " + component.name);
    const std::uint32_t offset = which.offset;
    if (offset == 0xFB0) {
        part->locked = value != 0xC5ACCE55;
    } else if (part->locked) {
        forbid(true, *part, "write while locked");
    } else if (offset == 0xFA0 || offset == 0xFA4) {
        forbid(is_closed(*part, offset), *part, "write under the OS lock");

        part->claims = offset == 0xFA0 ? part->claims | value : part->claims & ~value;
    } else if (part->wiring.is_source() && offset == 0x300) {
        part->os_locked = value != 0;
    } else {
        forbid(part->claims != 2, *part, "write without the claim");
        if (part->wiring.is_source()) return write_source(*part, offset, value);
        if (part->wiring.kind >= Kind::etb) return write_formatter(*part, offset, value);
        part->registers[offset] = value;
    }
}

void BoardModel::write_source(Part& part, std::uint32_t offset, std::uint32_t value) {
    const bool is_etm4 = part.wiring.kind == Kind::etm4;
    const bool may_program = !part.active && is_idle(part);
    std::uint32_t& held = part.registers[offset];
    forbid(part.os_locked, part, "write under the OS lock");
    if (offset == (is_etm4 ? 0x004 : 0x000)) {
        const std::uint32_t changed = is_etm4 ? 0 : held ^ value;
        forbid((changed & 0x400) && changed != 0x400, part, "ETMCR bit 10 changed with other bits");
        forbid((changed & ~1U) && (held & 1), part, "programming while powered down");
        forbid((changed & ~0x401U) && !may_program, part, "programming before ETMSR bit 1 is set");
        const bool traces = is_etm4 ? (value & 1) != 0 : (value & 0x401) == 0;
        forbid(traces && !part.active && !sink_reached_from(part), part, "started before its path");
        value &= ~part.missing_controls;
        request(part, traces);
    } else if (offset != 0x310) {
        forbid(!is_etm4 && (part.registers[0] & 1), part, "programming while powered down");
        forbid(!may_program, part,
               is_etm4 ? "programming before it is idle" : "programming before ETMSR bit 1 is set");
    }
    held = value;
}

void BoardModel::write_formatter(Part& part, std::uint32_t offset, std::uint32_t value) {
    std::uint32_t& held = part.registers[offset];
    if (offset == 0x304 && (value & 0x40)) {
        forbid(!(held & 0x1000), part, "flush without stop on flush set beforehand");
        for (const Part& source : parts_) {
            forbid(source.wiring.is_source() && source.active && sink_reached_from(source) == &part, part,
                   "flush while a source still traces");
        }
        part.flushed_at = time + part.delay;
        request(part, false);
    } else if (offset == 0x020) {
        if (value && part.wiring.kind == Kind::etf) part.written = part.read_position = 0;
        forbid(value && !(part.registers[0x304] & 1), part, "capture without the formatter");
        // Without a flush, what is on its way is lost.
        forbid(!value && part.active && part.written > 0, part, "disabled without a flush");
        if (value) part.active = true, part.settles_at = 0;
        if (!value) request(part, false);
    } else {
        const bool is_setting = offset != 0x304 || ((held ^ value) & 3);
        forbid(is_setting && (!is_idle(part) || part.registers[0x020]), part,
               "setting changed during capture");
        if (offset == 0x018) part.written = value;
        if (offset == 0x014) part.read_position = value;
    }
    held = offset == 0x304 ? value & ~0x40U : value;
}

BoardModel::Part* BoardModel::sink_reached_from(const Part& source) {
    for (const Part* from = &source;;) {
        Part& to = parts_[*from->wiring.next];
        const Kind kind = to.wiring.kind;
        if (kind == Kind::funnel && to.wiring.address && !(to.registers[0] >> from->wiring.next_input & 1))
            return nullptr;
        if (kind == Kind::replicator && to.registers[4 * to.wiring.output] != 0) return nullptr;
        if (kind >= Kind::etb && (!to.active || to.registers[0x028] != (to.wiring.next ? 2U : 0U)))
            return nullptr;
        if (!to.wiring.next) return &to;
        from = &to;
    }
}

void BoardModel::feed(const std::string& source, Bytes packets) {
    Part& part = (*this)[source];
    Part* sink = part.active ? sink_reached_from(part) : nullptr;
    std::vector<std::uint8_t> frames;
    simulate::add_frames(frames, part.registers[part.wiring.kind == Kind::etm4 ? 0x040 : 0x200], packets);
    for (std::size_t index = 0; sink && index < frames.size(); index += 4) {
        sink->memory[sink->written++ % buffer_words] = load<std::uint32_t>(&frames[index]);
    }
}

}  // namespace braid::test
