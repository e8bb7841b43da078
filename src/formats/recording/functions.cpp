#include "formats/recording/functions.hpp"

#include <unordered_map>

#include "symbols/address_spaces.hpp"
#include "timeline/batch.hpp"

namespace braid::recording {
namespace {

using NamedClasses = std::unordered_map<const timeline::EventClass*, const timeline::EventClass*>;

class NamedFunctions final : public timeline::Stream {
public:
    NamedFunctions(std::unique_ptr<timeline::Stream> stream, NamedClasses classes,
                   symbols::SearchOptions options)
        : stream_(std::move(stream)),
          classes_(std::move(classes)),
          binaries_(std::move(options)),
          spaces_(binaries_.warner()) {}

    std::span<timeline::Event> next() override {
        names_.clear();
        const std::span<timeline::Event> events = stream_->next();
        for (timeline::Event& event : events) {
            if (event.event_class->role == timeline::Role::bookkeeping) follow_process(event);
            const auto named = classes_.find(event.event_class);
            if (named == classes_.end()) continue;
            const std::string_view symbol = spaces_.locate(event.pid, event.fields()[0].as_unsigned()).symbol;
            timeline::Value* name = names_.values(1);
            *name = symbol.empty() ? timeline::Value() : timeline::Value::text(symbol);
            event.event_class = named->second;
            event.stored = name;
        }
        return events;
    }

    /// The kernel's data gives every mapping again after a seek.
    void seek(timeline::Time time) override {
        spaces_ = symbols::AddressSpaces(binaries_.warner());
        stream_->seek(time);
    }

private:
    void follow_process(const timeline::Event& event) {
        const std::string& name = event.event_class->name;
        const auto number = [&](std::string_view field) {
            return event.fields().member(field).as_unsigned();
        };
        const auto text = [&](std::string_view field) { return event.fields().member(field).as_text(); };
        if (event.pid == timeline::no_id) return;
        if (name == "braid:mmap") {
            spaces_.map(event.pid, {number("address"), number("address") + number("size"), number("offset"),
                                    &binaries_.get(text("path"), std::string(text("build_id")))});
        } else if (name == "braid:fork" && event.pid == event.tid) {
            spaces_.fork(static_cast<std::int32_t>(number("parent_pid")), event.pid);
        } else if (name == "braid:exec") {
            spaces_.clear(event.pid);
        }
    }

    std::unique_ptr<timeline::Stream> stream_;
    NamedClasses classes_;
    symbols::Binaries binaries_;
    symbols::AddressSpaces spaces_;
    timeline::Arena names_;
};

}  // namespace

std::unique_ptr<timeline::Stream> name_functions(std::unique_ptr<timeline::Stream> stream,
                                                 std::size_t first_class, const std::string& hostname,
                                                 formats::Context& context) {
    using timeline::Field;
    NamedClasses classes;
    for (std::size_t index = first_class, end = context.catalog.classes().size(); index < end; ++index) {
        const timeline::EventClass& bare = context.catalog.classes()[index];
        if (bare.fields().size() != 1 || bare.fields()[0].place != Field::Place::record ||
            !bare.fields()[0].type->is_integer() ||
            (bare.role != timeline::Role::function_begin && bare.role != timeline::Role::function_end)) {
            continue;
        }
        classes[&bare] = context.catalog.add_class(
            bare.name, {Field::stored("function", &timeline::types::text, 0), bare.fields()[0]}, bare.role);
    }
    if (classes.empty()) return stream;
    return std::make_unique<NamedFunctions>(
        std::move(stream), std::move(classes),
        symbols::SearchOptions{
            .sysroot = context.options.sysroot,
            .hostname = hostname,
            .warn = [&context](const std::string& message) { context.warnings.note(message); }});
}

}  // namespace braid::recording
