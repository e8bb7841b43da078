#include "formats/recording/call_class.hpp"

#include <algorithm>

#include "timeline/call_fields.hpp"

namespace braid::recording {
namespace {

using kernel_abi::Argument;
using kernel_abi::Effect;
using timeline::Field;
using timeline::Type;

/// The kernel records whole registers, of which an `int` has only the low half.
void narrow_argument(Field& field, Argument kind, timeline::Catalog& catalog) {
    const Type& word = *field.type;
    if (!word.is_integer() || field.place != Field::Place::record || word.bits < 32) return;
    const bool is_signed_int = kind == Argument::fd || kind == Argument::at || kind == Argument::signed_int;
    const bool is_int = is_signed_int || kind == Argument::unsigned_int || kind == Argument::mode;
    const bool is_decimal = is_int || kind == Argument::size || kind == Argument::offset;
    const unsigned bits = is_int ? 32 : word.bits;
    if (word.order == std::endian::big) field.position += word.bits - bits;
    field.type = catalog.add_type(Type::integer(bits, is_signed_int || kind == Argument::offset, word.order,
                                                kind == Argument::mode ? 8
                                                : is_decimal           ? 10
                                                                       : 16));
}

}  // namespace

CallClass::CallClass(std::string name, std::vector<Field> fields, const kernel_abi::Signature* call_signature,
                     Knowledge knowledge, timeline::Catalog& catalog)
    : is_exit(name.starts_with("syscalls:sys_exit_")),
      recorded_{.kind = timeline::Kind::structure, .fields = fields} {
    if (call_signature && knowledge != Knowledge::nothing &&
        (call_signature->concerns_files() || call_signature->effect == Effect::closes_range ||
         call_signature->effect == Effect::clones || call_signature->effect == Effect::unshares))
        signature = call_signature;
    for (const Field& field : fields) {
        if (field.place == Field::Place::stored) own_values = std::max(own_values, field.position + 1);
    }
    all_values = own_values;

    for (std::size_t place = 0, index = 0; place < fields.size() && index < arguments.size(); ++place) {
        Field& field = fields[place];
        if (field.use != Field::Use::payload || field.name.starts_with("__") ||
            (index == 0 && field.name == "nr"))
            continue;
        arguments[index] = timeline::NumberField(&recorded_.fields[place]);
        if (is_exit) break;
        narrow_argument(field, kernel_abi::kind_of_argument(call_signature, index, field.name), catalog);
        if (signature && signature->is_text(index)) {
            const std::string copy = "__" + field.name + "_val";
            copies[index] = {recorded_, copy};
            if (const auto found = recorded_.find(copy)) fields[*found].use = Field::Use::hidden;
            if (copies[index] || knowledge == Knowledge::notes)
                field = Field::stored(field.name, &timeline::types::text,
                                      text_values[index].emplace(all_values++));
        }
        ++index;
    }
    if (signature && signature->concerns_files()) add_file_fields(fields);
    shown = catalog.add_class(std::move(name), std::move(fields));
}

void CallClass::add_file_fields(std::vector<Field>& fields) {
    const auto add = [&](std::string_view name, std::optional<std::uint32_t>& value) {
        // Some calls have an argument of this name, and then only their exit has the whole path.
        if (recorded_.find(name)) return;
        const auto context = std::ranges::find(fields, Field::Use::context, &Field::use);
        fields.insert(context,
                      Field::stored(std::string(name), &timeline::types::text, value.emplace(all_values++)));
    };
    const auto path = signature->find(Argument::path);
    add(timeline::call_fields::path, path_value);
    if (signature->copies() || (is_exit && signature->effect == Effect::accepts) ||
        (path && signature->find(Argument::path, *path + 1)))
        add(timeline::call_fields::to_path, to_path_value);
    if (!path) add(timeline::call_fields::address, address_value);
    // It is noted as the text of the argument that points to it.
    if (!is_exit && signature->function == "connect") add("destination", text_values[1]);
    if (!is_exit && signature->function == "sendto") add("destination", text_values[4]);
}

}  // namespace braid::recording
