#include "record/kernel/tracefs.hpp"

#include <sys/syscall.h>

#include <bit>
#include <map>
#include <sstream>

#include "base/error.hpp"
#include "base/folder.hpp"
#include "base/read_whole.hpp"
#include "record/kernel/bytes.hpp"

namespace braid::record {
namespace {

Descriptor mount_privately() {
    // From <linux/mount.h>, which clashes with the C library's headers.
    constexpr int close_on_exec = 1;
    constexpr int create = 6;
    const Descriptor context(static_cast<int>(syscall(SYS_fsopen, "tracefs", close_on_exec)));
    if (!context || syscall(SYS_fsconfig, context.get(), create, nullptr, nullptr, 0) != 0) return {};
    return Descriptor(static_cast<int>(syscall(SYS_fsmount, context.get(), close_on_exec, 0)));
}

void append_sized(std::string& data, const std::string& text) {
    append_raw(data, static_cast<std::uint64_t>(text.size()));
    data += text;
}

}  // namespace

std::vector<Tracepoint::Field> Tracepoint::fields() const {
    std::vector<Field> found;
    std::istringstream lines(format);
    for (std::string line; std::getline(lines, line);) {
        constexpr std::string_view lead = "\tfield:";
        if (!line.starts_with(lead)) continue;
        const std::string declaration = line.substr(lead.size(), line.find(';') - lead.size());
        const std::size_t end = declaration.ends_with(']') ? declaration.rfind('[') : declaration.size();
        const std::size_t start = declaration.rfind(' ', end) + 1;
        Field field{declaration.substr(start, end - start),
                    declaration.substr(0, start - 1) + declaration.substr(end)};
        if (!field.name.starts_with("common_")) found.push_back(std::move(field));
    }
    return found;
}

Tracefs::Tracefs() {
    bool forbidden = false;
    for (const std::string root : {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"}) {
        events_ = root + "/events";
        if (read_if_possible(events_ + "/header_page")) return;
        forbidden = forbidden || (errno == EACCES && root == "/sys/kernel/tracing");
    }
    private_mount_ = mount_privately();
    const int failure = errno;
    events_ = "/proc/self/fd/" + std::to_string(private_mount_.get()) + "/events";
    if (private_mount_ && read_if_possible(events_ + "/header_page")) return;
    if (forbidden) throw Error("only root may read /sys/kernel/tracing; run braid with sudo");
    if (failure == ENODEV || access("/sys/kernel/tracing", F_OK) != 0) {
        throw Error("this kernel has no tracefs; it needs CONFIG_FTRACE and CONFIG_EVENT_TRACING");
    }
    throw Error(geteuid() != 0 ? "tracefs is not mounted; run braid with sudo, which mounts it privately"
                               : "tracefs is not mounted; run 'mount -t tracefs nodev /sys/kernel/tracing'");
}

std::string Tracefs::read(const std::string& name) const {
    if (auto text = read_if_possible(events_ + "/" + name)) return *text;
    throw Error("cannot read events/" + name + " in tracefs: " + describe_errno() + "; run braid with sudo");
}

std::vector<std::string> Tracefs::names() const {
    std::vector<std::string> found;
    for (const FolderEntry& system : list_folder_if_any(events_)) {
        // These are the function tracer's own records, which perf cannot open.
        if (!system.is_folder || system.name == "ftrace") continue;
        for (const FolderEntry& event : list_folder_if_any(system.path)) {
            if (event.is_folder) found.push_back(system.name + ":" + event.name);
        }
    }
    return found;
}

Tracepoint Tracefs::load(const std::string& name) const {
    Tracepoint tracepoint{name, read(std::string(name).replace(name.find(':'), 1, "/") + "/format")};
    tracepoint.id = std::stoull(tracepoint.format.substr(tracepoint.format.find("\nID:") + 4));
    return tracepoint;
}

/// The layout is that of a trace.dat file's start, as in trace-cmd.dat.v6(5).
std::string Tracefs::tracing_data(const std::vector<Tracepoint>& tracepoints) const {
    std::string data = "\x17\x08\x44tracing";
    append_terminated(data, "0.6");
    data += static_cast<char>(std::endian::native == std::endian::big);
    data += static_cast<char>(sizeof(long));
    append_raw(data, static_cast<std::uint32_t>(getpagesize()));
    for (const char* name : {"header_page", "header_event"}) {
        append_terminated(data, name);
        append_sized(data, read(name));
    }
    append_raw(data, std::uint32_t{0});  // the function tracer's formats

    std::map<std::string, std::vector<const Tracepoint*>> systems;
    for (const Tracepoint& tracepoint : tracepoints) {
        systems[tracepoint.name.substr(0, tracepoint.name.find(':'))].push_back(&tracepoint);
    }
    append_raw(data, static_cast<std::uint32_t>(systems.size()));
    for (const auto& [system, members] : systems) {
        append_terminated(data, system);
        append_raw(data, static_cast<std::uint32_t>(members.size()));
        for (const Tracepoint* tracepoint : members) {
            append_sized(data, tracepoint->format);
        }
    }
    append_raw(data, std::uint32_t{0});  // kernel symbols
    append_raw(data, std::uint32_t{0});  // printk formats
    append_raw(data, std::uint64_t{0});  // process names
    return data;
}

}  // namespace braid::record
