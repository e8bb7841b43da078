// usage: fuzz-AREA                                    lists the targets
//        fuzz-AREA TARGET FOLDER [FLAG...] [FILE...]  adds its seeds to FOLDER, then fuzzes there or runs the
//        files

#include <cstdio>
#include <cstdlib>

#include "fuzz/target.hpp"
#include "support/files.hpp"

namespace {
const braid::fuzz::Target* chosen = nullptr;
}

extern "C" int LLVMFuzzerInitialize(int* count, char*** place) {
    char** arguments = *place;
    for (const auto* target : braid::fuzz::Target::all()) {
        if (*count == 1) std::puts(target->name);
        if (*count > 2 && std::string_view(arguments[1]) == target->name) chosen = target;
    }
    if (!chosen) std::exit(*count == 1 ? 0 : 2);

    const std::string folder = arguments[2];
    unsigned index = 0;
    for (const std::string& seed : chosen->seeds()) {
        braid::test::write_file(folder + "/seed-" + std::to_string(index++), seed);
    }
    // libFuzzer runs files once each, but only if it is given no folder.
    const int dropped = *count > 3 && arguments[*count - 1][0] != '-' ? 2 : 1;
    arguments[dropped] = arguments[0];
    *place += dropped;
    *count -= dropped;
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    chosen->accepts({bytes, size});
    return 0;
}
