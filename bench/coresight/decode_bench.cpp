#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "base/error.hpp"
#include "base/mapped_file.hpp"
#include "coresight/opencsd_peer.hpp"
#include "formats/snapshot/snapshot.hpp"
#include "support/comparison.hpp"
#include "support/files.hpp"
#include "support/timing.hpp"

namespace braid::bench {
namespace {

constexpr const char* compiler_trace = "bugfix-exact-match";

std::string snapshot_folder(const std::string& name) {
    const std::string folder = test::corpus_path("coresight/" + name);
    if (folder.empty()) throw Error("BRAID_CORPUS is not set");
    return folder;
}

void touch(Bytes bytes) {
    for (std::size_t place = 0; place < bytes.size(); place += 4096) {
        [[maybe_unused]] const volatile std::uint8_t byte = bytes[place];
    }
}

/// A snapshot's first buffer and its dumps.
struct LoadedSnapshot {
    explicit LoadedSnapshot(const std::string& name) {
        const snapshot::Snapshot described = snapshot::read_snapshot(snapshot_folder(name));
        const snapshot::Buffer& buffer = described.buffers[0];
        capture = MappedFile(buffer.paths[0]);
        for (const snapshot::Dump& dump : described.dumps) {
            if (std::ranges::count(windows, dump.address, &coresight::Memory::Window::address) != 0) continue;
            windows.push_back({dump.address, dumps.emplace_back(dump.path).bytes()});
            memory.add(dump.address, windows.back().bytes);
        }
        layout.framing = *buffer.framing;
        for (const snapshot::Source& source : buffer.sources) {
            layout.sources.push_back({source.config, source.id, &memory});
        }
        // Otherwise whichever decoder runs first would take the page faults for both.
        touch(capture.bytes());
        for (const coresight::Memory::Window& window : windows) {
            touch(window.bytes);
        }
    }

    MappedFile capture;
    std::vector<MappedFile> dumps;
    std::vector<coresight::Memory::Window> windows;
    coresight::Memory memory;
    coresight::Layout layout;
};

/// As for the peer, times the decode loop of a new decoder, whose block cache is empty.
DecodeResult decode_with_braid(const LoadedSnapshot& loaded) {
    DecodeResult result;
    coresight::Decoder decoder(loaded.layout, [&](std::span<const coresight::Element> batch) {
        DecodeResult sums = result;
        for (const coresight::Element& element : batch) {
            const std::uint64_t is_range = element.kind == coresight::ElementKind::range;
            sums.ranges += is_range;
            sums.instructions += element.count * is_range;
        }
        result = sums;
    });
    result.seconds = seconds_taken([&] {
        decoder.push(loaded.capture.bytes());
        decoder.finish();
    });
    return result;
}

Measurement measure_library(const LoadedSnapshot& loaded) {
    const DecodeResult peer = decode_with_opencsd(loaded.layout, loaded.windows, loaded.capture.bytes());
    const DecodeResult ours = decode_with_braid(loaded);
    if (ours.ranges != peer.ranges || ours.instructions != peer.instructions) {
        throw Error("the two decoders disagree on the totals");
    }
    return {ours.seconds * 1e3, peer.seconds * 1e3, fmt::format("{} ranges", ours.ranges)};
}

/// A short capture takes well under a millisecond, so its median needs more repetitions to settle.
Comparison library_row(const std::string& name, double target, int repetitions) {
    return {"coresight/" + name, "ms", "libopencsd", Goal::times_faster, target, repetitions, [name] {
                return measure_library(LoadedSnapshot(name));
            }};
}

/// With an element for every idle packet of ETMv3, as the peer gives.
Measurement measure_idle_cycles() {
    LoadedSnapshot loaded("TC2");
    for (coresight::Source& source : loaded.layout.sources) {
        source.config.lists_idle_cycles = true;
    }
    return measure_library(loaded);
}

test::Command decode_command(const std::string& capture, const char* format, const char* jobs) {
    return {test::build_path("bin/braid"), "decode", capture, "--format", format, "--jobs", jobs};
}

Measurement measure_whole_process() {
    const LoadedSnapshot loaded(compiler_trace);
    const double peer = decode_with_opencsd(loaded.layout, loaded.windows, loaded.capture.bytes()).seconds;
    // Run directly: the shell that discards other rows' output takes a millisecond to start.
    const test::Command command = decode_command(snapshot_folder(compiler_trace), "summary", "1");
    // The mean over about as long as the peer takes, so that the machine's swings touch both alike.
    constexpr int runs = 20;
    const double ours = seconds_taken([&] {
        for (int run = 0; run < runs; ++run) {
            if (const test::Outcome outcome = test::run(command); outcome.status != 0)
                throw Error(outcome.errors);
        }
    });
    return {ours / runs * 1e3, peer * 1e3, "one thread"};
}

Measurement measure_listing() {
    const std::string folder = snapshot_folder(compiler_trace);
    const test::TemporaryFolder scratch;
    const double peer = process_seconds({"env", "-C", scratch.path(), "trc_pkt_lister", "-ss_dir", folder,
                                         "-decode_only", "-logfilename", "/dev/null"});
    return {process_seconds(decode_command(folder, "opencsd", "1")) * 1e3, peer * 1e3, "one thread"};
}

/// The compiler's trace 256 times over, with its code. Where two copies meet, a little trace is damaged.
class LongCapture {
public:
    LongCapture() : loaded_(compiler_trace) {
        std::ofstream file(folder_ / "long.bin", std::ios::binary);
        for (std::size_t size = 0; size < 256 << 20; size += loaded_.capture.text().size()) {
            file << loaded_.capture.text();
        }
    }

