#include "formats/capture/firmware/message_events.hpp"

#include "formats/capture/firmware/dwt.hpp"
#include "formats/capture/firmware/read_ahead.hpp"
#include "timeline/bundle.hpp"

namespace braid::capture {
namespace {

using timeline::Role;
using timeline::Value;
namespace types = timeline::types;

constexpr std::size_t longest_line = 4096;

class MessageStream final : public timeline::Stream {
public:
    MessageStream(MessageSource source, formats::Context& context)
        : source_(std::move(source)),
          warnings_(context.warnings),
          jobs_(context.jobs),
          author_(batch_, context.catalog),
          exceptions_(*source_.exceptions) {
        author_.thread = source_.thread;
    }

    std::span<timeline::Event> next() override {
        batch_.clear();
        if (!reader_) reader_ = std::make_unique<ReadAhead>(source_.open(), jobs_);
        while (batch_.events().empty()) {
            const std::span<const Message> messages = reader_->next();
            message_count_ += messages.size();
            for (const Message& message : messages) {
                take(message);
            }
            if (!messages.empty()) continue;
            end_access();
            end_lines();
            break;
        }
        return batch_.events();
    }

    /// Times are sums from the start.
    void seek(timeline::Time /*time*/) override {
        reader_.reset();
        exceptions_.forget();
        follows_damage_ = false;
        message_count_ = damage_count_ = 0;
        access_.reset();
        std::ranges::for_each(lines_, &std::string::clear);
    }

    bool demand(const timeline::Demand& demand) override {
        sought_ = demand.sought;
        return false;
    }

private:
    /// The packets so far of one match of a comparator.
    struct Access {
        unsigned comparator = 0;
        std::optional<std::uint64_t> pc;
        Value address;
        Value offset;
    };

    void take(const Message& message) {
        using enum Message::Kind;
        const DwtPacket packet = message.kind == hardware ? classify_dwt(message) : DwtPacket::other;
        if (packet != DwtPacket::exception && message.kind == hardware && !is_sought(message.time)) return;
        // No chip sends these, so just after noise they are more of it.
        if (std::exchange(follows_damage_, message.kind == damage) && message.kind == hardware &&
            packet == DwtPacket::other)
            return;
        // The packet before a bad one is likely to have lost bytes too.
        if (message.kind == damage) access_.reset();
        if (access_ && !continues_access(packet, message)) end_access();
        if (message.kind == overflow || message.kind == damage) end_lines();
        author_.time = message.time;
        author_.accuracy = message.accuracy;
        switch (message.kind) {
            case stimulus:
                return take_write(message);
            case hardware:
                return take_hardware(packet, message);
            case global_timestamp:
                return author_.add(source_.classes->timestamp, Value::integer(message.value));
            case overflow:
                exceptions_.forget();
                return author_.add_loss();
            case damage:
                warnings_.damage(source_.file, message.offset,
                                 "bad packet; what was open is left unfinished");
                count_damage();
                [[fallthrough]];
            case pause:
                return exceptions_.abandon(author_);
            case exception_entry:
                return exceptions_.enter(author_, message.channel);
            case exception_return:
                return exceptions_.leave_innermost(author_);
            case execution:
                return exceptions_.note_execution();
        }
    }

    /// Any bytes can pass for ITM, so only a steady stream of bad packets shows that they are something else.
    void count_damage() {
        constexpr std::uint64_t least_damage = 500;
        constexpr std::uint64_t messages_per_damage = 20;
        ++damage_count_;
        if (damage_count_ < least_damage || damage_count_ * messages_per_damage < message_count_ ||
            std::exchange(has_doubted_, true))
            return;
        warnings_.note(source_.file +
                       ": so many packets are bad that this may not be ITM; if the capture is sound, check "
                       "--core, --protocol and --framing");
    }

    bool is_sought(timeline::Time time) const {
        return sought_.empty() || std::ranges::any_of(sought_, [&](const timeline::Interval& interval) {
                   const auto& [begin, end] = interval;
                   return begin <= time && time <= end;
               });
    }

    void take_write(const Message& write) {
        const std::size_t port = write.channel % lines_.size();
        const std::size_t size = source_.text_ports.text_size(write);
        std::string& line = lines_[port];
        if (size == 0 && !line.empty()) end_line(port);
        author_.add(size == 0 ? source_.classes->number : source_.classes->text,
                    Value::integer(write.channel), Value::integer(write.value, &types::address),
                    Value::integer(write.bits));
        for (std::size_t index = 0; index < size; ++index) {
            const auto letter = static_cast<char>(write.value >> 8 * index);
            if (letter != '\n') line += letter;
            if (letter == '\n' || line.size() == longest_line) end_line(port);
        }
    }

    void end_line(std::size_t port) {
        std::string_view text = lines_[port];
        if (text.ends_with('\r')) text.remove_suffix(1);
        author_.add(source_.classes->line, Value::integer(port), Value::text(author_.arena().copy(text)));
        lines_[port].clear();
    }

    /// What follows a gap is no part of the line before it.
    void end_lines() {
        for (std::size_t port = 0; port < lines_.size(); ++port) {
            if (!lines_[port].empty()) end_line(port);
        }
    }

    void take_hardware(DwtPacket packet, const Message& message) {
        const ItmClasses& classes = *source_.classes;
        const Value payload = Value::integer(message.value, &types::address);
        switch (packet) {
            case DwtPacket::counter_wrap:
                return author_.add(classes.wrap,
                                   Value::integer(message.value, classes.wrap->fields()[0].type));
            case DwtPacket::exception:
                return take_exception(message);
            case DwtPacket::sample:
                return add_sample(payload, source_.code_names->of(message.value));
            case DwtPacket::sleep:
                return add_sample({}, CodeNames::sleep());
            case DwtPacket::other:
                return author_.add(classes.other, Value::integer(message.channel), payload,
                                   Value::integer(message.bits));
            default:
                return take_access(packet, message);
        }
    }

