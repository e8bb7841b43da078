#include <algorithm>
#include <cctype>

#include "coresight/samples.hpp"
#include "fuzz/target.hpp"
#include "output/listing/summary.hpp"
#include "output/listing/writers.hpp"

namespace braid::fuzz {
namespace {

constexpr std::string_view file_end = "\f\f";

/// Keeps the fuzzer's paths inside the scratch folder.
std::string confined(std::string_view text) {
    std::string result(text);
    for (std::size_t place = 0; place < result.size(); ++place) {
        const bool follows_name = place != 0 && std::isalnum(static_cast<unsigned char>(result[place - 1]));
        if (!follows_name && std::string_view("/\\.").find(result[place]) != std::string_view::npos)
            result[place] = '_';
    }
    return result;
}

void write_every_format(capture::Buffer& buffer, const capture::Images& images) {
    TextBuffer text;
    listing::Totals totals(buffer.layout);
    listing::FieldWriter plain(listing::Format::text, buffer, images);
    listing::FieldWriter json(listing::Format::jsonl, buffer, images);
    coresight::Decoder elements(buffer.layout, [&](std::span<const coresight::Element> batch) {
        totals.count(batch);
        char* out = plain.write(batch, text, text.begin());
        out = json.write(batch, text, out);
        listing::write_opencsd(batch, buffer, text, out);
    });
    coresight::PacketDecoder packets(buffer.layout, [&](std::span<const coresight::Packet> batch) {
        json.write(batch, text, text.begin());
    });
    buffer.input.read([&](Bytes bytes) {
        elements.push(bytes);
        packets.push(bytes);
    });
    elements.finish();
    listing::summarise(buffer, elements.statistics(), totals);
}

/// The input is a snapshot's files, one after another.
void run_snapshot(Bytes input) {
    std::string_view rest = as_text(input);
    for (const char* name : {"snapshot.ini", "trace.ini", "cpu.ini", "etm.ini"}) {
        const std::size_t size = std::min(rest.find(file_end), rest.size());
        scratch_file(std::string("snapshot/") + name, as_bytes(confined(rest.substr(0, size))));
        rest.remove_prefix(std::min(size + file_end.size(), rest.size()));
    }
    scratch_file("snapshot/etb.bin", as_bytes(rest));
    static const std::string code =
        scratch_file("snapshot/dumps/code.bin", coresight::samples::a64_program());
    capture::Capture capture({.capture = scratch_folder() + "/snapshot", .warn = [](const std::string&) {}});
    for (capture::Buffer& buffer : capture.buffers()) {
        write_every_format(buffer, capture.images());
    }
}

Seeds snapshot_seeds() {
    using namespace coresight;
    Seeds seeds;
    std::mt19937 random(1);
    for (const Protocol protocol :
         {Protocol::etm3, Protocol::ptm, Protocol::etm4, Protocol::ete, Protocol::stm, Protocol::itm}) {
        seeds.push_back(
            "\xef\xbb\xbf[device_list]\r\nd0=cpu.ini ; "
            "core\r\nd1=\"ETM.ini\"\r\n[trace]\r\nmetadata=trace.ini\f\f"
            "[trace_buffers]\nbuffers=one\n[one]\nname=ETB\nfile=etb.bin\nformat=source_data\n"
            "[source_buffers]\netm(stream:0)=ETB\n[core_trace_sources]\n@0=etm\f\f"
            "[device]\nname=cpu\nlocation=0\ntype=Cortex-A53\n"
            "[dump]\nfile=dumps\\code.bin\naddress=0x1000\noffset=0\nlength=40\nspace=N\f\f"
            "[device]\nname=etm\nclass=trace_source\ntype=" +
            std::string(name_of(protocol)) +
            "\n[regs]\nTRCCONFIGR(0x4)=0x1\nTRCIDR8=0\nETMCR=0x0000\nTRCTRACEIDR=0x12\f\f" +
            std::string(as_text(samples::random_trace(samples::config(protocol), 100, random))));
    }
    return seeds;
}

const Target snapshot_target("snapshot", run_snapshot, snapshot_seeds);

}  // namespace
}  // namespace braid::fuzz
