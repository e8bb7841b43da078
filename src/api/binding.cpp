#include <braid/timeline.h>
#include <braid/binding.hpp>

#include <algorithm>
#include <cmath>

#include "api/access.hpp"

namespace braid {
namespace {

using Member = RecordBinding::Member;
using MemberType = RecordBinding::Type;
using timeline::Kind;

/// `absent` has a bit for each.
constexpr std::size_t most_members = 64;

bool has_possible_size(const Member& member) {
    switch (member.type) {
        case MemberType::unsigned_integer:
        case MemberType::signed_integer:
            return member.size <= 8 && std::has_single_bit(member.size);
        case MemberType::real:
            return member.size == sizeof(float) || member.size == sizeof(double);
        case MemberType::boolean:
            return member.size == sizeof(bool);
        case MemberType::characters:
            return member.size > 0;
        case MemberType::text:
            return member.size == sizeof(braid_text);
        case MemberType::value:
            return member.size == sizeof(Value);
        case MemberType::string_view:
            return member.size == sizeof(std::string_view);
        case MemberType::string:
            return member.size == sizeof(std::string);
    }
    return false;
}

bool takes(MemberType type, Kind kind) {
    const bool is_whole =
        kind == Kind::boolean || kind == Kind::unsigned_integer || kind == Kind::signed_integer;
    if (type == MemberType::value || kind == Kind::absent) return true;
    if (type == MemberType::real) return is_whole || kind == Kind::real;
    return type <= MemberType::boolean ? is_whole : kind == Kind::text;
}

/// What a variant holds is only known for each event.
bool may_take(const Member& member, const timeline::Type& type) {
    if (type.kind == Kind::variant) return true;
    if (member.count == 0) return takes(member.type, type.kind);
    return type.kind == Kind::array &&
           (type.element->kind == Kind::variant || takes(member.type, type.element->kind));
}

/// A member may be unaligned, in a packed struct.
template <typename Stored>
bool put(char* place, const Stored& stored) {
    std::memcpy(place, &stored, sizeof stored);
    return true;
}

bool put_integer(char* place, std::size_t size, bool is_signed, const timeline::Value& value) {
    const std::uint64_t number = value.as_unsigned();
    const bool is_negative = value.kind() == Kind::signed_integer && value.as_signed() < 0;
    if (is_negative && !is_signed) return false;
    const auto bits = static_cast<unsigned>(8 * size - is_signed);
    if (bits < 64 && (is_negative ? ~number : number) >> bits != 0) return false;
    return size == 8   ? put(place, number)
           : size == 4 ? put(place, static_cast<std::uint32_t>(number))
           : size == 2 ? put(place, static_cast<std::uint16_t>(number))
                       : put(place, static_cast<std::uint8_t>(number));
}

bool put_real(char* place, std::size_t size, const timeline::Value& value) {
    const double number = value.kind() == Kind::real             ? value.as_real()
                          : value.kind() == Kind::signed_integer ? static_cast<double>(value.as_signed())
                                                                 : static_cast<double>(value.as_unsigned());
    if (size == sizeof(double)) return put(place, number);
    const bool overflows = std::isfinite(number) && std::abs(number) > std::numeric_limits<float>::max();
    return !overflows && put(place, static_cast<float>(number));
}

/// An absent value gives zero. Returns whether the value fits.
bool put_element(char* place, const Member& member, const timeline::Value& value) {
    if (!takes(member.type, value.kind())) return false;
    const auto text = [&] { return value ? value.as_text() : ""; };
    switch (member.type) {
        case MemberType::unsigned_integer:
        case MemberType::signed_integer:
            return put_integer(place, member.size, member.type == MemberType::signed_integer, value);
        case MemberType::real:
            return put_real(place, member.size, value);
        case MemberType::boolean:
            return put(place, value.as_unsigned() != 0);
        case MemberType::characters:
            if (text().size() >= member.size) return false;
            std::fill(std::ranges::copy(text(), place).out, place + member.size, '\0');
            return true;
        case MemberType::text:
            return put(place, braid_text{text().data(), text().size()});
        case MemberType::value:
            return put(place, TimelineAccess::wrap(value));
        case MemberType::string_view:
            return put(place, text());
        case MemberType::string:
            *reinterpret_cast<std::string*>(place) = text();
            return true;
    }
    return false;
}

bool put_member(char* place, const Member& member, const timeline::Value& value) {
    if (member.count == 0) return put_element(place, member, value);
    if (value && (value.kind() != Kind::array || value.size() > member.count)) return false;
    for (std::size_t index = 0; index < member.count; ++index) {
        const timeline::Value element = value && index < value.size() ? value[index] : timeline::Value();
        if (!put_element(place + index * member.size, member, element)) return false;
    }
    return true;
}

}  // namespace

struct RecordBinding::State {
    struct Plan {
        const timeline::EventClass* event_class;
        bool matches;
        /// For each member; null where this class lacks the field.
        std::vector<const timeline::Field*> fields;
    };