    [[gnu::always_inline]] void add_sample(const Value& address, const CodeNames::Code& code) {
        author_.add(source_.classes->sample, address, code.symbol, code.binary, code.binary_id,
                    code.function_address);
    }

    void take_exception(const Message& message) {
        enum Function : std::uint8_t { entered = 1, exited = 2 };
        const auto number = static_cast<std::uint16_t>(message.value % exception_limit);
        const unsigned function = message.value >> 12 & 3;
        if (function == entered) return exceptions_.enter(author_, number);
        if (function == exited) return exceptions_.leave(author_, number);
        exceptions_.resume(author_, number);
        author_.add(source_.classes->resume, Value::integer(number));
    }

    /// A match sends its PC, then its address, then its value, or some of these. Writes go first, and so may
    /// come between them.
    bool continues_access(DwtPacket packet, const Message& message) const {
        if (message.kind == Message::Kind::stimulus)
            return message.time == author_.time || !reader_->dating().has_timestamps();
        const bool is_next = packet == DwtPacket::data_value ||
                             (packet == DwtPacket::data_address && !access_->address && !access_->offset);
        return is_next && comparator_of(message) == access_->comparator;
    }

    void take_access(DwtPacket packet, const Message& message) {
        Access& access = access_ ? *access_ : access_.emplace(Access{comparator_of(message)});
        if (packet == DwtPacket::data_pc) access.pc = message.value;
        if (packet == DwtPacket::data_address)
            (message.bits == 32 ? access.address : access.offset) =
                Value::integer(message.value, &types::address);
        if (packet != DwtPacket::data_value) return;
        add_access(source_.classes->watchpoints[access.comparator], access, Value::integer(message.value),
                   Value::text(message.channel % 2 == 1 ? "write" : "read"), Value::integer(message.bits));
        access_.reset();
    }

    void end_access() {
        if (access_) add_access(source_.classes->match, *access_, Value::integer(access_->comparator));
        access_.reset();
    }

    void add_access(const timeline::EventClass* event_class, const Access& access, const auto&... first) {
        author_.add(event_class, first..., access.pc ? Value::integer(*access.pc, &types::address) : Value(),
                    access.pc ? source_.code_names->of(*access.pc).symbol : Value(), access.address,
                    access.offset);
    }

    MessageSource source_;
    timeline::Warnings& warnings_;
    Jobs& jobs_;
    timeline::Batch batch_;
    Author author_;
    std::unique_ptr<ReadAhead> reader_;
    ExceptionSpans exceptions_;
    /// Outside these, a second reading needs only the spans and the lines.
    std::vector<timeline::Interval> sought_;
    bool follows_damage_ = false;
    std::uint64_t message_count_ = 0;
    std::uint64_t damage_count_ = 0;
    bool has_doubted_ = false;
    std::optional<Access> access_;
    std::array<std::string, TextPorts::port_limit> lines_;
};

}  // namespace

ItmClasses::ItmClasses(timeline::Catalog& catalog) {
    using Member = timeline::StoredMember;
    constexpr auto hidden = timeline::Field::Use::hidden;
    const Member channel{"channel", &types::u64};
    const Member payload{"value", &types::address};
    const Member bits{"bits", &types::u64};
    const Member pc{"pc", &types::address};
    const Member function{"function", &types::text};
    const Member address{"address", &types::address};
    const Member offset{"offset", &types::address};
    const auto add = [&](std::string_view name, Role role, const auto&... members) {
        return add_stored_class(catalog, name, role, {members..., timing_member});
    };

    line = add("itm:line", Role::event, channel, Member{"text", &types::text});
    number = add("itm:message", Role::event, channel, payload, bits);
    timeline::EventClass* part = catalog.add_class(number->name, number->fields(), Role::bookkeeping);
    // Its line is what is counted and drawn.
    part->is_derived = true;
    text = part;
    sample =
        add("dwt:sample", Role::sample, Member{"ip", &types::address}, Member{"symbol", &types::text},
            Member{"dso", &types::text}, Member{timeline::kept_fields::binary_id, &types::address, hidden},
            Member{timeline::kept_fields::function_address, &types::address, hidden});
    for (std::size_t index = 0; index < watchpoints.size(); ++index) {
        watchpoints[index] =
            add("dwt:watchpoint" + std::to_string(index), Role::counter, Member{"value", &types::u64},
                Member{"access", &types::text}, bits, pc, function, address, offset);
    }
    match = add("dwt:match", Role::event, Member{"comparator", &types::u64}, pc, function, address, offset);
    timeline::Type counters = types::byte;
    counters.labels_are_flags = true;
    for (const char* name : {"CPICNT", "EXCCNT", "SLEEPCNT", "LSUCNT", "FOLDCNT", "POSTCNT"}) {
        const std::uint64_t bit = std::uint64_t{1} << counters.labels.size();
        counters.labels.push_back({name, bit, bit});
    }
    wrap = add("dwt:wrap", Role::event, Member{"counters", catalog.add_type(std::move(counters))});
    resume = add("dwt:resume", Role::event, Member{"exception", &types::u64});
    timestamp = add("itm:timestamp", Role::event, Member{"value", &types::u64});
    other = add("itm:hardware", Role::event, Member{"discriminator", &types::u64}, payload, bits);
}

std::unique_ptr<timeline::Stream> message_events(MessageSource source, formats::Context& context) {
    return std::make_unique<MessageStream>(std::move(source), context);
}

}  // namespace braid::capture
