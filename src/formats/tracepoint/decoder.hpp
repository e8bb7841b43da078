#pragma once

#include <map>

#include "formats/tracepoint/printk.hpp"
#include "timeline/batch.hpp"

namespace braid::tracepoint {

/// What the tracepoints of one trace share. It must outlive their decoders.
class Kernel {
public:
    /// `symbols` is null if none can be known.
    Kernel(const kernel_abi::TracingData& data, KernelSymbols symbols, timeline::Catalog& catalog)
        : data_(data), symbols_(std::move(symbols)), catalog_(catalog) {}

    const kernel_abi::TracingData& data() const { return data_; }
    bool has_symbols() const { return symbols_ != nullptr; }
    CodePlace locate(std::uint64_t address) const { return symbols_ ? symbols_(address) : CodePlace(); }

    const timeline::Type* element_type(const kernel_abi::FieldFormat& field);
    const timeline::Type* type_of(const kernel_abi::FieldFormat& field);

private:
    const kernel_abi::TracingData& data_;
    KernelSymbols symbols_;
    timeline::Catalog& catalog_;
    std::map<unsigned, const timeline::Type*> integers_;
};

/// Turns one format into fields. Those at a fixed place are read from the record on demand; the rest become
/// the first `stored_count` stored values.
class Decoder {
public:
    Decoder(const kernel_abi::EventFormat& format, Kernel& kernel);

    const std::vector<timeline::Field>& fields() const { return fields_; }
    std::size_t stored_count() const { return steps_.size(); }
    /// A shorter record cannot be shown with these fields.
    std::size_t minimum_size() const { return minimum_size_; }

    /// False if an array lies outside the record; that field is then absent.
    bool decode(Bytes record, timeline::Value* stored, timeline::Arena& arena) const {
        return steps_.empty() || run_steps(record, stored, arena);
    }

private:
    enum class Action : std::uint8_t { array, text, line, symbol, symbols, string, message };
    struct Step {
        Action action;
        kernel_abi::FieldFormat field;
        const timeline::Type* type;
    };

    void add_step(std::string name, Action action, const kernel_abi::FieldFormat& field,
                  const timeline::Type* type);
    void add_field(const kernel_abi::FieldFormat& field);
    bool add_message(const kernel_abi::EventFormat& format, const kernel_abi::FieldFormat& field);
    bool run_steps(Bytes record, timeline::Value* stored, timeline::Arena& arena) const;
    std::optional<Bytes> bytes_of(const kernel_abi::FieldFormat& field, Bytes record) const;
    timeline::Value compute(const Step& step, Bytes bytes, Bytes record, timeline::Arena& arena) const;
    std::string_view string_at(std::uint64_t address, timeline::Arena& arena) const;

    Kernel* kernel_;
    std::vector<timeline::Field> fields_;
    std::vector<Step> steps_;
    std::size_t minimum_size_ = 0;
    std::uint32_t arguments_offset_ = 0;
};

}  // namespace braid::tracepoint
