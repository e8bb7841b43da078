#include "formats/snapshot/snapshot.hpp"

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "formats/snapshot/ini.hpp"

namespace braid::snapshot {
namespace {

namespace fs = std::filesystem;
using coresight::Config;
using coresight::Protocol;
using coresight::Space;

bool is_present(const fs::path& path) {
    std::error_code ignored;
    return fs::exists(path, ignored);
}

fs::path child_in_any_case(const fs::path& folder, const fs::path& name) {
    if (is_present(folder / name)) return folder / name;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
        if (same_name(entry.path().filename().string(), name.string())) return entry.path();
    }
    return folder / name;
}

/// Finds a file as Windows would. One named by its full path on another machine is looked for in `folder`.
std::string locate(const fs::path& folder, std::string name) {
    std::ranges::replace(name, '\\', '/');
    fs::path path = folder;
    for (const fs::path& part : fs::path(name)) {
        path = child_in_any_case(path, part);
    }
    const bool is_full = name.starts_with('/') || name.find(":/") == 1;
    return is_full && !is_present(path) ? child_in_any_case(folder, fs::path(name).filename()) : path;
}

/// Drops what follows a name in `TRCIDR0(id:0x78)` or `ETM_0(stream:0)`.
std::string bare_name(const std::string& key) {
    const std::string name = key.substr(0, key.find('('));
    return name.substr(0, name.find_last_not_of(" \t") + 1);
}

std::uint8_t spaces_named(std::string_view name) {
    constexpr std::pair<std::string_view, std::uint8_t> spaces[] = {{"S", Space::secure},
                                                                    {"SP", Space::secure},
                                                                    {"N", Space::non_secure},
                                                                    {"NP", Space::non_secure},
                                                                    {"R", Space::realm},
                                                                    {"EL1S", Space::el1_secure},
                                                                    {"EL1N", Space::el1_non_secure},
                                                                    {"EL1R", Space::el1_realm},
                                                                    {"EL2S", Space::el2_secure},
                                                                    {"EL2", Space::el2_non_secure},
                                                                    {"EL2N", Space::el2_non_secure},
                                                                    {"H", Space::el2_non_secure},
                                                                    {"EL2R", Space::el2_realm},
                                                                    {"EL3", Space::el3},
                                                                    {"ROOT", Space::root}};
    for (const auto& [known, bits] : spaces) {
        if (same_name(known, name)) return bits;
    }
    return Space::any;
}

/// For a core that is not in the table, such as `Cortex-M99` or `ARMv8.1-M`.
coresight::Profile profile_named(const std::string& type) {
    const std::string name = lower_case(type);
    if (name.starts_with("cortex-m") || name.ends_with("-m")) return coresight::Profile::microcontroller;
    if (name.starts_with("cortex-r") || name.ends_with("-r")) return coresight::Profile::real_time;
    return coresight::Profile::application;
}

struct Device {
    std::string path;
    std::string name;
    std::string type;
    std::string location;
    bool is_source = false;
    Section registers;
};

class Reader {
public:
    Snapshot read(const fs::path& path) {
        const bool is_folder = fs::is_directory(path);
        folder_ = is_folder ? path : path.has_parent_path() ? path.parent_path() : ".";
        const std::string index_path = is_folder ? locate(folder_, "snapshot.ini") : path.string();
        if (is_folder && !is_present(index_path)) {
            throw Error(path.string() +
                        " has no snapshot.ini; for a bare buffer, name its file and give --protocol");
        }
        const IniFile index(index_path, snapshot_.warnings);
        const std::string metadata = index.section("trace").text("metadata");
        if (metadata.empty())
            throw Error(index_path + " describes no trace: it needs metadata=FILE under [trace]");
        for (const Entry& entry : index.section("device_list").entries) {
            read_device(entry);
        }
        const std::string trace_path = locate(folder_, metadata);
        read_trace(IniFile(trace_path, snapshot_.warnings), trace_path);
        if (snapshot_.buffers.empty()) throw Error(trace_path + " lists no buffers under [trace_buffers]");
        return std::move(snapshot_);
    }

private:
    void warn(const std::string& message) {
        if (std::ranges::find(snapshot_.warnings, message) == snapshot_.warnings.end()) {
            snapshot_.warnings.push_back(message);
        }
    }

    void read_device(const Entry& entry) {
        const std::string path = locate(folder_, entry.text());
        if (!is_present(path)) return warn(entry.place + ": the device file " + path + " is missing");
        const IniFile file(path, snapshot_.warnings);
        const Section about = file.section("device");
        Device device = {path,
                         about.text("name"),
                         about.text("type"),
                         about.text("location"),
                         same_name(about.text("class"), "trace_source"),
                         file.section("regs")};
        for (Entry& each : device.registers.entries) {
            each.key = bare_name(each.key);
        }
        for (const Section& section : file.sections()) {
            if (lower_case(section.name).starts_with("dump")) read_dump(section, device);
        }
        devices_.push_back(std::move(device));
    }

