#include "output/listing/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bitset>

#include "base/counted.hpp"
#include "base/escape.hpp"
#include "base/quantity.hpp"
#include "base/terminal.hpp"

namespace braid::listing {
namespace {

using capture::Buffer;

using coresight::Reason;

constexpr std::size_t gaps_listed = 16;

std::string times(std::uint64_t count) {
    return count == 1 ? "once" : counted(count, "time");
}

/// Joins neighbouring regions, and puts the most wanted first.
std::vector<Totals::Gap> joined_gaps(const std::map<std::uint64_t, Totals::Gap>& regions) {
    std::vector<Totals::Gap> gaps;
    for (const auto& [region, gap] : regions) {
        if (gaps.empty() || region > (gaps.back().high >> 16) + 1) gaps.emplace_back();
        gaps.back().add(gap);
    }
    std::ranges::sort(gaps, {}, [](const Totals::Gap& gap) { return std::pair(~gap.count, gap.low); });
    return gaps;
}

std::string describe_gap(const Totals::Gap& gap) {
    return gap.low == gap.high ? fmt::format("{:#x}", gap.low)
                               : fmt::format("{:#x}-{:#x}", gap.low, gap.high);
}

std::string describe_trouble(Reason reason, const Totals::Trouble& trouble) {
    const bool has_address = reason > Reason::missing_memory;
    return fmt::format("{}: {}, first at offset {:#x}{}", describe(reason), times(trouble.count),
                       trouble.first_offset,
                       has_address ? fmt::format(", address {:#x}", trouble.first_address) : "");
}

std::vector<std::string> describe_contradictions(const Totals::Source& source) {
    std::vector<std::string> texts;
    const auto add = [&](const char* sign, std::uint64_t count) {
        if (count != 0)
            texts.push_back(
                fmt::format("{}, so the image differs from the code that ran: {}", sign, times(count)));
    };
    add("an unconditional branch was not taken", source.contradictions);
    add("the trace jumps where the image has no taken branch", source.stray_jumps.count());
    return texts;
}

std::string summarise_source(const coresight::Statistics::Counts& counts, const Totals::Source& source,
                             bool traces_instructions) {
    std::string text;
    const auto row = [&](std::string_view label, std::uint64_t count) {
        text += fmt::format("  {:<13}{:>15}\n", label, format_count(count));
    };
    row("bytes", counts.bytes);
    row("packets", counts.packets);
    if (traces_instructions) {
        row("ranges", source.ranges);
        row("instructions", source.instructions);
        row("exceptions", source.exceptions);
    } else {
        row("messages", source.messages);
    }

    std::vector<std::string> losses;
    if (counts.unsynchronised_bytes != 0) {
        losses.push_back(counted(counts.unsynchronised_bytes, "byte") + " before a synchronisation point");
    }
    for (const auto& [reason, trouble] : source.troubles) {
        if (reason != Reason::missing_memory) losses.push_back(describe_trouble(reason, trouble));
    }
    std::ranges::move(describe_contradictions(source), std::back_inserter(losses));
    const std::vector<Totals::Gap> gaps = joined_gaps(source.gaps);
    for (const Totals::Gap& gap : std::span(gaps).first(std::min(gaps.size(), gaps_listed))) {
        losses.push_back(fmt::format("no image for {}: {}", describe_gap(gap), times(gap.count)));
    }
    if (gaps.size() > gaps_listed)
        losses.push_back("no image for " + counted(gaps.size() - gaps_listed, "more range"));
    if (!losses.empty()) text += "  not decoded\n";
    for (const std::string& loss : losses) {
        text += "    " + loss + "\n";
    }
    return text;
}

/// Bytes that gave no packet. A sink's stale memory reads as frames with any trace IDs, so an ID is only
/// taken for a source if its bytes hold a synchronisation pattern.
struct UnreadIds {
    UnreadIds(const Buffer& buffer, const coresight::Statistics& statistics) {
        std::bitset<coresight::source_limit> unread;
        for (std::size_t id = 0; id < coresight::source_limit; ++id) {
            const coresight::Source* source = buffer.find_source(id);
            const coresight::Statistics::Counts& counts = statistics.sources[id];
            unread[id] = counts.bytes != 0 && counts.packets == 0 && !(source && source->id);
        }
        if (unread.any()) sources = unread & synchronising_ids(buffer);
        stale = unread & ~sources;
        for (std::size_t id = 0; id < coresight::source_limit; ++id) {
            if (stale[id]) stale_bytes += statistics.sources[id].bytes;
            if (!sources[id]) continue;
            source_bytes += statistics.sources[id].bytes;
            ids += fmt::format("{}{:#04x}", ids.empty() ? "" : ", ", id);
        }
    }

    /// Five zeros and then 0x80 in every protocol but STM, which has a run of ones.
    static std::bitset<coresight::source_limit> synchronising_ids(const Buffer& buffer) {
        std::bitset<coresight::source_limit> found;
        std::array<std::uint64_t, coresight::source_limit> recent{};
        recent.fill(1);
        coresight::FrameUnpacker unpacker(buffer.layout.framing, [&](std::span<const coresight::Run> runs) {
            for (const coresight::Run& run : runs) {
                std::uint64_t& last = recent[run.source];
                for (const std::uint8_t byte : Bytes(run.bytes, found[run.source] ? 0 : run.size)) {
                    if ((last << 24 == 0 && byte == 0x80) || (~last == 0 && byte < 0x10))
                        found.set(run.source);
                    last = last << 8 | byte;
                }
            }
        });
        for (const Bytes part : buffer.parts.empty() ? buffer.input.files() : buffer.parts) {
            unpacker.push(part);
        }
        unpacker.finish();
        return found;
    }

