#include "execution/call_bundler.hpp"

#include <utility>

namespace braid::execution {

bool CallBundler::add_key(const Call& call) {
    if (keys_.size() == UINT16_MAX) return false;
    key_of_[reinterpret_cast<std::uintptr_t>(call.function)] = static_cast<std::uint16_t>(keys_.size());
    keys_.push_back({.kind = timeline::SpanKind::decoded_call});
    key_events_.push_back(output_.describe(call));
    return true;
}

CallBundler::Made& CallBundler::add_bundle(Time time) {
    Made& made = made_.emplace_back();
    made.bundle.has_calls = true;
    output_.add_bundle(owner_, time, made.bundle);
    return made;
}

void CallBundler::add_rows(std::size_t end, std::size_t depth, std::uint32_t covered, Time time) {
    if (first_row_ == end) return;
    Made& made = add_bundle(time);
    made.bundle.depth = static_cast<std::uint16_t>(depth);
    made.bundle.covered = covered;
    made.first_row = first_row_;
    made.row_count = end - first_row_;
}

void CallBundler::flush() {
    const std::size_t finished = rows_.size() - first_row_ - open_.size();
    Time time = first_time_;
    std::uint32_t covered = covered_;
    for (std::size_t depth = 0; depth < open_.size(); ++depth) {
        const Open& open = open_[depth];
        add_rows(open.row, depth, covered, time);
        output_.add_begin({owner_.thread, owner_.space, open.cpu},
                          {.function = open.function, .time = open.time, .depth = open.depth});
        first_row_ = open.row + 1;
        covered = rows_[open.row].children;
        time = open.time;
    }
    add_rows(rows_.size(), open_.size(), covered, time);
    if (finished != 0) {
        Made& made = add_bundle(last_time_);
        made.counts = {{{classes_[0], finished}, {classes_[1], finished}}};
        made.bundle.counts = made.counts;
    }
    first_row_ = rows_.size();
    open_.clear();
    covered_ = position_ = 0;
}

void CallBundler::finish_batch() {
    flush();
    for (Made& made : made_) {
        made.bundle.rows = std::span(rows_).subspan(made.first_row, made.row_count);
        made.bundle.keys = keys_;
    }
    if (!made_.empty()) made_.front().bundle.new_keys = key_events_;
}

void CallBundler::clear() {
    rows_.clear();
    first_row_ = 0;
    key_of_.clear();
    keys_.clear();
    key_events_.clear();
    made_.clear();
}

}  // namespace braid::execution
