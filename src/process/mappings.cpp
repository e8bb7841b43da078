#include "process/mappings.hpp"

#include <map>

namespace braid::process {

struct Mappings::Table {
    explicit Table(std::shared_ptr<MappingBudget> shared) : budget(std::move(shared)) {}
    Table(const Table&) = delete;
    Table& operator=(const Table&) = delete;
    ~Table() { budget->used -= by_end.size(); }

    std::shared_ptr<MappingBudget> budget;
    std::map<std::uint64_t, Mapping> by_end;
};

Mappings::Table& Mappings::own_table() {
    constexpr std::size_t most_mappings = 8 << 20;
    if (table_.use_count() == 1) return *table_;
    auto own = std::make_shared<Table>(budget_);
    if (table_ && budget_->used + table_->by_end.size() <= most_mappings) {
        own->by_end = table_->by_end;
        budget_->used += own->by_end.size();
    } else if (table_ && budget_->warn) {
        budget_->warn("the traced processes have more than the limit of " + std::to_string(most_mappings) +
                      " mappings, so later ones lack what they inherit; trace fewer at once");
    }
    return *(table_ = std::move(own));
}

void Mappings::map(const Mapping& mapping) {
    if (mapping.end <= mapping.start) return;
    auto& by_end = own_table().by_end;
    budget_->used -= by_end.size();
    for (auto next = by_end.upper_bound(mapping.start);
         next != by_end.end() && next->second.start < mapping.end;) {
        const Mapping old = next->second;
        next = by_end.erase(next);
        if (old.start < mapping.start)
            by_end[mapping.start] = {old.start, mapping.start, old.file_offset, old.binary};
        if (old.end > mapping.end)
            by_end[old.end] = {mapping.end, old.end, old.file_offset + (mapping.end - old.start), old.binary};
    }
    by_end[mapping.end] = mapping;
    budget_->used += by_end.size();
}

const Mapping* Mappings::find(std::uint64_t address) const {
    if (!table_) return nullptr;
    const auto found = table_->by_end.upper_bound(address);
    return found != table_->by_end.end() && found->second.start <= address ? &found->second : nullptr;
}

bool Mappings::conflicts(const Mapping& mapping) const {
    if (!table_) return false;
    for (auto next = table_->by_end.upper_bound(mapping.start);
         next != table_->by_end.end() && next->second.start < mapping.end; ++next) {
        const Mapping& old = next->second;
        const bool is_file = old.binary->path().starts_with('/') && !old.binary->path().starts_with("//");
        const bool moves = old.start - old.file_offset != mapping.start - mapping.file_offset;
        if (old.binary != mapping.binary || (is_file && moves)) return true;
    }
    return false;
}

}  // namespace braid::process
