#include <fmt/core.h>

#include <map>
#include <memory>
#include <set>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/output.hpp"
#include "base/terminal.hpp"
#include "cli/commands.hpp"
#include "formats/elf/declared_events.hpp"
#include "probes/usdt.hpp"
#include "record/kernel/selection.hpp"
#include "recording/catalogue.hpp"

namespace braid::cli {
namespace {

struct Listed {
    std::string name;
    std::string fields;
};

void add_field(Listed& event, const std::string& name, const std::string& type) {
    event.fields += fmt::format("{}{}: {}", event.fields.empty() ? "" : ", ", name, type);
}

std::vector<Listed> list_kernel(const std::vector<std::string>& globs) {
    const record::Tracefs tracefs;
    std::vector<Listed> events;
    for (const std::string& name : tracefs.names()) {
        const auto matches = [&](const std::string& glob) { return record::name_matches(glob, name); };
        if (!globs.empty() && std::ranges::none_of(globs, matches)) continue;
        Listed& event = events.emplace_back(Listed{name});
        for (const auto& field : tracefs.load(name).fields()) {
            add_field(event, field.name, field.type);
        }
    }
    return events;
}

/// As `--probe` names them. The program's own events have such probes too, for debuggers.
void add_usdt(std::vector<Listed>& events, const symbols::ElfFile& file,
              const std::set<std::string>& declared, const std::vector<std::string>& globs) {
    std::map<std::string, probes::UsdtSite> by_name;
    for (const probes::UsdtSite& site : probes::read_usdt_sites(file)) {
        const auto matches = [&](const std::string& glob) {
            return record::name_matches(glob, site.name) || record::name_matches(glob, "usdt:" + site.name);
        };
        if (!declared.contains(site.name) && (globs.empty() || std::ranges::any_of(globs, matches)))
            by_name.try_emplace(site.name, site);
    }
    for (const auto& [name, site] : by_name) {
        Listed& event = events.emplace_back(Listed{"usdt:" + name});
        for (std::size_t index = 0; index < site.arguments.size(); ++index) {
            add_field(event, probes::usdt_argument_name(index),
                      std::string(site.arguments[index].type->name));
        }
    }
}

std::vector<Listed> list_binary(const std::string& path, const std::vector<std::string>& globs) {
    const symbols::ElfFile file(path);
    std::vector<Listed> events;
    std::set<std::string> names;
    for (const elf::DeclaredEvent& declared : elf::read_declared_events(file)) {
        names.insert(declared.name);
        const auto matches = [&](const std::string& glob) {
            return recording::glob_selects(glob.data(), glob.size(), declared.role, declared.name.c_str());
        };
        if (!globs.empty() && std::ranges::none_of(globs, matches)) continue;
        Listed& event = events.emplace_back(Listed{declared.name});
        for (const elf::DeclaredField& field : declared.fields) {
            add_field(event, field.name, field.spelling());
        }
        if (declared.fields_elsewhere) event.fields = "[described in another library]";
        if (declared.role == recording::Role::stable)
            event.fields += event.fields.empty() ? "[stable]" : "  [stable]";
    }
    add_usdt(events, file, names, globs);
    return events;
}

void print_listed(const std::vector<Listed>& events) {
    std::size_t width = 0;
    for (const Listed& event : events) {
        width = std::max(width, std::min<std::size_t>(event.name.size(), 44));
    }
    std::string text;
    for (const Listed& event : events) {
        const std::string name = terminal_text(event.name);
        text += event.fields.empty() ? name + "\n"
                                     : fmt::format("{:<{}}  {}\n", name, width, terminal_text(event.fields));
    }
    write_standard_output(text);
}

}  // namespace

Action define_list(CLI::App& parser) {
    struct Arguments {
        std::string binary;
        bool kernel = false;
        std::vector<std::string> globs;
    };
    const auto arguments = std::make_shared<Arguments>();
    CLI::Option* binary =
        parser.add_option("BINARY", arguments->binary, "A program or library; it is never run");
    parser.add_flag("-k,--kernel", arguments->kernel, "List the kernel's tracepoints instead")
        ->excludes(binary);
    add_list(parser, "-e,--event", arguments->globs, "GLOB", "Use only the events whose names match");

    return [arguments] {
        if (!arguments->kernel && arguments->binary.empty()) throw UsageError("give a binary, or --kernel");
        const auto events = arguments->kernel ? list_kernel(arguments->globs)
                                              : list_binary(arguments->binary, arguments->globs);
        if (events.empty()) {
            print_note(arguments->globs.empty()
                           ? arguments->binary + " declares no events; its libraries are listed separately"
                           : "no event matches");
        }
        print_listed(events);
        return 0;
    };
}

}  // namespace braid::cli
