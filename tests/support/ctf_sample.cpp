#include "support/ctf_sample.hpp"

#include <algorithm>

namespace braid::test {

std::string integer_bytes(std::uint64_t value, std::size_t size, std::endian order) {
    std::string bytes;
    for (; bytes.size() < size; value >>= 8) {
        bytes += static_cast<char>(value);
    }
    if (order == std::endian::big) std::ranges::reverse(bytes);
    return bytes;
}

std::string from_hex(std::string_view digits) {
    std::string packed(digits);
    std::erase(packed, ' ');
    std::string bytes;
    for (std::size_t index = 0; index < packed.size(); index += 2) {
        bytes += static_cast<char>(std::stoi(packed.substr(index, 2), nullptr, 16));
    }
    return bytes;
}

CtfSample::CtfSample(const std::string& environment, std::endian order) : order_(order) {
    metadata = std::string(R"(/* CTF 1.8 */
typealias integer { size = 8; } := u8;
typealias integer { size = 16; } := u16;
typealias integer { size = 32; } := u32;
typealias integer { size = 64; } := u64;
typealias integer { size = 32; signed = true; } := i32;
typealias floating_point { exp_dig = 8; mant_dig = 24; align = 8; } := f32;
typealias floating_point { exp_dig = 11; mant_dig = 53; align = 8; } := f64;
trace { major = 1; minor = 8; byte_order = )") +
               (order == std::endian::big ? "be" : "le") + R"(; packet.header := struct { u32 magic; }; };
env { )" + environment +
               R"( };
clock { name = counter; freq = 1000000000; absolute = true; };
typealias integer { size = 64; map = clock.counter.value; } := moment;
stream {
    packet.context := struct {
        moment timestamp_begin; u64 packet_size; u64 events_discarded; u32 pid; u32 tid; u32 content_size;
    };
    event.header := struct { u16 id; moment timestamp; };
};
)";
}

void CtfSample::declare(const std::string& name, const std::string& fields, const std::string& uri) {
    metadata += "event { name = \"" + name + "\"; id = " + std::to_string(classes_++) + "; " +
                (uri.empty() ? "" : "model.emf.uri = \"" + uri + "\"; ") + "fields := struct { " + fields +
                " }; };\n";
}

std::string CtfSample::event(unsigned id, std::uint64_t time, const std::string& payload) const {
    return number(id, 2) + number(time, 8) + payload;
}

std::string CtfSample::packet(std::uint64_t begin, const std::string& events, std::uint32_t tid,
                              std::uint64_t discarded) const {
    const std::uint64_t bits = (packet_header_size + events.size()) * 8;
    return number(0xC1FC1FC1, 4) + number(begin, 8) + number(bits, 8) + number(discarded, 8) +
           number(100, 4) + number(tid, 4) + number(bits, 4) + events;
}

std::string CtfSample::write(const std::string& folder, const std::vector<std::string>& streams) const {
    write_file(folder + "/metadata", metadata);
    for (std::size_t index = 0; index < streams.size(); ++index) {
        write_file(folder + "/stream-" + std::to_string(index), streams[index]);
    }
    return folder;
}

}  // namespace braid::test