    void read_dump(const Section& section, const Device& device) {
        const Entry* address = section.find("address");
        if (address == nullptr || section.text("file").empty()) {
            return warn(device.path + ": skipped [" + section.name + "], which needs a file and an address");
        }
        Dump dump = {device.name, locate(folder_, section.text("file")), address->number()};
        if (!is_present(dump.path)) return warn("the memory dump " + dump.path + " is missing");
        if (const Entry* offset = section.find("offset")) dump.offset = offset->number();
        // Some writers give 0 for the whole file.
        if (const Entry* length = section.find("length"); length && length->number())
            dump.length = length->number();
        dump.spaces = spaces_named(section.text("space"));
        snapshot_.dumps.push_back(std::move(dump));
    }

    void read_trace(const IniFile& file, const std::string& path) {
        for (const Entry& entry : file.section("trace_buffers").entries) {
            if (!same_name(entry.key, "buffers")) continue;
            for (const std::string& name : entry.list()) {
                read_buffer(file.section(name), path);
            }
        }
        const Section cores = file.section("core_trace_sources");
        const Section routes = file.section("source_buffers");
        for (const Entry& route : routes.entries) {
            if (find_device(bare_name(route.key)) == nullptr) {
                warn(route.place + ": no device is named " + bare_name(route.key));
            }
        }
        for (Buffer& buffer : snapshot_.buffers) {
            for (const Device& device : devices_) {
                const bool feeds = std::ranges::any_of(routes.entries, [&](const Entry& route) {
                    return find_device(bare_name(route.key)) == &device &&
                           std::ranges::any_of(route.list(),
                                               [&](auto& name) { return same_name(name, buffer.name); });
                });
                if (feeds || (routes.entries.empty() && device.is_source)) add_source(buffer, device, cores);
            }
        }
    }

    void read_buffer(const Section& section, const std::string& path) {
        const Entry* files = section.find("file");
        if (files == nullptr || files->list().empty())
            return warn(path + ": skipped [" + section.name + "], which names no file");
        Buffer buffer = {section.find("name") != nullptr ? section.text("name") : section.name};
        if (std::ranges::any_of(snapshot_.buffers,
                                [&](const Buffer& old) { return old.name == buffer.name; }))
            return;
        for (const std::string& name : files->list()) {
            buffer.paths.push_back(locate(folder_, name));
        }
        const std::string format = lower_case(section.text("format"));
        if (format == "coresight" || format.empty()) buffer.framing = coresight::Framing::aligned;
        if (format == "source_data") buffer.framing = coresight::Framing::none;
        if (format == "dstream_coresight") buffer.framing = coresight::Framing::dstream;
        snapshot_.buffers.push_back(std::move(buffer));
    }

    /// By its name, or by `@` and its location.
    const Device* find_device(const std::string& name) const {
        const auto found = std::ranges::find_if(devices_, [&](const Device& device) {
            return name.starts_with('@') ? same_name(device.location, name.substr(1))
                                         : same_name(device.name, name);
        });
        return found == devices_.end() ? nullptr : &*found;
    }

    void add_source(Buffer& buffer, const Device& device, const Section& cores) {
        const std::optional<Protocol> protocol = coresight::find_protocol(device.type);
        if (!protocol)
            return warn(device.path + ": skipped a source of the unknown type '" + device.type + "'");
        Source source = {device.name, "", Config::for_protocol(*protocol)};
        for (const Entry& entry : cores.entries) {
            const Device* core = find_device(entry.key);
            if (core == nullptr || find_device(entry.text()) != &device) continue;
            const std::optional<Config> known = Config::for_core(core->type);
            if (known && known->protocol == *protocol) source.config = *known;
            source.config.profile = known ? known->profile : profile_named(core->type);
            source.core = core->name;
        }
        for (const Entry& entry : device.registers.entries) {
            const std::string name =
                same_name(entry.key, "CONTROL_REGISTER") ? "itmtcr" : lower_case(entry.key);
            if (name == "etmtraceidr" || name == "trctraceidr") source.id = entry.number() & 0x7f;
            if (name == "stmtcsr" || name == "itmtcr") source.id = entry.number() >> 16 & 0x7f;
            // Other registers may hold anything, even text.
            if (Config().set_register(name, 0)) source.config.set_register(name, entry.number());
        }
        const char* control = *protocol <= Protocol::ptm ? "ETMCR" : "TRCCONFIGR";
        if (*protocol <= Protocol::ete && device.registers.find(control) == nullptr) {
            warn(device.path + ": " + control + " is missing; assuming plain instruction trace");
        }
        buffer.sources.push_back(std::move(source));
    }

    fs::path folder_;
    std::vector<Device> devices_;
    Snapshot snapshot_;
};

}  // namespace

bool names_snapshot(const std::string& path) {
    std::error_code ignored;
    return fs::is_directory(path, ignored) || lower_case(path).ends_with(".ini");
}

Snapshot read_snapshot(const std::string& path) {
    return Reader().read(path);
}

}  // namespace braid::snapshot
