#include "simulate/trace_unit.hpp"

#include <algorithm>

namespace braid::simulate {

std::vector<Register> registers_of(const UnitOptions& options, std::uint8_t trace_id) {
    const auto bit = [](bool set, unsigned place) { return std::uint32_t{set} << place; };
    if (options.protocol == Protocol::ptm) {  // A Cortex-A15
        const std::uint32_t control = bit(options.context_ids, 14) | bit(options.context_ids, 15) |
                                      bit(options.timestamps, 28) | bit(options.return_stack, 29);
        return {
            {"ETMCR", control}, {"ETMTRACEIDR", trace_id}, {"ETMCCER", 0x34c01ac2}, {"ETMIDR", 0x411cf312}};
    }
    const bool is_ete = options.protocol == Protocol::ete;  // Otherwise a Cortex-A72
    std::vector<Register> registers = {
        {"TRCCONFIGR",
         1 | bit(options.context_ids, 6) | bit(options.timestamps, 11) | bit(options.return_stack, 12)},
        {"TRCTRACEIDR", trace_id},
        {"TRCIDR0", 0x28000ea1},
        {"TRCIDR1", is_ete ? 0x4100fff0U : 0x4100f400U},
        {"TRCIDR2", is_ete ? 0x40001088U : 0x488U},
        {"TRCIDR8", 0},
        {"TRCAUTHSTATUS", 0xcc}};
    if (is_ete) registers.push_back({"TRCDEVARCH", 0x47705a13});
    return registers;
}

void TraceUnit::put(std::uint64_t value, unsigned size) {
    for (; size > 0; --size, value >>= 8) {
        bytes_.push_back(static_cast<std::uint8_t>(value));
    }
}

void TraceUnit::put_timestamp(std::uint64_t ticks, unsigned least_size) {
    const auto changed_bits = static_cast<unsigned>(std::bit_width(ticks ^ last_timestamp_));
    const unsigned size = std::clamp((changed_bits + 6) / 7, least_size, 9U);
    last_timestamp_ = ticks;
    for (unsigned index = 1; index < size; ++index, ticks >>= 7) {
        put(ticks | 0x80);
    }
    put(size == 9 ? ticks : ticks & 0x7f);
}

bool TraceUnit::predict(const Block& block, Place next) {
    constexpr std::size_t depth = 15;
    if (!options_.return_stack) return false;
    const bool predicted = block.ending == Ending::indirect_branch && !block.links && !returns_.empty() &&
                           returns_.back() == next;
    if (predicted) returns_.pop_back();
    if (block.links) returns_.push_back({block.end, block.set});
    if (returns_.size() > depth) returns_.erase(returns_.begin());
    return predicted;
}

}  // namespace braid::simulate
