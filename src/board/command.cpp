#include "board/command.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <sstream>

#include "base/error.hpp"
#include "base/folder.hpp"
#include "base/mapped_file.hpp"
#include "base/output.hpp"
#include "base/quantity.hpp"
#include "base/read_whole.hpp"
#include "base/terminal.hpp"
#include "base/text.hpp"
#include "board/snapshot_folder.hpp"

namespace braid::board {
namespace {

/// Blocks signals for a scope, because ending halfway would leave components unlocked and half programmed.
/// Every wait has a timeout, so this cannot hang.
class HeldSignals {
public:
    HeldSignals() {
        sigset_t held;
        sigemptyset(&held);
        for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
            sigaddset(&held, number);
        }
        sigprocmask(SIG_BLOCK, &held, &before_);
    }
    HeldSignals(const HeldSignals&) = delete;
    HeldSignals& operator=(const HeldSignals&) = delete;
    ~HeldSignals() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

record::EtmRequest parse_for_board(const std::vector<std::string>& options) {
    record::EtmRequest request = record::parse_etm_request(options);
    for (const record::Filter& filter : request.filters) {
        if (filter.kind != record::Filter::Kind::binary && filter.function.empty() && filter.file.empty())
            continue;
        throw UsageError(
            "'" + filter.text +
            "' needs the kernel's driver; here, give run-time addresses, as in range=0x8000-0x9000");
    }
    const std::string foreign = !request.sink.empty()    ? "sink"
                                : request.buffer_size    ? "buffer"
                                : request.flush_period   ? "flush"
                                : request.per_thread     ? "per-thread"
                                : request.bundle         ? "bundle"
                                : !request.terms.empty() ? request.terms.front().name
                                                         : "";
    if (!foreign.empty()) throw UsageError("'" + foreign + "' is only for 'braid record --etm'");
    return request;
}

/// Whether /proc/iomem, whose lines are `START-END : NAME`, gives `address` to the device `name`.
bool owns_address(const std::string& iomem, const std::string& name, std::uint64_t address) {
    std::istringstream lines(iomem);
    for (std::string line; std::getline(lines, line);) {
        std::uint64_t first = 0;
        std::uint64_t last = 0;
        char separator = 0;
        std::string owner;
        std::istringstream words(line);
        words >> std::hex >> first >> separator >> last >> separator >> owner;
        // Without privilege, every range reads as 0-0.
        if (owner == name && first <= address && address < last) return true;
    }
    return false;
}

void dump_to_folder(const Command& command, Capture& capture) {
    if (command.dry_run) return capture.dump([](const Dump&) {});
    SnapshotFolder folder(command.output);
    for (const std::string& image : command.images) {
        folder.add_image(image);
    }
    if (command.process) folder.add_process(command.process);
    capture.dump([&](const Dump& dump) {
        folder.write(dump);
        for (const Dump::Store& store : dump.stores) {
            const Contents& contents = store.contents;
            if (contents.bytes.empty()) {
                print_warning(store.sink->name +
                              " holds no trace; check the filters and the board file's inputs. From Armv8.4, "
                              "the kernel or firmware must also allow tracing in TRFCR");
            } else {
                print_note("saved " + std::string(contents.wrapped ? "the last " : "") +
                           format_size(contents.bytes.size()) + " from " + store.sink->name + " in " +
                           command.output);
            }
        }
    });
    if (!folder.has_code()) print_note("the snapshot has no code; give it to 'braid decode' with --image");
}

void act(const Command& command, const record::EtmRequest& request, Capture& capture) {
    if (command.verb == "start") {
        capture.start(request);
    } else if (command.verb == "stop") {
        if (!capture.stop()) print_note("nothing was running");
    } else if (command.verb == "dump") {
        dump_to_folder(command, capture);
    } else if (const std::string status = capture.status(); !command.dry_run) {
        write_standard_output(status);
    }
}

}  // namespace

void refuse_kernel_driver(const Board& board, const std::string& root) {
    const std::string iomem = read_whole(root + "/proc/iomem");
    for (const FolderEntry& device : list_folder_if_any(root + "/sys/bus/coresight/devices")) {
        // A device tree names the parent by its address, as 20010000.etf. ACPI does not: ARMHC97C:00.
        std::error_code ignored;
        const std::string parent =
            std::filesystem::read_symlink(device.path, ignored).parent_path().filename();
        if (parent.empty()) continue;
        for (const Component& component : board.components) {
            if (!component.address) continue;
            if (parent.starts_with(to_lower(hexadecimal(*component.address)).substr(2) + ".") ||
                owns_address(iomem, parent, *component.address))
                component.refuse("the kernel's driver has it as " + device.name +
                                 "; use 'braid record --etm'");
        }
    }
}

void run_command(const Command& command, Bus* bus) {
    const record::EtmRequest request = parse_for_board(command.trace_options);
    Board board = parse_board(MappedFile(command.board_file).text(), command.board_file);
    if (command.timeout) board.timeout = command.timeout;

    std::unique_ptr<Bus> own;
    if (!bus) {
        if (!command.dry_run && command.verb != "status") refuse_kernel_driver(board);
        own = command.dry_run ? simulate_registers(board, command.verb != "start") : map_registers(board);
        // A failure to print must not interrupt a sequence.
        const auto print = [](const std::string& line) {
            std::fputs(line.c_str(), stdout), std::fflush(stdout);
        };
        if (command.dry_run || command.verbose) own = log_accesses(std::move(own), print);
        bus = own.get();
    }
    Capture capture(board, *bus, command.verb != "start");
    const auto report_outcome = [&] {
        std::ranges::for_each(capture.warnings(), print_warning);
        for (const WaitReport& report : capture.waits()) {
            if (!command.dry_run) print_note(report.text());
        }
    };
    const HeldSignals held;
    try {
        act(command, request, capture);
    } catch (const Error&) {
        report_outcome();
        throw;
    }
    report_outcome();
    if (command.dry_run) print_note("nothing was touched; the values read are those of an imagined board");
}

}  // namespace braid::board
