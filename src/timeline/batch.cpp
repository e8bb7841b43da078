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
    for (auto& [block, size] : retired_) {
        Keeper::release(std::move(block), size);
    }
    retired_.clear();
    retired_size_ = 0;
    start_ = used_ = Keeper::exists() ? used_ : 0;
}

void Arena::release() {
    clear();
    Keeper::release(std::move(block_), size_);
    size_ = start_ = used_ = 0;
}

void Arena::grow(std::size_t needed) {
    if (block_) retired_.emplace_back(std::move(block_), size_);
    retired_size_ += std::exchange(used_, 0) - std::exchange(start_, 0);
    // Under a Keeper, every block fills up in the end, however little each batch takes.
    size_ = std::max(
        {needed, Keeper::exists() ? std::max(size_, 2 * retired_size_) : size_ * 2, std::size_t{256}});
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
