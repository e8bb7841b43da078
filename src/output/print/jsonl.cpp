#include "base/escape.hpp"
#include "output/print/writer.hpp"
#include "output/values.hpp"

namespace braid::output {
namespace {

class JsonlWriter final : public Writer {
protected:
    char* write(char* out, std::span<const timeline::Event> events,
                std::span<const Place> /*places*/) override {
        for (const timeline::Event& event : events) {
            const Plan& plan = plans_.get(*event.event_class, make_plan);
            out = put(buffer_.room(out), "{");
            if (event.time != timeline::no_time)
                out = put(put_signed(put(out, "\"time\":"), event.time), ",");
            out = plan.name.write(buffer_, out);
            if (event.pid != timeline::no_id) out = put_signed(put(out, ",\"pid\":"), event.pid);
            if (event.tid != timeline::no_id) out = put_signed(put(out, ",\"tid\":"), event.tid);
            if (event.cpu != timeline::no_id) out = put_signed(put(out, ",\"cpu\":"), event.cpu);
            out = put_fields<Notation::json>(buffer_, put(out, ",\"fields\":{"), event, plan.payload);
            if (!plan.context.empty()) {
                out = put_fields<Notation::json>(buffer_, put(out, "},\"context\":{"), event, plan.context);
            }
            out = put(out, "}}\n");
        }
        return out;
    }

private:
    struct Plan {
        Snippet name;
        std::vector<LabelledField> payload;
        std::vector<LabelledField> context;
    };

    static Plan make_plan(const timeline::EventClass& event_class) {
        std::vector<NamedField> payload;
        std::vector<NamedField> context;
        for (const timeline::Field& field : event_class.fields()) {
            if (field.use == timeline::Field::Use::payload) payload.push_back({field.name, &field});
            if (field.use == timeline::Field::Use::context) context.push_back({field.name, &field});
        }
        return {Snippet("\"name\":" + json_string(event_class.name)), json_members(payload),
                json_members(context)};
    }

    PlanCache<Plan> plans_;
};

}  // namespace

std::unique_ptr<Writer> jsonl_writer() {
    return std::make_unique<JsonlWriter>();
}

}  // namespace braid::output
