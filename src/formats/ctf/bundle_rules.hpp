#pragma once

#include <deque>
#include <map>

#include "formats/ctf/foresight.hpp"
#include "formats/ctf/layout.hpp"

#include "timeline/filter.hpp"
#include "timeline/meaning.hpp"

namespace braid::ctf {

/// A timeline::Demand, worked out for each event of one of braid's traces. Any number of threads may use it.
class BundleRules {
public:
    /// The header of an event: a 16-bit ID, and the lower half of the clock. Both are little-endian.
    static constexpr std::uint32_t header_size = 6;

    enum class Use : std::uint8_t {
        scope_begin,
        scope_end,
        function_begin,
        function_end,
        instant,
        mark,
        /// It comes singly, whatever spans are open around it.
        single,
        /// It comes singly, within the spans around it.
        in_place,
        /// No bundle reaches across it.
        cut,
    };

    /// A field of a record, or 0. It is read as eight bytes.
    struct Word {
        std::uint64_t mask = 0;
        std::uint32_t byte = 0;

        std::uint64_t operator()(const std::uint8_t* record) const {
            return load<std::uint64_t>(record + byte) & mask;
        }
    };

    struct Rule {
        std::uint16_t id = 0;
        /// Dense.
        std::uint16_t number = 0;
        Use use = Use::cut;

        /// It has a fixed size, and its fields are these words.
        bool is_plain = false;
        /// Unless there is a test.
        bool is_chosen = true;
        bool has_mark = false;

        const timeline::EarlyTest* test = nullptr;
        /// Set as well if names would help.
        const timeline::EarlyTest* test_with_names = nullptr;

        /// Equal for the two ends of a scope.
        std::uint32_t name = 0;
        Word address;
        Word frame;
        Word caller;
        Word place;
        /// A scope's instance, or the mark of an end.
        Word mark;
        const timeline::EventClass* event_class = nullptr;
        const EventLayout* layout = nullptr;
    };

    /// The rules of one class of streams. There are none if its events cannot be bundled.
    struct Table {
        /// Where the next event starts depends on this, so it takes no second look-up.
        struct Entry {
            /// With the header. It is too large for any packet unless the event is plain.
            std::uint32_t size = UINT32_MAX;
            std::uint16_t id = 0;
            const Rule* rule = nullptr;
        };

        /// By number.
        std::vector<Rule> rules;
        /// By the low bits of their IDs, which tell them all apart.
        std::vector<Entry> by_id;

        /// Null if the ID is not declared.
        const Rule* find(std::uint16_t id) const {
            const Entry& entry = by_id[id & (by_id.size() - 1)];
            return entry.id == id ? entry.rule : nullptr;
        }
    };

    BundleRules(std::shared_ptr<const timeline::Demand> demand, const TraceLayout& trace);

    const timeline::Demand& demand() const { return *demand_; }
    /// Null unless the filter tests names.
    Foresight* foresight() const { return foresight_.get(); }
    const Table& of(const StreamLayout& stream) const { return tables_.at(&stream); }

private:
    Rule make_rule(std::uint16_t id, const EventLayout& layout);

    std::shared_ptr<const timeline::Demand> demand_;
    std::unique_ptr<Foresight> foresight_;
    std::map<const StreamLayout*, Table> tables_;
    std::deque<timeline::EarlyTest> tests_;
    std::map<std::string_view, std::uint32_t> scope_names_;
};

/// The fields that pair an event, from its record.
struct PlainFields {
    const BundleRules::Rule& rule;
    const std::uint8_t* record;

    std::uint64_t address() const { return rule.address(record); }
    std::uint32_t mark() const { return static_cast<std::uint32_t>(rule.mark(record)); }

    timeline::Frame scope_frame() const {
        return timeline::meaning::ScopeBegin::frame_of(rule.frame(record), rule.place(record), mark());
    }

    timeline::Frame function_frame() const {
        return {rule.frame(record), static_cast<std::uint32_t>(rule.caller(record)),
                static_cast<std::uint32_t>(rule.place(record))};
    }
};

}  // namespace braid::ctf
