#pragma once

#include "formats/perf/call_chains.hpp"
#include "formats/perf/sideband.hpp"
#include "process/code_names.hpp"

namespace braid::perf {

/// The fields that an attribute's `sample_type` asks for (PERF_RECORD_SAMPLE in linux/perf_event.h), compiled
/// into steps that each give one stored value.
class SampleFields {
public:
    /// The values start at index `first`. Beside a tracepoint's own fields, these are only context.
    SampleFields(const Header& header, const Attribute& attribute, bool is_tracepoint, std::size_t first,
                 formats::Context& context);

    const std::vector<timeline::Field>& fields() const { return fields_; }
    std::size_t value_count() const { return steps_.size(); }
    const timeline::Unnamed& unnamed() const { return unnamed_; }

    /// Fills `values` and returns the raw data. Throws CutShort; whatever follows the known fields is
    /// ignored.
    Bytes read(const TimedRecord& record, timeline::Value* values, timeline::Arena& arena) const;

    /// For an element of `counters`.
    static void set_period(const timeline::Value& counter, std::uint64_t period);

private:
    enum class Action : std::uint8_t {
        fixed,     ///< The number at offset `argument`.
        constant,  ///< `argument` itself.
        number,    ///< The next number.
        unnamed,   ///< Left for process::CodeNames.
        owner,
        counters,
        callchain,
        raw,
        branches,
        branch_counters,
        registers,
        user_registers,
        stack,
        bytes,
        weight,  ///< The 16 bits of the last number that start at bit `argument`, or its lowest 32.
        last,    ///< The number that the step before left.
    };
    struct Step {
        Action action;
        const timeline::Type* type;
        std::uint64_t argument;
    };
    struct Reading;

    void add(std::string name, const timeline::Type* type, Action action, std::uint64_t argument = 0,
             std::optional<timeline::Field::Use> use = {});
    void add_fixed_fields(bool is_tracepoint, const formats::OpenOptions& options);
    void add_code(timeline::Field::Use use);
    void add_callchain(formats::Context& context);
    void add_branches(timeline::Catalog& catalog);
    void add_registers(const std::string& name, Action action, std::uint64_t mask,
                       std::string_view architecture, timeline::Catalog& catalog);
    timeline::Value run(const Step& step, Reading& reading) const;
    timeline::Value read_counters(Reading& reading) const;

    const Header& header_;
    const Attribute& attribute_;
    timeline::Field::Use use_;
    std::size_t first_;
    std::vector<timeline::Field> fields_;
    std::vector<Step> steps_;
    timeline::Unnamed unnamed_;
    std::optional<CallChains> chains_;
    std::size_t chain_step_ = 0;
};

}  // namespace braid::perf