    std::bitset<coresight::source_limit> sources;
    std::bitset<coresight::source_limit> stale;
    std::uint64_t source_bytes = 0;
    std::uint64_t stale_bytes = 0;
    std::string ids;
};

/// The IDs of described sources that have no bytes.
std::string silent_ids(const Buffer& buffer, const coresight::Statistics& statistics) {
    std::string ids;
    for (const coresight::Source& source : buffer.layout.sources) {
        if (source.id && statistics.sources[*source.id].bytes == 0)
            ids += fmt::format("{}{:#04x}", ids.empty() ? "" : ", ", *source.id);
    }
    return ids;
}

}  // namespace

std::string summarise(const Buffer& buffer, const coresight::Statistics& statistics, const Totals& totals) {
    const std::string title = buffer.name.empty() ? buffer.input.name() : "buffer " + buffer.name;
    std::string text =
        fmt::format("{}, framing {}\n", terminal_text(title), capture::name_of(buffer.layout.framing));
    if (statistics.unassigned_bytes != 0) {
        text += "  " + counted(statistics.unassigned_bytes, "byte") +
                " before a trace ID or outside whole frames\n";
    }
    const UnreadIds unread_ids(buffer, statistics);
    if (unread_ids.stale.any() && !buffer.is_filtered) {
        text += fmt::format("  {} under {} never synchronise: stale or damaged frames\n",
                            counted(unread_ids.stale_bytes, "byte"),
                            counted(unread_ids.stale.count(), "trace ID"));
    }
    for (std::size_t id = 0; id < coresight::source_limit; ++id) {
        const coresight::Statistics::Counts& counts = statistics.sources[id];
        const coresight::Source* source = buffer.find_source(id);
        if (unread_ids.stale[id]) continue;
        if (source == nullptr) {
            if (counts.bytes == 0 || buffer.is_filtered) continue;
            text += fmt::format("source {:#04x}: {} not decoded, for want of its protocol\n", id,
                                counted(counts.bytes, "byte"));
            continue;
        }
        if (counts.bytes == 0 && !source->id) continue;
        const std::size_t index = source - buffer.layout.sources.data();
        const std::string name =
            buffer.source_names.empty() ? "" : " " + terminal_text(buffer.source_names[index]);
        text += fmt::format("source {:#04x}{}, {}{}\n", id, name, name_of(source->config.protocol),
                            counts.bytes == 0 ? ": no trace" : "");
        if (counts.bytes == 0) continue;
        const auto found = totals.sources.find(id);
        text += summarise_source(counts, found == totals.sources.end() ? Totals::Source() : found->second,
                                 source->config.protocol <= coresight::Protocol::ete);
    }
    return text;
}

void warn_of_losses(const Buffer& buffer, const coresight::Statistics& statistics, const Totals& totals,
                    bool only_damage) {
    const auto warn = [&](const std::string& message) {
        print_warning(buffer.input.name() + ": " + message);
    };
    for (const auto& [offset, source, reason] : totals.first_damage) {
        warn(fmt::format("offset {:#x}: source {:#04x}: {}", offset, source, describe(reason)));
    }
    if (totals.damage_count > totals.first_damage.size()) {
        warn(counted(totals.damage_count - totals.first_damage.size(), "more bad packet") +
             "; if the capture is sound, check the protocol, the core and --reg");
    }

    const bool has_packets =
        std::ranges::any_of(statistics.sources, [](auto& counts) { return counts.packets != 0; });
    const UnreadIds unread_ids(buffer, statistics);
    const std::string silent = silent_ids(buffer, statistics);
    const bool has_wrong_id =
        unread_ids.sources.any() && !silent.empty() && !(buffer.is_filtered && has_packets);
    if (has_wrong_id) {
        warn(fmt::format("no trace has ID {}, but some has {}; check {}", silent, unread_ids.ids,
                         buffer.is_filtered ? "--id" : "each source's TRCTRACEIDR or ETMTRACEIDR"));
    } else if (!has_packets) {
        warn(std::string("no synchronisation point was found, so nothing was decoded") +
             (buffer.parts.empty() ? "; check --protocol, --framing and --id" : " from " + buffer.name));
    }
    if (only_damage) return;
    const std::uint64_t unread = unread_ids.stale_bytes + (has_wrong_id ? 0 : unread_ids.source_bytes);
    if (has_packets && unread != 0 && !buffer.is_filtered) {
        warn(counted(unread, "byte") +
             " came from sources that never synchronised or speak another protocol; " +
             "see --format summary");
    }

    std::map<std::uint64_t, Totals::Gap> regions;
    for (const auto& [id, source] : totals.sources) {
        for (const auto& [region, gap] : source.gaps) {
            regions[region].add(gap);
        }
        for (const auto& [reason, trouble] : source.troubles) {
            if (reason > Reason::missing_memory)
                warn(fmt::format("source {:#04x}: {}", id, describe_trouble(reason, trouble)));
        }
        for (const std::string& text : describe_contradictions(source)) {
            warn(fmt::format("source {:#04x}: {}", id, text));
        }
    }
    if (const std::vector<Totals::Gap> gaps = joined_gaps(regions); !gaps.empty()) {
        warn(fmt::format("no image for the code at {}{}; add --image FILE@ADDRESS", describe_gap(gaps[0]),
                         gaps.size() > 1 ? " and in " + counted(gaps.size() - 1, "more range") : ""));
    }
}

}  // namespace braid::listing
