#pragma once

#include <unordered_map>

#include "formats/ctf/plan.hpp"

namespace braid::ctf {

/// Turns declarations, with their references resolved, into the event model's types and into plans.
class TypeTable {
public:
    TypeTable(const Metadata& metadata, timeline::Catalog& catalog)
        : metadata_(metadata),
          catalog_(catalog),
          is_braids_(metadata.variable("tracer_name").starts_with("braid")) {}

    /// Throws Error for a number that cannot be represented. `declaration` must outlive the table.
    const timeline::Type* type_of(const Declaration& declaration);

private:
    const timeline::Type* make_type(const Declaration& declaration);
    /// The names by which users know the members or options of `parent`.
    std::vector<std::string> shown_names(const Declaration& parent) const;
    timeline::Type number_type(const Declaration& declaration) const;

    const Metadata& metadata_;
    timeline::Catalog& catalog_;
    bool is_braids_;
    /// All but plain integers, since each level of a nested type asks again for those below it.
    std::unordered_map<const Declaration*, const timeline::Type*> made_;
    /// Plain numbers are shared, so that few types occupy the cache.
    std::map<std::tuple<timeline::Kind, int, std::endian, int>, const timeline::Type*> numbers_;
};

/// Builds one plan, fusing neighbours of fixed size into runs.
class PlanBuilder {
public:
    explicit PlanBuilder(TypeTable& types) : types_(types) {}

    /// Decodes into the value at `slot`. Without one, only registers matter, and value 0 may be overwritten.
    void add(const Declaration& declaration, std::optional<std::uint32_t> slot);

    /// Adds the members of a scope, giving them slots from `slots` on. With `record`, the plan must be empty
    /// so far, and the members of its first run are left in the record.
    std::vector<timeline::Field> add_members(const Declaration& structure, std::uint32_t& slots,
                                             bool record = false);

    Plan finish();

private:
    /// Returns the offset within the current run of `bits` more, starting a new run if it must.
    std::uint32_t reserve(std::uint32_t alignment, std::uint64_t bits, std::uint32_t unit = 0);
    /// Returns the offset in the run at which Value::read would find it, or nothing if it was not added.
    std::optional<std::uint32_t> add_readable(const Declaration& declaration, const timeline::Type* type);
    void add_other(const Declaration& declaration, const timeline::Type* type,
                   std::optional<std::uint32_t> slot);
    Option option(const Declaration& declaration, bool wanted);

    TypeTable& types_;
    Plan plan_;
    /// The index of the run that can still grow.
    std::optional<std::size_t> run_;
};

}  // namespace braid::ctf
