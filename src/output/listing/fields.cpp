#include "base/escape.hpp"
#include "output/listing/lines.hpp"
#include "output/listing/writers.hpp"

namespace braid::listing {
namespace {

using namespace coresight;

std::string_view type_name(InstructionType type) {
    static constexpr std::string_view names[] = {
        "other", "branch",  "call", "indirect_branch", "indirect_call", "return", "exception_return",
        "isb",   "barrier", "wait", "tstart"};
    return names[static_cast<int>(type)];
}

template <class Line>
void add_context(Line& line, const Context& context) {
    constexpr std::string_view securities[] = {"secure", "non_secure", "root", "realm"};
    if (context.exception_level >= 0) line.number("el", context.exception_level);
    line.word("security", securities[static_cast<int>(context.security)]);
    if (context.has_context_id) line.number("context_id", context.context_id);
    if (context.has_vmid) line.number("vmid", context.vmid);
}

template <class Line>
void add_range(Line& line, const Element& range) {
    if constexpr (Line::is_text) {
        line.pen.text(" 0x").hex(range.start).text("-0x").hex(range.end).text(" ").decimal(range.count);
        line.pen.text(" ").text(name_of(range.isa)).text(range.has(Element::taken) ? " E " : " N ");
        line.pen.text(type_name(range.type));
    } else {
        line.hex("start", range.start);
        line.hex("end", range.end);
        line.number("instructions", range.count);
        line.word("isa", name_of(range.isa));
        line.word("last", type_name(range.type));
        line.boolean("taken", range.has(Element::taken));
    }
}

template <class Line>
void add_message(Line& line, const Element& message) {
    if (message.has(Element::has_master)) line.number("master", message.master());
    line.number("channel", message.channel());
    if (message.size != 0) line.hex("payload", message.payload(), message.size / 4);
    const char letter = static_cast<char>(message.payload());
    if (message.size == 8 && letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\') {
        line.phrase("text", {&letter, 1});
    }
    if (message.has(Element::has_timestamp)) line.number("timestamp", message.timestamp());
    line.flag("marked", message.has(Element::marked));
    line.flag("trigger", message.has(Element::is_trigger));
    line.flag("frequency", message.has(Element::is_frequency));
    line.flag("master_error", message.has(Element::master_error));
    line.flag("global_error", message.has(Element::global_error));
}

bool is_pc_sample(const Element& element) {
    return element.kind == ElementKind::hardware_message && element.number() == 2 && element.size == 32;
}

/// DDI 0403, D4.3.
template <class Line>
void add_hardware_message(Line& line, const Element& message) {
    const std::uint32_t id = message.number();
    line.number("discriminator", id);
    line.hex("payload", message.payload(), message.size / 4);
    if (id == 0) line.word("type", "counter_wrap");
    if (id == 2) line.word("type", is_pc_sample(message) ? "pc_sample" : "asleep");
    if (id == 1) {
        constexpr std::string_view steps[] = {"exception", "exception_entry", "exception_exit",
                                              "exception_resume"};
        line.word("type", steps[message.payload() >> 12 & 3]);
        line.number("exception", message.payload() & 0x1ff);
    } else if (id >= 8 && id < 24) {
        constexpr std::string_view accesses[] = {"data_pc", "data_address", "data_read", "data_write"};
        line.word("type", accesses[(id >= 16) * 2 + (id & 1)]);
        line.number("comparator", id >> 1 & 3);
    }
}

template <class Line>
void add_fields(Line& line, const Element& element) {
    switch (element.kind) {
        case ElementKind::range:
            add_range(line, element);
            break;
        case ElementKind::unknown_path:
            line.hex("start", element.start);
            line.hex("next", element.end);
            line.number("instructions", element.count);
            break;
        case ElementKind::context:
            line.word("isa", name_of(element.isa));
            add_context(line, element.context());
            break;
        case ElementKind::exception:
            line.number("number", element.number());
            if (element.has(Element::has_address)) line.hex("return", element.end);
            break;
        case ElementKind::missing_memory:
        case ElementKind::problem:
            line.hex("address", element.start);
            break;
        case ElementKind::local_timestamp:
            line.number("step", element.count);
            line.flag("delayed", element.size != 0);
            [[fallthrough]];
        case ElementKind::timestamp:
            line.number("timestamp", element.timestamp());
            break;
        case ElementKind::event:
            line.hex("events", element.number());
            break;
        case ElementKind::instrumentation:
            line.number("el", element.number());
            line.hex("payload", element.payload());
            break;
        case ElementKind::message:
            add_message(line, element);
            break;
        case ElementKind::hardware_message:
            add_hardware_message(line, element);
            break;
        default:
            break;
    }
    if (element.has(Element::has_cycles)) line.number("cycles", element.cycles);
    line.flag("after_overflow", element.has(Element::after_overflow));
    if (element.reason != Reason::none && element.kind != ElementKind::missing_memory) {
        line.phrase("reason", describe(element.reason));
    }
}

template <class Line>
void add_atoms(Line& line, const Packet& packet) {
    char letters[32];
    for (unsigned index = 0; index < packet.count; ++index) {
        letters[index] = packet.value >> index & 1 ? 'E' : 'N';
    }
    if (packet.count != 0) line.word("atoms", {letters, packet.count});
}

template <class Line>
void add_fields(Line& line, const Packet& packet) {
    line.hex("header", packet.header, 2);
    switch (packet.kind) {
        case PacketKind::atoms:
        case PacketKind::mispredict:
            add_atoms(line, packet);
            break;
        case PacketKind::trace_info:
            line.hex("info", packet.value);
            line.number("cycle_threshold", packet.cycles);
            break;
        case PacketKind::q:
            line.number("instructions", packet.count);
            break;
        case PacketKind::exception:
            line.number("number", packet.value);
            break;
        case PacketKind::instrumentation:
            line.number("el", packet.count);
            line.hex("payload", packet.value);
            break;
        case PacketKind::data:
        case PacketKind::hardware_data:
            if (packet.address != 0) line.number("port", packet.address);
            line.hex("payload", packet.value, packet.count / 4);
            break;
        case PacketKind::flag:
            break;
        default:
            if (packet.kind >= PacketKind::version || packet.kind == PacketKind::event)
                line.hex("value", packet.value);
    }
    if (packet.has(Packet::has_address)) line.hex("address", packet.address);
    line.flag("thumb", packet.isa == Isa::t32);
    if (packet.has(Packet::has_context)) add_context(line, packet.context);
    if (packet.has(Packet::has_exception)) line.number("exception", packet.value);
    if (packet.has(Packet::has_timestamp)) line.number("timestamp", packet.timestamp);
    if (packet.has(Packet::has_cycles)) line.number("cycles", packet.cycles);
    if (packet.resolved != 0) line.number("elements", packet.resolved);
    line.flag("cancels", packet.has(Packet::cancels));
    line.flag("marked", packet.has(Packet::marked));
    if (packet.reason != Reason::none) line.phrase("reason", describe(packet.reason));
}

std::optional<std::uint64_t> code_address(const Element& element) {
    if (element.kind == ElementKind::exception && element.has(Element::has_address)) return element.end;
    const bool has_start = element.kind <= ElementKind::unknown_path || is_pc_sample(element);
    return has_start ? std::optional(element.start) : std::nullopt;
}

std::optional<std::uint64_t> code_address(const Packet& packet) {
    return packet.has(Packet::has_address) ? std::optional(packet.address) : std::nullopt;
}

}  // namespace

FieldWriter::FieldWriter(Format format, const Buffer& buffer, const Images& images)
    : is_json_(format == Format::jsonl), images_(images), recent_(images.has_symbols() ? recent_count : 0) {
    name_buffer(buffer);
}

void FieldWriter::name_buffer(const Buffer& buffer) {
    buffer_field_ = buffer.name.empty() ? "" : "\"buffer\":" + json_string(buffer.name) + ",";
}

FieldWriter::Function FieldWriter::function_at(std::uint64_t address) {
    Recent& recent = recent_[address / 2 % recent_count];
    if (recent.address == address) return recent.function;
    recent = {address};
    const auto [symbol, offset] = images_.find_function(address);
    if (symbol == nullptr) return {};
    const auto [entry, is_new] = names_.try_emplace(symbol);
    if (is_new) entry->second = escaped(symbols::demangle(symbol->linker_name));
    return recent.function = {entry->second, offset};
}

template <class Line, class Item>
char* FieldWriter::write_lines(std::span<const Item> items, TextBuffer& text, char* out) {
    for (const Item& item : items) {
        const auto address = images_.has_symbols() ? code_address(item) : std::nullopt;
        out = write_line<Line>(item, address ? function_at(*address) : Function{}, text, out);
    }
    return out;
}

template <class Line, class Item>
[[gnu::always_inline]] inline char* FieldWriter::write_line(const Item& item, Function function,
                                                            TextBuffer& text, char* out) {
    const Pen pen(text.room(out, line_room + function.name.size() + buffer_field_.size()));
    Line line(pen, name_of(item.kind), item.source, item.offset, buffer_field_);
    add_fields(line, item);
    if (!function.name.empty()) line.function(function.name, function.offset);
    return line.end().place();
}

std::string FieldWriter::escaped(const std::string& name) const {
    const std::string quoted = json_string(name);
    return is_json_ ? quoted.substr(1, quoted.size() - 2) : terminal_text(name);
}

FieldWriter::Function FieldWriter::look_up(std::uint64_t address, execution::Space& space) {
    const auto lock = space.code_map().lock();
    const execution::Region region = space.region_at(address);
    const execution::Function& function = region.module->function_at(address - region.bias);
    const auto [entry, is_new] = names_.try_emplace(&function);
    if (is_new && !function.is_vague) entry->second = escaped(function.name);
    return {entry->second, address - region.bias - function.start};
}

inline FieldWriter::Function FieldWriter::function_at(std::uint64_t address, execution::Space& space) {
    Recent& recent = recent_[address / 2 % recent_count];
    if (recent.address != address || recent.space != &space)
        recent = {address, &space, look_up(address, space)};
    return recent.function;
}

template <class Line>
char* FieldWriter::write_lines(std::span<const Element> elements, execution::Space& space, TextBuffer& text,
                               char* out) {
    for (const Element& element : elements) {
        const auto address = code_address(element);
        out = write_line<Line>(element, address ? function_at(*address, space) : Function{}, text, out);
    }
    return out;
}

char* FieldWriter::write(std::span<const Element> elements, execution::Space& space, TextBuffer& text,
                         char* out) {
    recent_.resize(recent_count);
    return is_json_ ? write_lines<JsonLine>(elements, space, text, out)
                    : write_lines<TextLine>(elements, space, text, out);
}

char* FieldWriter::write(std::span<const Element> elements, TextBuffer& text, char* out) {
    return is_json_ ? write_lines<JsonLine>(elements, text, out) : write_lines<TextLine>(elements, text, out);
}

char* FieldWriter::write(std::span<const Packet> packets, TextBuffer& text, char* out) {
    return is_json_ ? write_lines<JsonLine>(packets, text, out) : write_lines<TextLine>(packets, text, out);
}

}  // namespace braid::listing
