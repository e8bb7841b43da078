#include "formats/ctf/plan_builder.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "timeline/unique_names.hpp"

namespace braid::ctf {
namespace {

using timeline::Field;
using timeline::Type;

/// Offsets within a run must fit 32 bits.
constexpr std::uint64_t longest_run = std::uint64_t{1} << 30;

/// The size in bits of what Value::read can read in place, wherever its alignment puts it.
std::optional<std::uint64_t> readable_bits(const Declaration& declaration) {
    using enum Declaration::Shape;
    if (declaration.shape == number) {
        const bool usual_real =
            declaration.alignment >= 8 && ((declaration.bits == 32 && declaration.exponent_bits == 8) ||
                                           (declaration.bits == 64 && declaration.exponent_bits == 11));
        if (declaration.reversed_bits || (!declaration.is_integer() && !usual_real)) return std::nullopt;
        return declaration.bits;
    }
    if (declaration.reference || declaration.length > longest_run / 8) return std::nullopt;
    if (declaration.shape == sized_text && declaration.encoding.unit_bytes == 1)
        return declaration.length * 8;
    if (declaration.shape != array || declaration.alignment < 8) return std::nullopt;
    const Declaration& element = declaration.children.front();
    const std::uint64_t each = readable_bits(element).value_or(0);
    if (each == 0) return std::nullopt;
    if (declaration.length == 0) return 0;
    const std::uint64_t bits = (declaration.length - 1) * align_up(each, element.alignment) + each;
    return bits <= longest_run ? std::optional(bits) : std::nullopt;
}

}  // namespace

const Type* TypeTable::type_of(const Declaration& declaration) {
    if (declaration.is_integer() && declaration.labels.empty()) return make_type(declaration);
    const Type*& made = made_[&declaration];
    return made ? made : made = make_type(declaration);
}

const Type* TypeTable::make_type(const Declaration& declaration) {
    using enum Declaration::Shape;
    using timeline::Kind;
    Type type{.length = declaration.length};
    switch (declaration.shape) {
        case number:
        case variable_integer:
            type = number_type(declaration);
            if (type.labels.empty()) {
                const Type*& shared = numbers_[{type.kind, type.bits, type.order, type.base}];
                return shared ? shared : shared = catalog_.add_type(type);
            }
            break;
        case terminated_text:
            return &timeline::types::text;
        case sized_text:
            type.kind = Kind::text;
            break;
        case array: {
            const Declaration& element = declaration.children.front();
            type.kind = Kind::array;
            type.element = type_of(element);
            if (declaration.alignment >= 8) {
                type.stride = align_up(readable_bits(element).value_or(0), element.alignment);
            }
            break;
        }
        case structure:
        case variant:
        case optional:
            type.kind = declaration.shape == structure ? Kind::structure : Kind::variant;
            for (std::string& name : shown_names(declaration)) {
                const std::size_t index = type.fields.size();
                type.fields.push_back(
                    Field::stored(std::move(name), type_of(declaration.children[index]), index));
                if (is_braids_ && timeline::kept_fields::has(type.fields.back().name))
                    type.fields.back().use = Field::Use::hidden;
            }
            break;
    }
    return catalog_.add_type(std::move(type));
}

Type TypeTable::number_type(const Declaration& declaration) const {
    Type type{.kind = declaration.kind,
              .bits = static_cast<std::uint8_t>(std::min(declaration.bits, 64U)),
              .order = declaration.order.value_or(metadata_.order),
              .base = declaration.base,
              .labels_are_flags = declaration.labels_are_flags,
              .labels = declaration.labels};
    if (type.kind == timeline::Kind::real) {
        const std::uint32_t exponent = declaration.exponent_bits;
        if (declaration.bits > 128 || exponent < 2 || exponent > 15 || exponent >= declaration.bits) {
            throw Error("the floating-point format of '" + declaration.name + "' is not supported");
        }
        type.bits = declaration.bits <= 32 && exponent <= 8 && declaration.bits - exponent <= 24 ? 32 : 64;
    }
    // TSDL has no boolean, so this enumeration stands for one.
    const auto names = [&](std::size_t value, std::string_view name) {
        const timeline::Label& label = type.labels[value];
        return label.name == name && label.lowest == value && label.highest == value;
    };
    if (type.labels.size() == 2 && names(0, "false") && names(1, "true") && is_braids_) {
        type.kind = timeline::Kind::boolean;
        type.labels.clear();
    }
    return type;
}

std::vector<std::string> TypeTable::shown_names(const Declaration& parent) const {
    const auto escapes = [&](std::size_t index) {
        const std::string& name = parent.children[index].name;
        return std::pair(std::min(name.find_first_not_of('_'), name.size()), index);
    };
    std::vector<std::size_t> order(parent.children.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, escapes);

    std::vector<std::string> names(order.size());
    timeline::UniqueNames taken;
    for (const std::size_t index : order) {
        const std::string& name = parent.children[index].name;
        // One underscore is an escape (section 4.2.1), unless without it two members would have one name.
        const bool is_escaped =
            metadata_.major_version == 1 && name.starts_with('_') && !taken.is_taken(name.substr(1));
        // Options need no names in CTF 2.
        if (name.empty() && parent.shape != Declaration::Shape::structure) continue;
        names[index] = taken.take(name.substr(is_escaped ? 1 : 0));
    }
    return names;
}

std::uint32_t PlanBuilder::reserve(std::uint32_t alignment, std::uint64_t bits, std::uint32_t unit) {
    // Padding is known in advance only up to the alignment of the run's start.
    const std::uint32_t needed = std::max(alignment, unit);
    if (!run_ || needed > plan_[*run_].alignment || plan_[*run_].bits > longest_run) {
        run_ = plan_.size();
        plan_.push_back({.action = Step::Action::run, .alignment = needed});
    }
    std::uint64_t& size = plan_[*run_].bits;
    std::uint64_t offset = align_up(size, alignment);
    if (unit != 0 && offset % unit + bits > unit) offset = align_up(offset, unit);
    size = offset + bits;
    return static_cast<std::uint32_t>(offset);
}

std::optional<std::uint32_t> PlanBuilder::add_readable(const Declaration& declaration, const Type* type) {
    const auto bits = readable_bits(declaration);
    if (!bits) return std::nullopt;
    const std::uint32_t offset = reserve(declaration.alignment, *bits, declaration.bit_field_unit);
    for (const std::uint32_t target : declaration.targets) {
        plan_.push_back({.action = target == registers::clock ? Step::Action::load_clock : Step::Action::load,
                         .offset = offset,
                         .index = target,
                         .type = type});
    }
    return offset;
}

void PlanBuilder::add(const Declaration& declaration, std::optional<std::uint32_t> slot) {
    if (declaration.shape == Declaration::Shape::structure && !slot) {
        if (declaration.alignment > 1) reserve(declaration.alignment, 0);
        for (const Declaration& member : declaration.children) {
            add(member, std::nullopt);
        }
        return;
    }
    const Type* type = types_.type_of(declaration);
    const auto offset = add_readable(declaration, type);
    if (!offset) return add_other(declaration, type, slot);
    if (slot)
        plan_.push_back({.action = Step::Action::store, .offset = *offset, .slot = *slot, .type = type});
}

void PlanBuilder::add_other(const Declaration& declaration, const Type* type,
                            std::optional<std::uint32_t> slot) {
    using Shape = Declaration::Shape;
    using enum Step::Action;
    Step step{.encoding = declaration.encoding,
              .reversed_bits = declaration.reversed_bits,
              .alignment = declaration.alignment,
              .bits = declaration.bits,
              .slot = slot.value_or(0),
              .index = declaration.reference ? declaration.reference->source_register : Step::none,
              .type = type,
              .count = declaration.length};
    switch (declaration.shape) {
        case Shape::number:
            step.action = declaration.is_integer() ? convert : convert_real;
            step.offset = reserve(declaration.alignment, declaration.bits);
            step.count = declaration.exponent_bits;
            break;
        case Shape::variable_integer:
            step.action = variable_integer;
            break;
        case Shape::terminated_text:
            step.action = terminated_text;
            break;
        case Shape::sized_text:
            step.action = sized_text;
            break;
        case Shape::array:
            step.action = type->stride != 0 ? packed_array : array;
            step.bits = readable_bits(declaration.children.front()).value_or(0);
            if (step.action == array) step.options.push_back(option(declaration.children.front(), true));
            break;
        case Shape::structure: {
            PlanBuilder members(types_);
            std::uint32_t count = 0;
            members.add_members(declaration, count);
            step.action = structure;
            step.count = count;
            step.options.push_back({.plan = members.finish()});
            break;
        }
        case Shape::variant:
        case Shape::optional:
            step.action = declaration.shape == Shape::variant ? variant : optional;
            for (const Declaration& child : declaration.children) {
                step.options.push_back(option(child, slot.has_value()));
            }
            break;
    }
    if (declaration.shape != Shape::number) run_.reset();
    plan_.push_back(std::move(step));
    for (const std::uint32_t target : declaration.targets) {
        plan_.push_back({.action = copy_number, .index = target});
    }
}

Option PlanBuilder::option(const Declaration& declaration, bool wanted) {
    PlanBuilder builder(types_);
    builder.add(declaration, wanted ? std::optional<std::uint32_t>(0) : std::nullopt);
    return {declaration.chosen_by, builder.finish()};
}

std::vector<Field> PlanBuilder::add_members(const Declaration& structure, std::uint32_t& slots, bool record) {
    std::vector<Field> fields = types_.type_of(structure)->fields;
    if (structure.alignment > 1) reserve(structure.alignment, 0);
    for (std::size_t index = 0; index < fields.size(); ++index) {
        const Declaration& member = structure.children[index];
        Field& field = fields[index];
        field.position = slots;
        if (const auto offset = add_readable(member, field.type); !offset) {
            add_other(member, field.type, slots++);
        } else if (record && structure.alignment >= 8 && run_ == 0U) {
            field.place = Field::Place::record;
            field.position = *offset;
        } else {
            plan_.push_back(
                {.action = Step::Action::store, .offset = *offset, .slot = slots++, .type = field.type});
        }
    }
    return fields;
}

Plan PlanBuilder::finish() {
    return std::move(plan_);
}

}  // namespace braid::ctf
