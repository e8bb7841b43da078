#include "record/kernel/tracefs.hpp"

#include <fnmatch.h>
#include <sys/syscall.h>

#include "base/error.hpp"
#include "base/folder.hpp"
#include "base/read_whole.hpp"
#include "kernel_abi/tracing_data.hpp"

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

kernel_abi::EventFormat parse(const Tracepoint& tracepoint) {
    const std::string_view system = std::string_view(tracepoint.name).substr(0, tracepoint.name.find(':'));
    if (auto format = kernel_abi::parse_format(system, tracepoint.format, sizeof(long)))
        return std::move(*format);
    throw Error("the format of " + tracepoint.name + " in tracefs has no name or ID");
}

}  // namespace

bool name_matches(const std::string& glob, const std::string& name) {
    const bool has_system = glob.find(':') != std::string::npos;
    return fnmatch(glob.c_str(), name.c_str() + (has_system ? 0 : name.find(':') + 1), 0) == 0;
}

std::vector<Tracepoint::Field> Tracepoint::fields() const {
    std::vector<Field> found;
    for (const kernel_abi::FieldFormat& field : parse(*this).fields) {
        if (!field.name.starts_with("common_"))
            found.push_back({std::string(field.name), field.declared_type(), field.offset, field.size});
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
    tracepoint.id = parse(tracepoint).id;
    return tracepoint;
}

std::string Tracefs::tracing_data(const std::vector<Tracepoint>& tracepoints) const {
    kernel_abi::FormatsBySystem systems;
    for (const Tracepoint& tracepoint : tracepoints) {
        systems[tracepoint.name.substr(0, tracepoint.name.find(':'))].push_back(tracepoint.format);
    }
    const std::string header_page = read("header_page");
    return kernel_abi::make_tracing_data(header_page, read("header_event"), systems);
}

}  // namespace braid::record
