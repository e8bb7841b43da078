// Prints the code that a Cortex-A57 ran: example-decode BUFFER DUMP ADDRESS

#include <braid/coresight.hpp>

#include <fstream>
#include <iostream>
#include <iterator>

using namespace braid::coresight;

int main(int count, char** arguments) try {
    std::ifstream file(count == 4 ? arguments[1] : "", std::ios::binary);
    if (!file) throw braid::Error("usage: example-decode BUFFER DUMP ADDRESS");
    const std::vector<std::uint8_t> capture(std::istreambuf_iterator<char>(file), {});

    Memory memory;
    memory.add_file(std::stoull(arguments[3], nullptr, 0), arguments[2]);
    const Source every_core = {.config = *Config::for_core("cortex-a57"), .memory = &memory};

    Decoder decoder({Framing::aligned, {every_core}}, [](std::span<const Element> batch) {
        for (const Element& element : batch) {
            if (element.kind == ElementKind::range) {
                std::cout << std::hex << +element.source << ": " << element.start << '-' << element.end
                          << (is_call(element.type) ? " call\n" : "\n");
            } else if (element.kind == ElementKind::missing_memory) {
                std::cout << std::hex << +element.source << ": no code at " << element.start << '\n';
            }
        }
    });
    decoder.push(capture);
    decoder.finish();
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
