#pragma once

#include "timeline/catalog.hpp"
#include "timeline/expression.hpp"

namespace braid::timeline {

/// An expression bound to one event class. What the class lacks is unknown, as in SQL: an event passes only
/// if the expression is true whatever the unknown parts are. The expression must outlive this.
class Condition {
public:
    Condition(const Expression& expression, const EventClass& event_class);

    bool holds(const Event& event) const {
        if (!range_field_) return truth(event) == true;
        const auto number =
            Value::read(range_field_->type, event.record, range_field_->position).as_unsigned();
        return (number - lowest_ <= span_) != excludes_;
    }

private:
    struct Operand;

    void compile_range();
    std::optional<bool> truth(const Event& event) const;
    Operand evaluate(const Event& event) const;

    const Expression* expression_;
    const Field* field_ = nullptr;
    std::vector<Condition> operands_;

    /// The commonest test, an integer in the record against a constant, is one unsigned comparison.
    const Field* range_field_ = nullptr;
    std::uint64_t lowest_ = 0;
    std::uint64_t span_ = 0;
    bool excludes_ = false;
};

/// Throws UsageError for a field that none of `classes` has, or that none could compare as written.
void check_fields(std::string_view source, const Expression& expression,
                  const std::vector<const EventClass*>& classes);

}  // namespace braid::timeline
