#include "abi/dump.hpp"

#include "abi/labels.hpp"
#include "abi/rules.hpp"
#include "fuzz/target.hpp"

namespace braid::fuzz {
namespace {

/// A dump, or else a tracepoint's `print fmt`.
void read_description(Bytes input) {
    const std::string_view text(reinterpret_cast<const char*>(input.data()), input.size());
    if (!text.starts_with('{')) {
        for (const abi::Label& label : abi::read_labels(text)) {
            require(!label.field.empty() && !label.text.empty(), "a label has a field and a text");
        }
        return;
    }
    abi::Interface whole = abi::parse_dump(text, "input");
    const abi::Interface again = abi::parse_dump(write_dump(whole), "written");
    require(again.events == whole.events && again.word_size == whole.word_size, "a dump reads back");

    std::array<abi::Interface, 2> versions{{{.word_size = whole.word_size}}};
    for (std::size_t index = 0; index < whole.events.size(); ++index) {
        versions[index % 2].events.push_back(whole.events[index]);
    }
    for (abi::Interface* interface : {&whole, &versions[0], &versions[1]}) {
        interface->sort();
    }
    require(check(whole, whole, true).breaks.empty(), "an interface keeps its own promises");
    check(versions[0], versions[1], false);
    check(versions[1], versions[0], true);
}

Seeds description_seeds() {
    return {
        R"j({"braid_abi":1,"word_size":4,"events":[
{"name":"a","stable":true,"fields":[{"name":"i","type":"u32"},{"name":"p","type":"array(long, 4)"},
{"name":"e","type":"i8","enumerators":[{"label":"x","value":-1},{"label":"y","value":2,"last":5}]}]},
{"name":"a","stable":false,"fields":[{"name":"p","type":"sequence(ptr)"},{"name":"j","type":"u64"},
{"name":"e","type":"i8","enumerators":[{"label":"x","value":1}]}]}]})j",
        R"({"braid_abi":1,"events":[
{"name":"k","stable":true,"fields":[{"name":"s","type":"str","offset":8,"slot":"__data_loc"}]},
{"name":"k","stable":true,"fields":[{"name":"s","type":"str","offset":12,"slot":"__rel_loc"}]},
{"name":"m","stable":true,"fields":[{"name":"f","type":"f32"}]},
{"name":"n","stable":true,"fields":[{"name":"f","type":"f32"}]}]})",
        R"("%s", __print_symbolic(REC->state, { 0x1u, "A" }, { (int)(1 << 3) | ~2 * -4, "B" }, { NAME, "C" }))",
        R"("%s", __print_flags_u64((REC->flags) & 7, "|", { (8 >> 1) + 1 - 2 & 3, "D" }))"};
}

const Target abi_dump("abi-dump", read_description, description_seeds);

}  // namespace
}  // namespace braid::fuzz
