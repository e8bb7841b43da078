#include <unistd.h>

#include "abi/source.hpp"
#include "base/error.hpp"
#include "base/folder.hpp"
#include "formats/registry.hpp"
#include "kernel_abi/file_notes.hpp"

namespace braid::abi {
namespace {

using timeline::Kind;
using timeline::Type;

std::string traced_type(const Type& type) {
    switch (type.kind) {
        case Kind::boolean:
            return "bool";
        case Kind::unsigned_integer:
        case Kind::signed_integer:
            return integer_type(type.bits, type.kind == Kind::signed_integer);
        case Kind::real:
            return "f" + std::to_string(type.bits);
        case Kind::text:
            return text_type(type.length);
        case Kind::array:
            return list_type(traced_type(*type.element), type.length);
        case Kind::structure:
            return "struct";
        default:
            return "variant";
    }
}

/// What the readers add to a tracepoint, and a sequence's length, which is part of the sequence.
bool is_auxiliary(const std::vector<timeline::Field>& fields, std::size_t index, bool is_kernel) {
    const std::string& name = fields[index].name;
    if (is_kernel) {
        return index > 0 && fields[index].place == timeline::Field::Place::stored &&
               (name == fields[index - 1].name + "_symbol" || name == fields[index - 1].name + "_symbols");
    }
    if (index + 1 == fields.size() || !fields[index].type->is_integer()) return false;
    const timeline::Field& next = fields[index + 1];
    return (next.type->kind == Kind::array || next.type->kind == Kind::text) && next.type->length == 0 &&
           name == "_" + next.name + "_length";
}

void add_members(const Type& structure, const std::string& prefix, bool is_kernel,
                 std::vector<Field>& fields) {
    for (std::size_t index = 0; index < structure.fields.size(); ++index) {
        const timeline::Field& member = structure.fields[index];
        if (member.use != timeline::Field::Use::payload || is_auxiliary(structure.fields, index, is_kernel))
            continue;
        Field& field = fields.emplace_back(Field{prefix + member.name, traced_type(*member.type)});
        if (is_kernel && member.place == timeline::Field::Place::record) field.offset = member.position / 8;
        const Type* inner = member.type;
        while (inner->kind == Kind::array) {
            inner = inner->element;
        }
        const bool is_signed = inner->kind == Kind::signed_integer;
        for (const timeline::Label& label : inner->labels) {
            field.enumerators.push_back({label.name, stored_number(label.lowest, 64, is_signed),
                                         stored_number(label.highest, 64, is_signed)});
        }
        add_members(*inner, prefix + member.name + ".", false, fields);
    }
}

}  // namespace

Interface describe_classes(const timeline::Catalog& catalog) {
    Interface interface;
    for (const timeline::EventClass& event_class : catalog.classes()) {
        using timeline::Role;
        const bool is_place = event_class.role != Role::event && !event_class.name.starts_with("lttng_ust");
        if (event_class.is_derived || is_place) continue;
        Event& event = interface.events.emplace_back(Event{event_class.name, event_class.stable});
        const auto common = event_class.type->find("common_type");
        const bool is_kernel = common && event_class.fields()[*common].use == timeline::Field::Use::hidden;
        add_members(*event_class.type, "", is_kernel, event.fields);
    }
    return interface;
}

Interface read_trace(const formats::Input& input) {
    std::string last_warning;
    formats::Context context{{.symbols = false},
                             timeline::Warnings([&](const std::string& message) { last_warning = message; })};
    const std::vector<formats::Source> sources = formats::try_open_sources(input, context);
    if (sources.empty()) {
        throw Error(input.name +
                    (!input.is_folder && input.head.empty() ? " is empty" : " is not recognised") +
                    "; give an ELF file, a dump, a trace or a tracefs events folder");
    }
    if (context.warnings.found_damage())
        throw Error(input.name + " is damaged, so events may be missing from it: " + last_warning);

    Interface interface = describe_classes(context.catalog);
    interface.is_trace = true;
    for (const auto& [key, value] : sources.front().info.details) {
        if (key == "long_size") interface.word_size = value.starts_with('4') ? 4 : 8;
    }
    // These only have the names of the kernel's tracepoints: they were recorded as raw_syscalls.
    if (access(join_path(input.path, "syscalls.tsv").c_str(), F_OK) == 0)
        std::erase_if(interface.events,
                      [](const Event& event) { return event.name.starts_with("syscalls:"); });
    std::erase_if(interface.events,
                  [](const Event& event) { return event.name.starts_with(kernel_abi::file_notes::prefix); });
    return interface;
}

}  // namespace braid::abi
