#include "answers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace braid::test::model {
namespace {

bool is_whole(const History& history, const TrueSpan& span, Moment until) {
    return std::ranges::none_of(history.holes, [&](const Hole& hole) {
        const Life& life = history.lives[span.life];
        const bool concerns =
            span.kind == TrueSpan::Kind::async ? hole.pid == life.pid : hole.life == span.life;
        return hole.recording == span.begin_in && (concerns || hole.is_for_all) && span.begin < hole.to &&
               until > hole.from;
    });
}

/// The span around it, if the recording shows that it is.
int visible_parent(const History& history, const TrueSpan& span) {
    if (span.parent == none) return none;
    const TrueSpan& parent = history.spans[span.parent];
    const bool is_seen = parent.life == span.life && parent.begin_in == span.begin_in;
    return is_seen && is_whole(history, parent, span.begin) ? span.parent : none;
}

/// One character for each function or span name.
char key_of(const Code& code) {
    return static_cast<char>('a' + 4 * code.program + code.function);
}

char key_of(const TrueSpan& span) {
    if (span.kind == TrueSpan::Kind::function) return key_of(span.code);
    return static_cast<char>((span.kind == TrueSpan::Kind::scope ? 'A' : 'N') + span.name);
}

Figures figures_for(const Code& code) {
    return {"function", code.name(), program_names.at(code.program), fmt::format("{:#x}", code.address())};
}

/// By span, for those that are measured.
std::vector<Moment> self_times(const History& history) {
    std::vector<Moment> times(history.spans.size());
    for (std::size_t index = 0; index < times.size(); ++index) {
        const TrueSpan& span = history.spans[index];
        if (!is_measured(history, span)) continue;
        times[index] += span.end - span.begin;
        if (const int parent = visible_parent(history, span); parent != none)
            times[parent] -= span.end - span.begin;
    }
    return times;
}

std::vector<Figures> values_of(const std::map<char, Figures>& rows) {
    const auto values = std::views::values(rows);
    return {values.begin(), values.end()};
}

/// By root, keys and text.
using Stacks = std::map<std::array<std::string, 3>, Moment>;

Facts facts_of(const Stacks& stacks) {
    Facts facts;
    for (const auto& [stack, weight] : stacks) {
        facts.insert(stack_fact((stack[0] + stack[2]).substr(stack[0].empty() ? 1 : 0), weight));
    }
    return facts;
}

}  // namespace

bool is_measured(const History& history, const TrueSpan& span) {
    return span.begin_in != none && span.begin_in == span.end_in && is_whole(history, span, span.end);
}

std::vector<Record> readable_records(const History& history) {
    std::vector<Record> records;
    for (const Recorded& recorded : history.recordings) {
        std::ranges::copy(recorded.kernel, std::back_inserter(records));
        for (const Packet& packet : recorded.packets) {
            std::ranges::remove_copy_if(packet.records, std::back_inserter(records), &Record::is_ruined);
        }
    }
    return records;
}

Moment start_of(const History& history) {
    Moment start = INT64_MAX;
    for (const Recorded& recorded : history.recordings) {
        start =
            std::min(start, std::ranges::find(recorded.kernel, Record::Kind::switch_in, &Record::kind)->time);
    }
    return start;
}

int lost_in(const History& history) {
    int lost = 0;
    for (const Recorded& recorded : history.recordings) {
        for (const LossMark& mark : recorded.losses) {
            lost += mark.count;
        }
    }
    return lost;
}

