#include "record/etm/pmu.hpp"

#include <sys/utsname.h>

#include <filesystem>

#include "base/bits.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/folder.hpp"
#include "base/read_whole.hpp"
#include "base/scan.hpp"
#include "record/processes.hpp"

namespace braid::record {
namespace {

std::string sysfs_value(const std::string& path) {
    return std::string(trimmed(read_whole(path)));
}

std::string explain_absence(const std::string& root, const std::string& folder) {
    utsname names{};
    uname(&names);
    const std::string machine = names.machine;
    const std::string missing = "there is no CoreSight here (" + folder + " is missing): ";
    if (root.empty() && !machine.starts_with("arm") && !machine.starts_with("aarch64"))
        return missing + "it is part of Arm processors, and this is " + machine + "; record on an Arm board";
    return missing +
           "run 'sudo modprobe -a coresight-etm4x coresight-funnel coresight-replicator coresight-tmc' "
           "(on Armv7, coresight-etm3x for the first, and coresight-etb10 too), or build the kernel with "
           "CONFIG_CORESIGHT; without the driver, use 'braid etm'";
}

/// Such as `config2:0-31` and `config:12`.
std::optional<Pmu::Field> parse_field(const std::string& text) {
    const std::size_t colon = text.find(':');
    if (!text.starts_with("config") || colon == std::string::npos || text.find(',') != std::string::npos)
        return {};
    const auto word = colon == 6 ? 0 : to_number(text.substr(6, colon - 6));
    const std::size_t dash = text.find('-');
    const auto low = to_number(text.substr(colon + 1, dash - colon - 1));
    const auto high = dash == std::string::npos ? low : to_number(text.substr(dash + 1));
    if (!word || !low || !high || *word > 3 || *high < *low || *high > 63) return {};
    return Pmu::Field{static_cast<unsigned>(*word), static_cast<unsigned>(*low),
                      static_cast<unsigned>(*high - *low + 1)};
}

/// Reading a register asks its processor, so only those that are needed are read.
std::optional<TraceUnit> read_unit(const std::string& folder, int processor) {
    TraceUnit unit{.name = "cpu" + std::to_string(processor), .processor = processor};
    const auto take = [&](const std::string& group, std::initializer_list<const char*> names) {
        for (const char* name : names) {
            const std::string text = sysfs_value(join_path(folder, unit.name + "/" + group + "/" + name));
            if (!text.empty()) unit.registers[name] = std::strtoul(text.c_str(), nullptr, 16);
        }
    };
    take("trcidr", {"trcidr0", "trcidr1", "trcidr2", "trcidr3", "trcidr4", "trcidr5", "trcidr8"});
    take("mgmt", {"trcauthstatus", "trcdevarch", "etmccr", "etmccer", "etmidr"});
    if (unit.registers.contains("trcidr0")) {
        unit.architecture =
            bits(unit.value("trcdevarch"), 15, 0) == 0x5A13 ? Architecture::ete : Architecture::etm4;
    } else if (unit.registers.contains("etmidr")) {
        unit.architecture = bits(unit.value("etmidr"), 9, 8) == 3 ? Architecture::ptm : Architecture::etm3;
    } else {
        return std::nullopt;
    }
    const std::string source = sysfs_value(join_path(folder, unit.name + "/ts_source"));
    unit.timestamp_source = source.empty() ? -1 : std::atoi(source.c_str());
    return unit;
}

}  // namespace

bool Pmu::is_online(const std::string& root, std::uint64_t processor) {
    return sysfs_value(root + "/sys/devices/system/cpu/cpu" + std::to_string(processor) + "/online") != "0";
}

Pmu Pmu::read(const std::string& root, pid_t process) {
    const std::string folder = root + "/sys/bus/event_source/devices/cs_etm";
    const auto type = to_number(sysfs_value(folder + "/type"));
    if (!type) throw Error(explain_absence(root, folder));
    Pmu pmu{.type = static_cast<std::uint32_t>(*type)};
    pmu.most_filters = to_number(sysfs_value(folder + "/nr_addr_filters")).value_or(0);
    for (const FolderEntry& entry : list_folder_if_any(folder + "/format")) {
        if (const auto field = parse_field(sysfs_value(entry.path))) pmu.fields[entry.name] = *field;
    }
    for (const FolderEntry& entry : list_folder_if_any(folder + "/sinks")) {
        pmu.sinks[entry.name] = std::strtoull(sysfs_value(entry.path).c_str(), nullptr, 16);
    }
    for (const FolderEntry& entry : list_folder_if_any(folder + "/events")) {
        const std::string text = sysfs_value(entry.path);
        if (text.starts_with("configid="))
            pmu.configurations[entry.name] = to_number(text.substr(9)).value_or(0);
    }
    for (const std::uint64_t processor : list_numbered(folder, "cpu")) {
        const std::string system_folder = root + "/sys/devices/system/cpu/cpu" + std::to_string(processor);
        if (!is_online(root, processor)) continue;

        auto unit = read_unit(folder, static_cast<int>(processor));
        if (!unit) continue;
        const auto core = to_number(sysfs_value(system_folder + "/regs/identification/midr_el1")).value_or(0);
        // Arm's own cores have 0x41 for their implementer.
        if (core >> 24 == 0x41) unit->core_part = bits(static_cast<std::uint32_t>(core), 15, 4);
        pmu.units.push_back(std::move(*unit));
    }
    pmu.offline_processors = list_numbered(root + "/sys/devices/system/cpu", "cpu");
    std::erase_if(pmu.offline_processors,
                  [&](std::uint64_t processor) { return is_online(root, processor); });
    if (pmu.units.empty()) {
        throw Error(
            "CoreSight has no trace unit for any processor: run 'sudo modprobe coresight-etm4x' "
            "(coresight-etm3x on Armv7), and check that the device tree or ACPI describes them");
    }
    if (pmu.sinks.empty()) {
        throw Error(
            "CoreSight has no sink to hold the trace: run 'sudo modprobe coresight-tmc' (or coresight-trbe, "
            "or coresight-etb10), and check that the device tree or ACPI describes one");
    }
    std::error_code failure;
    const std::string space = std::filesystem::read_symlink(
        root + (process ? process_path(process, "ns/pid") : "/proc/self/ns/pid"), failure);
    pmu.in_first_pid_namespace = failure || space == "pid:[4026531836]";  // PROC_PID_INIT_INO
    utsname names{};
    uname(&names);
    const std::string configuration = read_whole(root + "/boot/config-" + names.release);
    pmu.has_threads_in_context_ids =
        configuration.empty() || contains(configuration, "\nCONFIG_PID_IN_CONTEXTIDR=y");

    return pmu;
}

std::uint64_t Pmu::get(const EventAttributes& attributes, const std::string& field) const {
    const auto found = fields.find(field);
    if (found == fields.end()) return 0;
    return attributes.config(found->second.word) >> found->second.low & found->second.mask();
}

bool Pmu::uses_virtual_context_ids() const {
    return fields.contains("contextid") && fields.contains("contextid2") &&
           fields.at("contextid") == fields.at("contextid2");
}

std::string Pmu::context_id_problem(const TraceUnit& unit) const {
    if (unit.is_version_3()) return "the kernel's ETMv3 driver does not offer them";
    if (!fields.contains("contextid")) return "this kernel does not offer them";
    if (!in_first_pid_namespace)
        return "the kernel drops them for a process in a PID namespace, as in a container";
    if (uses_virtual_context_ids())
        return unit.has_virtual_context_ids() ? ""
                                              : "a kernel at EL2 needs TRCIDR2.VMIDOPT and a 32-bit VMID";
    return unit.has_context_ids() ? "" : "TRCIDR2.CIDSIZE says that they are not implemented";
}

}  // namespace braid::record
