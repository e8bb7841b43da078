#include "formats/recording/system_calls.hpp"

#include <unistd.h>

#include <array>
#include <unordered_map>

#include "base/mapped_file.hpp"
#include "base/scan.hpp"

namespace braid::recording {
namespace {

using timeline::Event;
using timeline::EventClass;
using timeline::Field;

/// PERF_SAMPLE_REGS_ABI_32
constexpr std::uint64_t abi_of_32_bits = 1;

const Field* find_field(const EventClass& event_class, std::string_view name) {
    const auto index = event_class.type->find(name);
    return index ? &event_class.fields()[*index] : nullptr;
}

/// What to do with the events of one raw class. The named classes read the same record under other names.
struct Renaming {
    const EventClass* raw = nullptr;
    const Field* number = nullptr;
    /// `args` or `ret`.
    const Field* values = nullptr;
    /// Set if a process of 32 bits would have other numbers than the table's.
    const Field* abi = nullptr;
    bool keeps_raw = false;
    /// By number: the machine's own calls, and those of 32-bit programs.
    std::array<std::unordered_map<std::uint64_t, const EventClass*>, 2> classes;

    void add(std::string_view name, std::uint64_t id, bool is_32_bit, std::string_view arguments,
             timeline::Catalog& catalog) {
        std::vector<Field> fields{*number};
        fields.back().name = "__syscall_nr";
        const timeline::Type& type = *values->type;
        // The kernel describes only its own calls, whose arguments may lie otherwise.
        if (is_32_bit) arguments = type.element ? "arg1,arg2,arg3,arg4,arg5,arg6" : "ret";

        for (std::uint32_t index = 0; !arguments.empty() && index < (type.element ? type.length : 1);
             ++index) {
            fields.push_back({std::string(take_until(arguments, ',')),
                              type.element ? argument_type(catalog) : &type, Field::Place::record,
                              values->position + index * type.stride});
        }
        for (const Field& field : raw->fields()) {
            if (field.use != Field::Use::payload) fields.push_back(field);
        }
        classes[is_32_bit][id] = catalog.add_class(std::string(name), std::move(fields));
    }

    /// Hexadecimal, as the kernel prints them.
    const timeline::Type* argument_type(timeline::Catalog& catalog) const {
        timeline::Type type = *values->type->element;
        type.base = 16;
        return catalog.add_type(std::move(type));
    }
};

class NamedSystemCalls final : public timeline::Stream {
public:
    NamedSystemCalls(std::unique_ptr<timeline::Stream> stream, std::vector<Renaming> renamings)
        : stream_(std::move(stream)), renamings_(std::move(renamings)) {}

    std::span<Event> next() override {
        events_.clear();
        for (const Event& event : stream_->next()) {
            events_.push_back(event);
            for (const Renaming& renaming : renamings_) {
                if (renaming.raw == event.event_class) rename(event, renaming);
            }
        }
        return events_;
    }

    void seek(timeline::Time time) override { stream_->seek(time); }

private:
    void rename(const Event& event, const Renaming& renaming) {
        const auto& classes =
            renaming.classes[renaming.abi && event[*renaming.abi].as_unsigned() == abi_of_32_bits];
        const auto found = classes.find(event[*renaming.number].as_unsigned());
        if (found == classes.end()) return;
        if (renaming.keeps_raw) events_.push_back(event);
        events_.back().event_class = found->second;
    }

    std::unique_ptr<timeline::Stream> stream_;
    std::vector<Renaming> renamings_;
    std::vector<Event> events_;
};

std::vector<Renaming> find_raw_classes(const timeline::Catalog& catalog, std::size_t first_class) {
    std::vector<Renaming> renamings;
    for (std::size_t index = first_class; index < catalog.classes().size(); ++index) {
        const EventClass& raw = catalog.classes()[index];
        if (!raw.name.starts_with("raw_syscalls:")) continue;
        Renaming renaming{&raw, find_field(raw, "id"),
                          find_field(raw, raw.name.ends_with("enter") ? "args" : "ret")};
        if (!renaming.number || !renaming.values || renaming.values->place != Field::Place::record) continue;
        if (renaming.number->type->bits == 64) renaming.abi = find_field(raw, "user_regs_abi");
        renamings.push_back(std::move(renaming));
    }
    return renamings;
}

}  // namespace

std::unique_ptr<timeline::Stream> name_system_calls(std::unique_ptr<timeline::Stream> stream,
                                                    std::size_t first_class, const std::string& table_path,
                                                    formats::Context& context) {
    if (access(table_path.c_str(), F_OK) != 0) return stream;
    std::vector<Renaming> renamings = find_raw_classes(context.catalog, first_class);
    const MappedFile table(table_path);
    for (std::string_view rest = table.text(); !rest.empty();) {
        const std::size_t offset = table.text().size() - rest.size();
        std::string_view line = take_until(rest, '\n');
        if (line.ends_with('\r')) line.remove_suffix(1);
        if (line.empty()) continue;
        const bool is_32_bit = take_prefix(line, "32-bit\t");
        const std::string_view name = take_until(line, '\t');
        const std::string_view second = take_until(line, '\t');
        const std::optional<std::uint64_t> number = scan_number(second);
        if (name != "keep" && !number) {
            context.warnings.damage(table_path, offset,
                                    "this line has no system call number, and is skipped");
            continue;
        }
        for (Renaming& renaming : renamings) {
            if (name == "keep") renaming.keeps_raw |= second == renaming.raw->name;
            if (("raw_" + std::string(name)).starts_with(renaming.raw->name + "_")) {
                renaming.add(name, number.value_or(0), is_32_bit, line, context.catalog);
            }
        }
    }
    return std::make_unique<NamedSystemCalls>(std::move(stream), std::move(renamings));
}

}  // namespace braid::recording
