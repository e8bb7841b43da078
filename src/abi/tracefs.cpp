#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "abi/labels.hpp"
#include "abi/source.hpp"
#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/folder.hpp"
#include "base/scan.hpp"
#include "formats/tracepoint/decoder.hpp"

namespace braid::abi {
namespace {

constexpr std::size_t longest_format = 1 << 20;

/// tracefs gives its files no size, so they cannot be mapped. A copy may have been through an editor.
std::string read_pseudo_file(const std::string& path) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file) throw_errno("cannot open " + path);
    std::string text;
    char piece[4096];
    while (const ssize_t size = read(file.get(), piece, sizeof piece)) {
        if (size < 0) throw_errno("cannot read " + path);
        text.append(piece, static_cast<std::size_t>(size));
        if (text.size() > longest_format)
            throw Error(path + " is over 1 MiB, so it is no tracepoint's format");
    }
    std::erase(text, '\r');
    return text.erase(0, text.find_first_not_of("\xEF\xBB\xBF \t\n"));
}

bool has_file(const std::string& folder, std::string_view name) {
    return access(join_path(folder, name).c_str(), F_OK) == 0;
}

std::vector<FolderEntry> subfolders(const std::string& folder) {
    std::vector<FolderEntry> entries = list_folder(folder);
    std::erase_if(entries,
                  [](const FolderEntry& entry) { return !entry.is_folder || entry.name.starts_with('.'); });
    return entries;
}

bool is_system(const FolderEntry& system) {
    return std::ranges::any_of(subfolders(system.path),
                               [](const FolderEntry& event) { return has_file(event.path, "format"); });
}

/// A copy without `header_page` is taken to be from a machine like this one.
unsigned kernel_word_size(const std::string& events) {
    if (!has_file(events, "header_page")) return sizeof(long);
    return kernel_abi::kernel_long_size(read_pseudo_file(join_path(events, "header_page")), sizeof(long));
}

std::string real_name(const std::string& folder) {
    const std::unique_ptr<char, void (*)(void*)> path(realpath(folder.c_str(), nullptr), std::free);
    if (!path) throw_errno("cannot open " + folder);
    const std::string_view whole = path.get();
    return std::string(whole.substr(whole.rfind('/') + 1));
}

/// What the decoder leaves out. It follows a slot to its value, but a consumer of the raw record depends on
/// the slot itself; and it shows numbers, whose labels are in `print fmt`.
class Details {
public:
    void note(const kernel_abi::EventFormat& format, std::string_view text) {
        using Shape = kernel_abi::FieldFormat::Shape;
        for (const kernel_abi::FieldFormat& field : format.fields) {
            if (field.shape != Shape::dynamic && field.shape != Shape::relative) continue;
            Field& details = fields_[{format.full_name(), std::string(field.name)}];
            details.offset = field.offset;
            details.slot = field.shape == Shape::dynamic ? "__data_loc" : "__rel_loc";
        }
        for (const Label& label : read_labels(text.substr(text.find("\nprint fmt:")))) {
            const kernel_abi::FieldFormat* field = format.find(label.field);
            if (field == nullptr || field->shape != Shape::scalar) continue;
            const Number value = stored_number(label.value, 8 * field->size, field->is_signed);
            const Enumerator enumerator = {std::string(label.text), value, value};
            auto& enumerators = fields_[{format.full_name(), std::string(label.field)}].enumerators;
            if (std::ranges::count(enumerators, enumerator) == 0) enumerators.push_back(enumerator);
        }
    }

    void add_to(Event& event) const {
        for (Field& field : event.fields) {
            const auto found = fields_.find({event.name, field.name});
            if (found == fields_.end()) continue;
            if (found->second.offset) field.offset = found->second.offset;
            field.slot = found->second.slot;
            field.enumerators = found->second.enumerators;
        }
    }

private:
    std::map<std::pair<std::string, std::string>, Field> fields_;
};

}  // namespace

std::optional<Interface> read_tracefs(const std::string& folder) {
    std::string events = has_file(folder, "events/") ? join_path(folder, "events") : folder;
    std::vector<FolderEntry> systems = subfolders(events);
    if (std::ranges::none_of(systems, is_system)) {
        systems = {{real_name(folder), folder}};
        events = join_path(folder, "..");
        if (!is_system(systems.front())) return std::nullopt;
    }

    // Going through the readers' decoder gives the same fields as a perf.data or a trace.dat of this kernel.
    kernel_abi::TracingData data;
    data.long_size = kernel_word_size(events);
    timeline::Catalog catalog;
    tracepoint::Kernel kernel(data, nullptr, catalog);
    Details details;
    for (const FolderEntry& system : systems) {
        for (const FolderEntry& event : subfolders(system.path)) {
            const std::string path = join_path(event.path, "format");
            const std::string text = read_pseudo_file(path);
            const auto format = kernel_abi::parse_format(system.name, text, data.long_size);
            if (!format || !kernel_abi::is_whole_format(text)) {
                throw Error(path + " is " + (text.empty() ? "empty" : "not a whole tracepoint format") +
                            "; copy tracefs with 'cp -r', since tar and rsync trust its sizes of 0");
            }
            catalog.add_class(format->full_name(), tracepoint::Decoder(*format, kernel).fields());
            details.note(*format, text);
        }
    }
    Interface interface = describe_classes(catalog);
    for (Event& event : interface.events) {
        details.add_to(event);
    }
    interface.word_size = data.long_size;
    return interface;
}

}  // namespace braid::abi
