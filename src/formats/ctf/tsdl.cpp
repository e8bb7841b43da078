#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "formats/ctf/tsdl_types.hpp"

namespace braid::ctf {
namespace {

/// The statements of a `trace`, `env`, `clock`, `stream` or `event` block.
struct Block {
    std::vector<std::pair<std::string, TsdlValue>> values;
    std::map<std::string, Declaration> types;
};

std::string uuid_bytes(std::string text) {
    std::erase(text, '-');
    std::string bytes;
    for (std::size_t index = 0; index + 1 < text.size(); index += 2) {
        std::uint8_t byte = 0;
        std::from_chars(&text[index], &text[index + 2], byte, 16);
        bytes += static_cast<char>(byte);
    }
    return bytes.size() == 16 ? bytes : "";
}

/// CTF 1.8 knows the integers that steer decoding by their names (sections 5 and 6.1).
void assign_register(Declaration& type, std::string_view name, std::uint32_t target) {
    if (type.is_integer() && type.name == name) type.targets.push_back(target);
    if (type.shape == Declaration::Shape::array) return;
    for (Declaration& child : type.children) {
        assign_register(child, name, target);
    }
}

/// Marks the event header's timestamps, and learns which clock they are on.
void assign_clock(Declaration& type, std::string& clock_name) {
    if (type.is_integer() && (type.name == "timestamp" || !type.clock_name.empty())) {
        type.targets.push_back(registers::clock);
        if (!type.clock_name.empty()) clock_name = type.clock_name;
    }
    for (Declaration& child : type.children) {
        assign_clock(child, clock_name);
    }
}

void add_trace(Block& block, Metadata& metadata) {
    std::optional<std::endian> order;
    for (const auto& [key, value] : block.values) {
        if (key == "byte_order") order = value.as_byte_order();
        if (key == "uuid") metadata.uuid = uuid_bytes(value.text);
    }
    if (!order) throw Error("the 'trace' block gives no byte_order");
    metadata.order = *order;
    Declaration& header = metadata.packet_header = std::move(block.types["packet.header"]);
    assign_register(header, "magic", registers::magic);
    assign_register(header, "stream_id", registers::stream_class);
    assign_register(header, "stream_instance_id", registers::stream_instance);
    for (Declaration& member : header.children) {
        member.is_trace_uuid = member.name == "uuid";
    }
}

void add_clock(const Block& block, Metadata& metadata) {
    ClockDeclaration clock;
    for (const auto& [key, value] : block.values) {
        if (key == "name") clock.name = value.text;
        if (key == "uuid") clock.uuid = value.text;
        if (key == "freq") clock.frequency = value.as_unsigned();
        if (key == "offset_s") clock.offset_seconds = static_cast<std::int64_t>(value.as_number());
        if (key == "offset") clock.offset_cycles = value.as_number();
        if (key == "absolute") clock.from_epoch = value.as_boolean();
    }
    // The offset is from the epoch by definition, though a writer that does not know it leaves it out.
    clock.from_epoch |= clock.offset_seconds != 0 || clock.offset_cycles != 0;
    metadata.clocks.push_back(clock);
}

void add_stream(Block& block, Metadata& metadata) {
    StreamDeclaration stream{.packet_context = std::move(block.types["packet.context"]),
                             .event_header = std::move(block.types["event.header"]),
                             .common_context = std::move(block.types["event.context"])};
    for (const auto& [key, value] : block.values) {
        if (key == "id") stream.id = value.as_unsigned();
    }
    Declaration& context = stream.packet_context;
    assign_register(context, "timestamp_begin", registers::clock);
    assign_register(context, "timestamp_end", registers::end_time);
    assign_register(context, "packet_size", registers::packet_size);
    assign_register(context, "content_size", registers::content_size);
    assign_register(context, "events_discarded", registers::discarded);
    assign_register(context, "packet_seq_num", registers::sequence_number);
    for (const Declaration& member : context.children) {
        if (member.name == "timestamp_begin") stream.clock_name = member.clock_name;
    }
    assign_register(stream.event_header, "id", registers::event_class);
    assign_clock(stream.event_header, stream.clock_name);
    metadata.streams.push_back(std::move(stream));
}

void add_event(Block& block, std::size_t offset, Metadata& metadata) {
    EventDeclaration event{.specific_context = std::move(block.types["context"]),
                           .payload = std::move(block.types["fields"]),
                           .offset = offset};
    for (const auto& [key, value] : block.values) {
        if (key == "name") event.name = value.text;
        if (key == "id") event.id = value.as_unsigned();
        if (key == "stream_id") event.stream_id = value.as_unsigned();
        if (key == "loglevel" && value.number) event.log_level = static_cast<std::int64_t>(*value.number);
        if (key == "model.emf.uri") event.uri = value.text;
    }
    metadata.events.push_back(std::move(event));
}

Block take_block(TsdlLexer& lexer, TsdlTypes& types, Budget& budget) {
    Block block;
    lexer.expect("{");
    types.enter_scope();
    for (; !lexer.accept("}"); lexer.expect(";")) {
        if (types.accept_alias()) continue;
        if (lexer.at("struct") || lexer.at("variant") || lexer.at("enum")) {
            types.take_type();
            continue;
        }
        std::string key = lexer.take_path();
        if (lexer.accept(":=")) {
            budget.add_parts(1);
            const Declaration& type = block.types[key] = types.take_type();
            if (type.shape != Declaration::Shape::structure) throw Error("'" + key + "' must be a structure");
        } else {
            lexer.expect("=");
            budget.add_steps(sizeof block.values.front());
            block.values.emplace_back(std::move(key), TsdlValue::take(lexer));
        }
    }
    types.leave_scope();
    return block;
}

void take_document(TsdlLexer& lexer, Metadata& metadata) {
    constexpr std::string_view keywords[] = {"trace", "env", "clock", "stream", "event", "callsite"};
    TsdlTypes types(lexer, metadata);
    bool has_trace = false;
    for (lexer.advance(); lexer.token() != TsdlLexer::Token::end; lexer.expect(";")) {
        if (types.accept_alias()) continue;
        if (std::ranges::count(keywords, lexer.spelling()) == 0) {
            types.take_type();
            continue;
        }
        const std::size_t offset = lexer.offset();
        const std::string_view keyword = lexer.take_word();
        metadata.budget.add_parts(2);
        Block block = take_block(lexer, types, metadata.budget);
        has_trace |= keyword == "trace";
        if (keyword == "trace") add_trace(block, metadata);
        if (keyword == "clock") add_clock(block, metadata);
        if (keyword == "stream") add_stream(block, metadata);
        if (keyword == "event") add_event(block, offset, metadata);
        if (keyword != "env") continue;
        for (const auto& [key, value] : block.values) {
            metadata.environment.emplace_back(key, value.text);
        }
    }
    if (!has_trace) {
        metadata.events.clear();
        throw Error("there is no 'trace' block");
    }
}

}  // namespace

void parse_tsdl(std::string_view text, Metadata& metadata) {
    TsdlLexer lexer(text);
    try {
        take_document(lexer, metadata);
    } catch (const Error& error) {
        throw SyntaxError{lexer.offset(), error.what()};
    }
}

}  // namespace braid::ctf
