#include "output/export/ctf_block.hpp"

#include <ranges>

#include "timeline/meaning.hpp"

namespace braid::output {
namespace {

constexpr std::size_t identity_members = 5;
const timeline::Type id_type{.kind = timeline::Kind::signed_integer, .bits = 32};

}  // namespace

CtfBlock::Plan CtfBlock::make_plan(const timeline::EventClass& event_class) {
    using timeline::Field;
    Plan plan;
    for (const Field::Use use : {Field::Use::context, Field::Use::payload}) {
        plan.context_size = identity_members + plan.fields.size();
        for (const Field& field : event_class.fields()) {
            // A reader makes a mark's message from its name and arguments.
            const bool is_message =
                event_class.role == timeline::Role::mark && &field == event_class.fields().data();
            const bool is_kept = field.use == Field::Use::hidden && timeline::kept_fields::has(field.name);
            if ((is_kept ? Field::Use::payload : field.use) != use || is_message) continue;
            plan.fields.push_back(&field);
            plan.names_thread |= use == Field::Use::context && field.name == "procname";
        }
    }
    return plan;
}

inline void CtfBlock::read_members(const Plan& plan, const timeline::Event& event) {
    using timeline::Value;
    // In place: copying a member that was only just stored would stall.
    members_.resize(std::max(members_.size(), identity_members + plan.fields.size()));
    Member* member = members_.data();
    const auto id_of = [](std::int32_t id) {
        return Value::integer(static_cast<std::uint64_t>(id),
                              id == timeline::no_id ? &timeline::types::absent : &id_type);
    };
    *member++ = {"pid", id_of(event.pid)};
    *member++ = {"tid", id_of(event.tid)};
    *member++ = {"cpu_id", id_of(event.cpu)};
    *member++ = {"pid_namespace", id_of(event.pid_namespace == 0 ? timeline::no_id : event.pid_namespace)};
    *member++ = {"procname",
                 event.thread_name && !plan.names_thread ? Value::text(*event.thread_name) : Value()};
    for (const timeline::Field* field : plan.fields) {
        *member++ = {field->name, event[*field]};
    }
}

inline const Member* CtfBlock::member_before(const Plan& plan, std::size_t index) const {
    return index == 0 || index == plan.context_size ? nullptr : &members_[index - 1];
}

inline bool CtfBlock::surely_has_form(const Plan& plan, const CtfForm& form) const {
    for (std::size_t index = 0; const auto& [name, shape] : form.members) {
        if (!surely_has(members_[index], member_before(plan, index), *shape)) return false;
        ++index;
    }
    return true;
}

CtfForm& CtfBlock::find_form(Plan& plan, const timeline::EventClass& event_class) {
    // Most classes have a few forms, which take turns.
    constexpr std::size_t most_tried = 8;
    for (auto& [members, form] : plan.forms | std::views::take(most_tried)) {
        if (surely_has_form(plan, form)) return form;
    }
    Members members;

    for (std::size_t index = 0; index < identity_members + plan.fields.size(); ++index) {
        members.emplace_back(
            members_[index].name,
            shapes_.of_member(members_[index], member_before(plan, index), index < plan.context_size));
    }
    const auto [form, is_new] = plan.forms.try_emplace(std::move(members));
    if (is_new) form->second = {&event_class, form->first, plan.context_size};
    return form->second;
}

void CtfBlock::format() {
    char* out = bytes_.begin();
    for (const timeline::Event& event : events_) {
        Plan& plan = plans_.get(*event.event_class, make_plan);
        read_members(plan, event);
        if (!plan.latest || !surely_has_form(plan, *plan.latest))
            plan.latest = &find_form(plan, *event.event_class);
        for (std::size_t index = 0; const auto& [name, shape] : plan.latest->members) {
            out = shapes_.write(bytes_, out, *shape, members_[index++].value);
        }
        encoded_.emplace_back(plan.latest, event.time, event.source,
                              static_cast<std::size_t>(out - bytes_.begin()));
    }
}

void CtfBlock::write() {
    writer_(encoded_, bytes_.begin());
    encoded_.clear();
    events_.clear();
    size_ = 0;
}

}  // namespace braid::output