std::vector<Figures> span_figures(const History& history, bool only_picked) {
    const std::vector<Moment> self = self_times(history);
    std::map<char, Figures> rows;
    // By span: the keys that it or a span around it has counted.
    std::vector<std::string> counted(history.spans.size());
    for (std::size_t index = 0; index < history.spans.size(); ++index) {
        const TrueSpan& span = history.spans[index];
        if (span.begin_in == none) continue;
        if (const int parent = visible_parent(history, span); parent != none)
            counted[index] = counted[parent];
        if (only_picked && !span.is_picked) continue;
        const Figures empty =
            span.kind == TrueSpan::Kind::function
                ? figures_for(span.code)
                : Figures{span.kind == TrueSpan::Kind::scope ? "scope" : "async", span.text()};
        Figures& row = rows.try_emplace(key_of(span), empty).first->second;
        if (!is_measured(history, span)) {
            ++row.unfinished;
            continue;
        }
        ++row.count;
        row.self += self[index];
        row.durations.insert(span.end - span.begin);
        if (counted[index].find(key_of(span)) != std::string::npos) continue;
        counted[index] += key_of(span);
        row.total += span.end - span.begin;
    }
    return values_of(rows);
}

std::vector<Figures> sample_figures(const History& history, int event) {
    std::map<char, Figures> rows;
    for (const Record& record : readable_records(history)) {
        if (record.kind != Record::Kind::sample || record.subject != event) continue;
        const auto period = static_cast<Moment>(record.period);
        std::set<char> seen;
        for (const Code& code : record.stack) {
            Figures& row = rows.try_emplace(key_of(code), figures_for(code)).first->second;
            if (seen.insert(key_of(code)).second) row.total += period;
        }
        Figures& sampled = rows[key_of(record.stack.front())];
        ++sampled.count;
        sampled.self += period;
    }
    return values_of(rows);
}

std::string stack_fact(const std::string& stack, Moment weight) {
    if (stack.size() < 400) return fmt::format("{} {}", stack, weight);
    return fmt::format("{}...{}...{} {}", stack.substr(0, 150), stack.size(),
                       stack.substr(stack.size() - 150), weight);
}

Facts span_stacks(const History& history, bool under_threads, std::size_t deepest) {
    const std::vector<Moment> self = self_times(history);
    std::vector<std::pair<std::string, std::string>> paths(history.spans.size());
    Stacks stacks;
    for (std::size_t index = 0; index < history.spans.size(); ++index) {
        const TrueSpan& span = history.spans[index];
        if (span.begin_in == none || span.kind == TrueSpan::Kind::async) continue;
        if (const int parent = visible_parent(history, span); parent != none) paths[index] = paths[parent];
        auto& [keys, text] = paths[index];
        keys += key_of(span);
        text += ";" + span.text();
        if (is_measured(history, span) && keys.size() <= deepest)
            stacks[{under_threads ? history.lives[span.life].name : "", keys, text}] += self[index];
    }
    return facts_of(stacks);
}

Facts sample_stacks(const History& history, int event, bool under_threads) {
    Stacks stacks;
    for (const Record& record : readable_records(history)) {
        if (record.kind != Record::Kind::sample || record.subject != event) continue;
        std::array<std::string, 3> stack{under_threads ? history.lives[record.life].name : ""};
        for (const Code& code : std::views::reverse(record.stack)) {
            stack[1] += key_of(code);
            stack[2] += ";" + code.name();
        }
        stacks[stack] += static_cast<Moment>(record.period);
    }
    return facts_of(stacks);
}

Facts state_facts(const std::map<std::pair<std::string, std::string>, Moment>& states) {
    Facts facts;
    for (const auto& [key, time] : states) {
        if (time != 0) facts.insert(fmt::format("{} {} {}", key.first, key.second, time));
    }
    return facts;
}

Facts interval_facts(const History& history, bool only_picked) {
    Facts facts;
    for (const TrueSpan& span : history.spans) {
        if (span.begin_in == none || (only_picked && !span.is_picked)) continue;
        facts.insert(fmt::format(
            "{} {} {} {}", span.kind == TrueSpan::Kind::async ? "" : history.lives[span.life].name,
            span.text(), span.begin, is_measured(history, span) ? std::to_string(span.end) : "unfinished"));
    }
    return facts;
}

}  // namespace braid::test::model
