#pragma once

#include <functional>

#include "output/export/ctf_shapes.hpp"
#include "output/plan_cache.hpp"

namespace braid::output {

/// One form in which the events of a class appear.
struct CtfForm {
    const timeline::EventClass* event_class = nullptr;
    /// The context, then the payload.
    Members members;
    std::size_t context_size = 0;
    /// The writer's own.
    std::uint32_t id = 0;
};

/// Encodes the contexts and payloads of events; see Blocks.
class CtfBlock {
public:
    struct Encoded {
        CtfForm* form;
        timeline::Time time;
        std::uint32_t source;
        /// Where its bytes end, and the next one's begin.
        std::size_t end;
    };

    using Writer = std::function<void(std::span<const Encoded> events, const char* bytes)>;

    CtfBlock(Shapes& shapes, Writer writer) : shapes_(shapes), writer_(std::move(writer)) {}

    void add(const timeline::Event& event) {
        events_.push_back(event);
        size_ += sizeof event + event.record_size;
    }

    std::size_t size() const { return size_; }
    void format();
    void write();

private:
    struct Plan {
        /// The context, then the payload.
        std::vector<const timeline::Field*> fields;
        std::size_t context_size = 0;
        bool names_thread = false;
        std::map<Members, CtfForm> forms;
        CtfForm* latest = nullptr;
    };

    static Plan make_plan(const timeline::EventClass& event_class);
    void read_members(const Plan& plan, const timeline::Event& event);
    const Member* member_before(const Plan& plan, std::size_t index) const;
    bool surely_has_form(const Plan& plan, const CtfForm& form) const;
    CtfForm& find_form(Plan& plan, const timeline::EventClass& event_class);

    Shapes& shapes_;
    Writer writer_;
    std::vector<timeline::Event> events_;
    std::size_t size_ = 0;

    PlanCache<Plan> plans_;
    std::vector<Member> members_;
    std::vector<Encoded> encoded_;
    TextBuffer bytes_;
};

}  // namespace braid::output
