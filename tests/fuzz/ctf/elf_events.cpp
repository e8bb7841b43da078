#include "formats/elf/declared_events.hpp"
#include "fuzz/target.hpp"
#include "support/described_binary.hpp"

namespace braid::fuzz {
namespace {

/// The first byte picks the section that the rest fills.
void read_descriptions(Bytes input) {
    constexpr std::string_view sections[] = {"braid_events", ".braid.places", "braid_lttng"};
    if (input.empty()) return;
    const std::string binary = test::binary_with_section(sections[input[0] % 3], as_text(input.subspan(1)));
    const symbols::ElfFile file(scratch_file("binary", as_bytes(binary)));
    for (const elf::DeclaredEvent& event : elf::read_declared_events(file)) {
        for (const elf::DeclaredField& field : event.fields) {
            require(!field.name.empty() && !field.spelling().empty(), "a field has a name and a type");
        }
    }
}

const Target elf_events_target("elf-events", read_descriptions, [] {
    Seeds seeds;
    for (const test::Abi machine : {test::all_abis[0], test::all_abis[3]}) {
        const auto description = [&](const std::vector<std::int64_t>& numbers, const char* fields,
                                     const char* name) {
            return test::description_frame(test::description_magic, numbers, {fields, name}, machine);
        };
        const auto record = [&](const std::vector<std::int64_t>& numbers,
                                const std::vector<std::string>& texts) {
            return test::description_frame(test::lttng_record_magic, numbers, texts, machine);
        };
        seeds.push_back('\0' +
                        description({0, 4, 1, 2, 2, 3, 9},
                                    "E7;a array u16x;b enum u8 X::red, blue;c str;d sequence f32;e number;"
                                    "f ranges i32n a%2Cb,;g ptr;h bytes;i bool",
                                    "shop:order"));
        seeds.push_back('\1' + description({}, "m;", R"("retry %*d " "of\t%s %zu %Lf %p")") +
                        description({}, "c;value number", "__func__"));
        seeds.push_back(
            '\2' + record({'e'}, {"app:tick", "app:class"}) + record({'e'}, {"app:other", "missing"}) +
            record({'c', -4, 0, 8, 0, 1, 16, 2, 0, 4, 0, 1, 0},
                   {"app:class", "a", "ix", "b", "f", "c", "at", "d", "qn", "e", "ecolour", "f", "s"}) +
            record({'n', 0, 1, 5, 1, 0, 0}, {"colour", "r;d", "green"}));
    }
    return seeds;
});

}  // namespace
}  // namespace braid::fuzz
