#include "timeline/batch.hpp"

#include <algorithm>
#include <utility>

namespace braid::timeline {

std::string_view Arena::copy(std::string_view text) {
    char* place = reinterpret_cast<char*>(bytes(text.size()));
    std::ranges::copy(text, place);
    return {place, text.size()};
}

void Arena::clear() {
    retired_.clear();
    retired_size_ = used_ = 0;
}

void Arena::grow(std::size_t needed) {
    if (block_) retired_.push_back(std::move(block_));
    retired_size_ += std::exchange(used_, 0);
    size_ = std::max({needed, size_ * 2, std::size_t{256}});
    block_ = std::make_unique_for_overwrite<std::uint8_t[]>(size_);
}

void Batch::grow() {
    events_.resize(std::max(capacity_, size_ + size_ / 2 + 1));
}

Event& Batch::add_lost(const Catalog& catalog, Time time, std::optional<std::uint64_t> count) {
    Value* stored = arena_.values(1);
    *stored = count ? Value::integer(*count) : Value();
    Event& event = add(time, catalog.lost_class());
    event.stored = stored;
    return event;
}

}  // namespace braid::timeline