    [[noreturn]] void refuse(const Member& member, const std::string& problem) const {
        throw Error(event_name + ": field " + member.field + ": " + problem);
    }

    /// Some formats declare classes as they are read.
    void catch_up() {
        while (plans.size() < catalog.classes().size()) {
            const timeline::EventClass& event_class = catalog.classes()[plans.size()];
            Plan plan{&event_class, event_class.name == event_name};
            for (std::size_t index = 0; plan.matches && index < members.size(); ++index) {
                const auto found = event_class.type->find(members[index].field);
                plan.fields.push_back(found ? &event_class.fields()[*found] : nullptr);
                if (found && !may_take(members[index], *plan.fields.back()->type))
                    refuse(members[index],
                           "its member is of another kind; see its type with 'braid abi dump'");
            }
            plans.push_back(std::move(plan));
        }
    }

    const timeline::Catalog& catalog;
    std::string event_name;
    std::vector<Member> members;
    /// By class index.
    std::vector<Plan> plans;
    std::uint64_t absent = 0;
};

RecordBinding::RecordBinding(Timeline& timeline, std::string_view event_name, std::vector<Member> members)
    : state_(new State{TimelineAccess::catalog(timeline), std::string(event_name), std::move(members)}) {
    if (state_->members.size() > most_members)
        throw Error(state_->event_name + ": a binding takes up to 64 members");
    for (const Member& member : state_->members) {
        if (!has_possible_size(member)) state_->refuse(member, "its member's size does not go with its type");
    }
    state_->catch_up();
}

RecordBinding::RecordBinding(RecordBinding&& other) noexcept = default;
RecordBinding& RecordBinding::operator=(RecordBinding&& other) noexcept = default;
RecordBinding::~RecordBinding() = default;

bool RecordBinding::read(const Event& event, void* record) {
    State& state = *state_;
    const timeline::Event& inner = TimelineAccess::inner(event);
    const std::uint32_t class_index = inner.event_class->index;
    if (class_index >= state.plans.size()) state.catch_up();
    if (class_index >= state.plans.size() || state.plans[class_index].event_class != inner.event_class)
        throw Error("the binding of " + state.event_name + " belongs to another timeline");
    const State::Plan& plan = state.plans[class_index];
    if (!plan.matches) return false;

    state.absent = 0;
    for (std::size_t index = 0; index < plan.fields.size(); ++index) {
        const Member& member = state.members[index];
        const timeline::Value value = plan.fields[index] ? inner[*plan.fields[index]] : timeline::Value();
        state.absent |= std::uint64_t{!value} << index;
        if (!put_member(static_cast<char*>(record) + member.offset, member, value))
            state.refuse(member, "this event's value does not fit its member; declare a wider one");
    }
    return true;
}

std::uint64_t RecordBinding::absent() const noexcept {
    return state_->absent;
}

bool RecordBinding::declared() const noexcept {
    return std::ranges::any_of(state_->plans, &State::Plan::matches);
}

}  // namespace braid
