#include "process/mappings.hpp"

#include <map>

namespace braid::process {
namespace {

using MappingsByEnd = std::map<std::uint64_t, Mapping>;

void cut_out(MappingsByEnd& by_end, std::uint64_t start, std::uint64_t end) {
    for (auto next = by_end.upper_bound(start); next != by_end.end() && next->second.start < end;) {
        const Mapping old = next->second;
        next = by_end.erase(next);
        if (old.start < start) by_end[start] = {old.start, start, old.file_offset, old.binary};
        if (old.end > end) by_end[old.end] = {end, old.end, old.file_offset + (end - old.start), old.binary};
    }
}

const Mapping* mapping_at(const MappingsByEnd& by_end, std::uint64_t address) {
    const auto found = by_end.upper_bound(address);
    return found != by_end.end() && found->second.start <= address ? &found->second : nullptr;
}

bool maps_a_file(const Mapping& mapping) {
    return mapping.binary->path().starts_with('/') && !mapping.binary->path().starts_with("//") &&
           !(mapping.binary->is_anonymous() && mapping.binary->build_id().empty());
}

}  // namespace

struct Mappings::Table {
    explicit Table(std::shared_ptr<MappingBudget> shared) : budget(std::move(shared)) {}
    Table(const Table&) = delete;
    Table& operator=(const Table&) = delete;
    ~Table() { budget->used -= size(); }

    std::size_t size() const { return by_end.size() + generated.size(); }

    /// The kernel reports no unmapping, so anonymous memory where a library was may hold other code. But a
    /// program itself is never unloaded, and other memory is not laid exactly on a library's huge pages.
    bool keeps(const Mapping& old, const Mapping& mapping) const {
        constexpr std::uint64_t huge_page = 2 << 20;
        if (!mapping.binary->is_anonymous() || !mapping.binary->build_id().empty() || !maps_a_file(old))
            return false;
        return old.binary == program || ((mapping.start | mapping.end) % huge_page == 0 &&
                                         old.start <= mapping.start && mapping.end <= old.end);
    }

    void put(Mapping mapping) {
        if (mapping.binary->is_generated()) {
            cut_out(generated, mapping.start, mapping.end);
            generated[mapping.end] = mapping;
            return;
        }
        if (maps_a_file(mapping) && !mapping.binary->is_anonymous())
            cut_out(generated, mapping.start, mapping.end);
        if (maps_a_file(mapping) && !program) program = mapping.binary;
        std::vector<Mapping> kept;
        for (auto next = by_end.upper_bound(mapping.start);
             next != by_end.end() && next->second.start < mapping.end; ++next) {
            if (keeps(next->second, mapping)) kept.push_back(next->second);
        }
        kept.insert(kept.begin(), mapping);
        for (const Mapping& each : kept) {
            cut_out(by_end, each.start, each.end);
            by_end[each.end] = each;
        }
    }

    std::shared_ptr<MappingBudget> budget;
    MappingsByEnd by_end;
    MappingsByEnd generated;
    /// The first file that was mapped.
    const symbols::Binary* program = nullptr;
};

Mappings::Table& Mappings::own_table() {
    constexpr std::size_t most_mappings = 8 << 20;
    if (table_.use_count() == 1) return *table_;
    auto own = std::make_shared<Table>(budget_);
    if (table_ && budget_->used + table_->size() <= most_mappings) {
        own->by_end = table_->by_end;
        own->generated = table_->generated;
        own->program = table_->program;
        budget_->used += own->size();
    } else if (table_ && budget_->warn) {
        budget_->warn("the traced processes have more than the limit of " + std::to_string(most_mappings) +
                      " mappings, so later ones lack what they inherit; trace fewer at once");
    }
    return *(table_ = std::move(own));
}

void Mappings::map(const Mapping& mapping) {
    if (mapping.end <= mapping.start) return;
    Table& table = own_table();
    budget_->used -= table.size();
    table.put(mapping);
    budget_->used += table.size();
}

const Mapping* Mappings::find(std::uint64_t address) const {
    return table_ ? mapping_at(table_->by_end, address) : nullptr;
}

const Mapping* Mappings::find_generated(std::uint64_t address) const {
    return table_ ? mapping_at(table_->generated, address) : nullptr;
}

bool Mappings::conflicts(const Mapping& mapping) const {
    if (!table_) return false;
    for (auto next = table_->by_end.upper_bound(mapping.start);
         next != table_->by_end.end() && next->second.start < mapping.end; ++next) {
        const Mapping& old = next->second;
        if (table_->keeps(old, mapping)) continue;
        const bool moves = old.start - old.file_offset != mapping.start - mapping.file_offset;
        if (old.binary != mapping.binary || (maps_a_file(old) && moves)) return true;
    }
    return false;
}

}  // namespace braid::process
