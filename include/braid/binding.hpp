#pragma once

#include <braid/timeline.hpp>

#include <array>
#include <initializer_list>
#include <type_traits>

// Copies events into a struct of the consumer's own, whichever version of the producer wrote them.
// The manual is docs/binding.md.

namespace braid {

/// Binding without the template, for a layout that is only known at run time. It lasts as long as its
/// timeline.
class __attribute__((visibility("default"))) RecordBinding {
public:
    enum class Type {
        unsigned_integer,
        signed_integer,
        real,
        boolean,
        characters,  ///< A `char` array, always terminated.
        text,        ///< `braid_text`, of the C interface.
        value,       ///< Value, which takes any field.
        string_view,
        string,
    };
    struct Member {
        std::string field;
        Type type;
        std::size_t offset;
        /// Of one element; for `characters`, of the whole array.
        std::size_t size;
        /// Of an array's elements, or 0 for a single value.
        std::size_t count;
    };

    /// Throws Error at more than 64 members, or at one that cannot hold its field's kind of value.
    RecordBinding(Timeline& timeline, std::string_view event_name, std::vector<Member> members);
    RecordBinding(RecordBinding&& other) noexcept;
    RecordBinding& operator=(RecordBinding&& other) noexcept;
    ~RecordBinding();

    /// False, with `record` untouched, for an event of another name. Members whose field the event lacks are
    /// zeroed. Throws Error if a value does not fit its member.
    bool read(const Event& event, void* record);
    /// Bit N is set if the last event that was read lacked the field of member N.
    std::uint64_t absent() const noexcept;
    /// Whether the traces declare the event.
    bool declared() const noexcept;

private:
    struct __attribute__((visibility("hidden"))) State;
    std::unique_ptr<State> state_;
};

/// `Record` is default-constructible. Its bound members may be numbers, enumerations, `bool`, `char[N]`,
/// `std::string`, `std::string_view`, Value, and arrays of those. Views last as long as their event.
template <typename Record>
class Binding {
public:
    class Field {
    public:
        template <typename Held>
        Field(std::string_view name, Held Record::* member)
            : member_{std::string(name), {}, offset_of(member), 0, 0} {
            describe(static_cast<Held*>(nullptr));
        }

    private:
        friend class Binding;
        using Type = RecordBinding::Type;

        template <typename Held>
        static constexpr Type type_of() {
            if constexpr (std::is_enum_v<Held>) {
                return type_of<std::underlying_type_t<Held>>();
            } else if constexpr (std::is_arithmetic_v<Held>) {
                return std::is_same_v<Held, bool>       ? Type::boolean
                       : std::is_floating_point_v<Held> ? Type::real
                       : std::is_signed_v<Held>         ? Type::signed_integer
                                                        : Type::unsigned_integer;
            } else {
                constexpr bool is_view = std::is_same_v<Held, std::string_view>;
                static_assert(is_view || std::is_same_v<Held, std::string> || std::is_same_v<Held, Value>,
                              "braid: a member of this type cannot be bound; use braid::Value");
                return is_view ? Type::string_view : std::is_same_v<Held, Value> ? Type::value : Type::string;
            }
        }

        template <typename Held>
        void describe(Held* /*type*/) {
            member_.type = type_of<Held>();
            member_.size = sizeof(Held);
        }
        template <typename Element, std::size_t count>
        void describe(Element (* /*type*/)[count]) {
            describe(static_cast<std::array<Element, count>*>(nullptr));
        }
        template <typename Element, std::size_t count>
        void describe(std::array<Element, count>* /*type*/) {
            constexpr bool is_text = std::is_same_v<Element, char>;
            member_.type = is_text ? Type::characters : type_of<Element>();
            member_.size = is_text ? count : sizeof(Element);
            member_.count = is_text ? 0 : count;
        }

        RecordBinding::Member member_;
    };

    Binding(Timeline& timeline, std::string_view event_name, std::initializer_list<Field> fields)
        : binding_(timeline, event_name, members_of(fields)) {
        for (const Field& field : fields) {
            offsets_.push_back(field.member_.offset);
        }
    }

    /// As RecordBinding::read.
    bool read(const Event& event, Record& record) { return binding_.read(event, &record); }

    /// Whether the last event that was read had the field that is bound to `member`.
    template <typename Held>
    bool has(Held Record::* member) const {
        for (std::size_t index = 0; index < offsets_.size(); ++index) {
            if (offsets_[index] == offset_of(member)) return (binding_.absent() >> index & 1) == 0;
        }
        return false;
    }
    /// Whether it had them all.
    bool complete() const noexcept { return binding_.absent() == 0; }
    bool declared() const noexcept { return binding_.declared(); }

private:
    template <typename Held>
    static std::size_t offset_of(Held Record::* member) {
        static const Record sample{};
        return static_cast<std::size_t>(reinterpret_cast<const char*>(&(sample.*member)) -
                                        reinterpret_cast<const char*>(&sample));
    }

    static std::vector<RecordBinding::Member> members_of(std::initializer_list<Field> fields) {
        std::vector<RecordBinding::Member> members;
        for (const Field& field : fields) {
            members.push_back(field.member_);
        }
        return members;
    }

    RecordBinding binding_;
    std::vector<std::size_t> offsets_;
};

}  // namespace braid