    test::Command command(const char* format, const char* jobs) const {
        test::Command words = decode_command(folder_ / "long.bin", format, jobs);
        words.insert(words.end(), {"--core", "cortex-a53", "--reg", "TRCCONFIGR=1"});
        for (std::size_t index = 0; index < loaded_.dumps.size(); ++index) {
            words.push_back(
                fmt::format("--image={}@{:#x}", loaded_.dumps[index].path(), loaded_.windows[index].address));
        }
        return words;
    }

private:
    LoadedSnapshot loaded_;
    test::TemporaryFolder folder_;
};

Measurement measure_two_threads() {
    const LongCapture capture;
    const double one = process_seconds(capture.command("summary", "1"));
    return {process_seconds(capture.command("summary", "2")), one, "256 MiB, one source"};
}

Measurement measure_two_thread_memory() {
    return {peak_private_mebibytes(LongCapture().command("summary", "2")), 0, "256 MiB, one source"};
}

Comparison unpacking_row(const std::string& name, const char* note) {
    return {"coresight/frames-" + name, "GB/s", "", Goal::at_least, 2, 5, [name, note] {
                const LoadedSnapshot loaded(name);
                std::string capture;
                while (capture.size() < 64 << 20) {
                    capture += loaded.capture.text();
                }
                std::uint64_t delivered = 0;
                coresight::FrameUnpacker unpacker(coresight::Framing::aligned,
                                                  [&](std::span<const coresight::Run> runs) {
                                                      for (const coresight::Run& run : runs) {
                                                          delivered += run.size;
                                                      }
                                                  });
                const double seconds = seconds_taken([&] { unpacker.push(as_bytes(capture)); });
                if (delivered < capture.size() / 2) throw Error("too little was unpacked");
                return Measurement{static_cast<double>(capture.size()) / seconds / 1e9, 0, note};
            }};
}

const Row decode_rows[] = {
    Row(library_row(compiler_trace, 30, 9)),
    Row(library_row("tc2-ptm-rstk-t32", 10, 101)),
    Row(library_row("TC2", 10, 101)),
    Row({"coresight/TC2-idle-cycles-listed", "ms", "libopencsd", Goal::report, 0, 101, measure_idle_cycles}),
    Row({"coresight/whole-process", "ms", "libopencsd's loop", Goal::times_faster, 20, 9,
         measure_whole_process}),
    Row({"coresight/format-opencsd", "ms", "trc_pkt_lister", Goal::times_faster, 20, 3, measure_listing}),
    Row({"coresight/two-threads", "s", "one thread", Goal::times_faster, 1.7, 3, measure_two_threads}),
    Row({"coresight/two-threads-memory", "MiB", "", Goal::at_most, 256, 1, measure_two_thread_memory}),
    Row(unpacking_row(compiler_trace, "one source")),
    Row(unpacking_row("TC2", "four sources")),
};

}  // namespace
}  // namespace braid::bench
