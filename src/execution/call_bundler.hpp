#pragma once

#include <deque>

#include "base/integer_map.hpp"
#include "execution/calls.hpp"
#include "timeline/bundle.hpp"

namespace braid::execution {

/// Keeps the calls that begin and end within one batch of events as rows: see Bundle::has_calls.
class CallBundler {
public:
    /// Where its results go, in order.
    class Output {
    public:
        virtual ~Output() = default;
        virtual void add_begin(const Owner& owner, const Call& call) = 0;
        virtual void add_bundle(const Owner& owner, Time time, const timeline::Bundle& bundle) = 0;
        /// The beginning of such a call, which is not added.
        virtual timeline::Event describe(const Call& call) = 0;
    };

    CallBundler(Output& output, const timeline::EventClass* begin_class,
                const timeline::EventClass* end_class)
        : output_(output), classes_{begin_class, end_class} {}

    /// Each returns false if the event must come singly, after a `flush`. Times must not step back.
    bool begin(const Owner& owner, const Call& call, Time time);
    bool end(const Owner& owner, const Call& call, Time time);
    /// The calls that are still open begin singly after all.
    void flush();

    /// Its rows stay in the first-level cache.
    bool is_full() const { return rows_.size() >= 1024; }
    /// Flushes, and makes the bundles whole. They last until `clear`.
    void finish_batch();
    void clear();

private:
    using Row = timeline::Bundle::Row;

    struct Open {
        std::uint32_t row;
        std::int32_t cpu;
        Time time;
        const Function* function;
        std::uint32_t depth;
    };

    struct Made {
        timeline::Bundle bundle;
        std::size_t first_row = 0;
        std::size_t row_count = 0;
        std::array<timeline::Bundle::Count, 2> counts{};
    };

    bool add_key(const Call& call);
    void add_rows(std::size_t end, std::size_t depth, std::uint32_t covered, Time time);
    Made& add_bundle(Time time);

    Output& output_;
    std::array<const timeline::EventClass*, 2> classes_;

    // Since the last flush.
    Owner owner_;
    Time first_time_ = 0;
    Time last_time_ = 0;
    std::size_t first_row_ = 0;
    std::vector<Open> open_;
    /// The instructions in the outermost rows, and where the next row begins.
    std::uint32_t covered_ = 0;
    std::uint32_t position_ = 0;

    // Of the batch.
    std::vector<Row> rows_;
    IntegerMap<std::uintptr_t, std::uint16_t> key_of_;
    std::vector<timeline::Bundle::Key> keys_;
    std::vector<timeline::Event> key_events_;
    std::deque<Made> made_;
};

inline bool CallBundler::begin(const Owner& owner, const Call& call, Time time) {
    if (owner.thread != owner_.thread) flush();
    const auto function = reinterpret_cast<std::uintptr_t>(call.function);
    auto key = key_of_.find(function);
    if (key == key_of_.end()) [[unlikely]] {
        if (!add_key(call)) return false;
        key = key_of_.find(function);
    }
    if (open_.size() == UINT16_MAX) return false;
    if (rows_.size() == first_row_) {
        owner_ = owner;
        first_time_ = time;
    }
    last_time_ = time;
    const auto depth = static_cast<std::uint16_t>(open_.size());
    open_.emplace_back(static_cast<std::uint32_t>(rows_.size()), owner.cpu, time, call.function, call.depth);
    rows_.emplace_back(position_, 0, 0, 0, key->second, depth);
    return true;
}

inline bool CallBundler::end(const Owner& owner, const Call& call, Time time) {
    if (open_.empty() || owner.thread != owner_.thread) return false;
    Row& row = rows_[open_.back().row];
    if (call.instructions < row.children || call.instructions > UINT32_MAX - row.begin) return false;
    open_.pop_back();
    row.duration = static_cast<std::uint32_t>(call.instructions);
    position_ = row.begin + row.duration;
    (open_.empty() ? covered_ : rows_[open_.back().row].children) += row.duration;
    last_time_ = time;
    return true;
}

}  // namespace braid::execution
