// What a session says of itself.

#include <algorithm>
#include <sstream>

#include "base/counted.hpp"
#include "base/escape.hpp"
#include "base/files.hpp"
#include "base/quantity.hpp"
#include "base/terminal.hpp"
#include "record/etm/etm_recorder.hpp"
#include "record/session.hpp"

namespace braid::record {

std::string Session::totals() const {
    const bool has_kernel_events = kernel_ && events_->has_samples();
    return counted(pool_.ledger().events, "event") +
           (has_kernel_events ? (etm_ ? ", " : " and ") + counted(kernel_->samples(), "kernel event") : "") +
           (etm_ ? " and " + etm_->summary() : "");
}

std::string Session::status() const {
    const recording::Ledger& ledger = pool_.ledger();
    const recording::Header& header = pool_.pool().header();
    std::string rules(header.rules, std::min(header.rules_size.load(), recording::rule_space));
    std::ranges::replace(rules, '\n', ' ');
    std::ostringstream text;
    text << "recorder   " << getpid() << "\n"
         << "running    "
         << format_duration(static_cast<std::int64_t>(recording::steady_time() - started_at_)) << "\n"
         << "processes  " << target_.processes().size() << "\n"
         << "clock      " << clock::source_name(clock_.settings()) << "\n"
         << "rules      " << terminal_text(rules.substr(0, rules.size() - 1)) << "\n"
         << "recorded   " << totals() << "\n"
         << "lost       " << format_count(ledger.lost + ledger.unreported + (kernel_ ? kernel_->lost() : 0))
         << "\n";
    if (snapshots_) text << "snapshots  " << snapshots_->count() << "\n";
    return text.str();
}

void Session::print_summary() const {
    const recording::Ledger& ledger = pool_.ledger();
    if (ledger.damaged_chunks) {
        print_warning(
            "the program overwrote parts of braid's buffer, so more events may be missing than were counted");
    }
    if (pool_.pool().header().refused_descriptions.load() && !ledger.damaged_chunks) {
        print_warning("the program has more than " + format_count(recording::most_descriptions) +
                      " kinds of event, or " + format_size(recording::description_space) +
                      " of their descriptions, and some were left off; choose fewer with -e");
    }
    if (!options_.events.empty() && ledger.events + ledger.lost == 0) {
        print_warning(
            "no event matched -e; 'braid list BINARY' shows the names, and each glob needs its own -e");
    }
    if (ledger.disturbances) {
        print_warning("the clock was disturbed " + counted(ledger.disturbances, "time") +
                      "; see braid:clock_break in the trace");
    }
    if (etm_) std::ranges::for_each(etm_->problems(), print_warning);

    std::string line = "recorded " + totals();
    if (snapshots_) {
        const std::size_t saved = list_numbered(options_.output, "snapshot-").size();
        line +=
            ", and saved " + (saved ? counted(saved, "snapshot") : "no snapshot") + " in " + options_.output;
    } else {
        const std::uint64_t size =
            size_on_disk(folder_) - size_on_disk(folder_ + "/pool") - size_on_disk(folder_ + "/pool.ledger");
        line += (retention_.has_deleted() ? ", and kept the latest in " : " in ") + folder_ + " (" +
                format_size(size) + ")";
    }
    const std::uint64_t lost = ledger.lost + ledger.unreported;
    const std::uint64_t kernel_lost = kernel_ ? kernel_->lost() : 0;
    if (lost + kernel_lost == 0) return print_note(line + (etm_ ? "; no events lost" : "; none lost"));
    line += "; " + format_count(lost + kernel_lost) + " lost";
    if (!warned_of_disk_ && !ledger.damaged_chunks) {
        line += lost && !options_.block ? " (raise --buffer-size, or use --block)" : " (raise --buffer-size)";
    }
    print_note(line);
}

}  // namespace braid::record
