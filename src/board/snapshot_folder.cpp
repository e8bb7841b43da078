#include "board/snapshot_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/folder.hpp"
#include "base/mapped_file.hpp"
#include "base/text.hpp"
#include "record/etm/elf_outline.hpp"
#include "record/processes.hpp"

namespace braid::board {
namespace {

std::string source_file(const Dump::Stream& stream) {
    constexpr const char* types[] = {"ETM3.", "PTM1.", "ETM4."};
    const record::TraceUnit& unit = stream.source->unit();
    std::string text = "[device]\nname=" + unit.name +
                       "\nclass=trace_source\ntype=" + types[static_cast<int>(unit.architecture)] +
                       std::to_string(unit.minor_version()) + "\n\n[regs]\n";
    for (const auto& [which, value] : stream.settings) {
        text += which.name + (which.index < 0 ? "" : std::to_string(which.index)) + "(" +
                hexadecimal(which.offset / 4, 3) + ")=" + hexadecimal(value, 8) + "\n";
    }
    return text;
}

}  // namespace

SnapshotFolder::SnapshotFolder(std::string path) : path_(std::move(path)) {
    created_ = mkdir(path_.c_str(), 0755) == 0;
    if (!created_ && errno != EEXIST) throw_errno("cannot create " + path_);
    if (!list_folder(path_).empty()) throw Error(path_ + " is not empty; choose another folder with -o");
    put("snapshot.ini", "");
}

SnapshotFolder::~SnapshotFolder() {
    if (kept_) return;
    for (const std::string& file : files_) {
        unlink(file.c_str());
    }
    if (created_) rmdir(path_.c_str());
}

void SnapshotFolder::put(const std::string& name, std::string_view content) {
    write_private_file(files_.emplace_back(join_path(path_, name)), content);
}

void SnapshotFolder::add_region(std::uint64_t address, std::string_view bytes) {
    const std::string number = std::to_string(files_.size());
    put("code-" + number + ".bin", bytes);
    regions_ += "\n[dump" + number + "]\nfile=code-" + number + ".bin\naddress=" + hexadecimal(address) +
                "\nlength=" + hexadecimal(bytes.size()) + "\n";
}

void SnapshotFolder::add_image(const std::string& argument) {
    const std::size_t at = argument.rfind('@');
    const auto address = to_number(at == std::string::npos ? "" : argument.substr(at + 1));
    const MappedFile file(address ? argument.substr(0, at) : argument);
    const std::optional<record::ElfOutline> outline = record::ElfOutline::read(file.bytes());
    if (!outline && !address)
        throw UsageError(file.path() + " is not ELF, so say where it was loaded: --image " + argument +
                         "@ADDRESS");
    if (outline ? outline->code.empty() : file.text().empty()) throw Error(file.path() + " holds no code");
    if (!outline) return add_region(*address, file.text());
    for (const record::ElfOutline::Segment& segment : outline->code) {
        add_region(segment.address + address.value_or(0), file.text().substr(segment.offset, segment.size));
    }
}

void SnapshotFolder::add_process(pid_t process) {
    const Descriptor memory(open(record::process_path(process, "mem").c_str(), O_RDONLY | O_CLOEXEC));
    if (!memory) throw_errno("cannot read the code of process " + std::to_string(process));
    for (const record::Mapping& mapping : record::mappings_of(process)) {
        if (mapping.permissions.find('x') == std::string::npos) continue;
        std::string bytes(mapping.end - mapping.start, '\0');
        const ssize_t got =
            pread(memory.get(), bytes.data(), bytes.size(), static_cast<off_t>(mapping.start));
        if (got > 0)
            add_region(mapping.start, std::string_view(bytes).substr(0, static_cast<std::size_t>(got)));
    }
}

void SnapshotFolder::write(const Dump& dump) {
    kept_ = true;
    std::vector<std::string> sections;
    std::string buffers;
    for (const Dump::Store& store : dump.stores) {
        if (store.streams.empty() && store.contents.bytes.empty()) continue;
        const std::string file = "trace-" + store.sink->name + ".bin";
        put(file, store.contents.bytes);
        sections.push_back("buffer" + std::to_string(sections.size()));
        buffers += "\n[" + sections.back() + "]\nname=" + store.sink->name;
        buffers += "\nfile=" + file + "\nformat=coresight\n";
    }

    std::string devices;
    std::string cores;
    std::string routes;
    int count = 0;
    const auto add_device = [&](const std::string& file, const std::string& content) {
        put(file, content);
        devices += "device" + std::to_string(count++) + "=" + file + "\n";
    };
    for (const Dump::Store& store : dump.stores) {
        for (const Dump::Stream& stream : store.streams) {
            const Component& source = stream.source->component;
            const std::string core = source.name + "+core";  // which no component can be called
            add_device("core-" + source.name + ".ini", "[device]\nname=" + core + "\nclass=core\ntype=" +
                                                           source.core + "\n\n[regs]\n" + regions_);
            add_device("source-" + source.name + ".ini", source_file(stream));
            cores += core + "=" + source.name + "\n";
            routes += source.name + "=" + store.sink->name + "\n";
        }
    }
    put("trace.ini", "[trace_buffers]\nbuffers=" + joined(sections, ",") + "\n" + buffers +
                         "\n[source_buffers]\n" + routes + "\n[core_trace_sources]\n" + cores);
    put("snapshot.ini",
        "[snapshot]\nversion=1.0\n\n[device_list]\n" + devices + "\n[trace]\nmetadata=trace.ini\n");
}

}  // namespace braid::board
