#include "record/etm/etm_file.hpp"

#include <fcntl.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstddef>
#include <fstream>

#include "base/append_bytes.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "record/etm/binaries.hpp"
#include "record/etm/records.hpp"
#include "recording/system.hpp"

namespace braid::record {
namespace {

// From tools/perf/Documentation/perf.data-file-format.txt.
struct FileSection {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
};

struct FileHeader {
    std::uint64_t magic = kernel_abi::perf_magic;
    std::uint64_t size = sizeof(FileHeader);
    // Without `config3`, which no decoder needs and perf 6.1 refuses.
    std::uint64_t attribute_size = PERF_ATTR_SIZE_VER5 + sizeof(FileSection);
    FileSection attributes;
    FileSection data;
    FileSection unused;
    unsigned long features[32 / sizeof(long)] = {};
};

enum Feature { build_ids = 2, hostname = 3, kernel_release = 4, machine_name = 6, trace_index = 18 };

bool overwrite(int file, std::uint64_t offset, const void* bytes, std::size_t size) {
    return pwrite(file, bytes, size, static_cast<off_t>(offset)) == static_cast<ssize_t>(size);
}

std::string text_feature(std::string text) {
    text += '\0';
    pad_to_words(text);
    std::string section;
    append_raw(section, static_cast<std::uint32_t>(text.size()));
    return section + text;
}

std::string build_id_feature(const std::vector<ListedBinary>& binaries) {
    constexpr std::size_t longest = 20;
    constexpr std::uint16_t has_size = 1 << 15;
    std::string section;
    for (const ListedBinary& binary : binaries) {
        if (binary.build_id.empty()) continue;
        std::uint8_t identifier[longest + 4] = {};
        identifier[longest] = static_cast<std::uint8_t>(std::min(binary.build_id.size() / 2, longest));
        for (std::size_t index = 0; index < identifier[longest]; ++index) {
            identifier[index] = static_cast<std::uint8_t>(
                std::strtoul(binary.build_id.substr(2 * index, 2).c_str(), nullptr, 16));
        }
        std::string body;
        append_raw(body, std::int32_t{-1});  // the host, as opposed to a guest
        append_raw(body, identifier);
        append_terminated(body, binary.path);
        pad_to_words(body);
        const bool is_kernel = binary.path == "[kernel.kallsyms]";
        section +=
            make_record(0, has_size | (is_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER), body);
    }
    return section;
}

/// What one pass over the records finds.
struct Survey {
    std::uint64_t end = 0;  ///< Of the last whole record.
    std::vector<FileSection> index;
    std::map<std::uint64_t, std::uint64_t> trace_ids;
    std::uint64_t info_offset = 0;
    std::string info;
};

Survey survey_records(std::ifstream& file, std::uint64_t begin, std::uint64_t limit) {
    Survey survey{.end = begin};
    file.seekg(static_cast<std::streamoff>(begin));
    std::string bytes;
    for (perf_event_header header{}; file.read(reinterpret_cast<char*>(&header), sizeof header);) {
        if (header.size < sizeof header) break;
        bytes.assign(reinterpret_cast<char*>(&header), sizeof header).resize(header.size);
        if (!file.read(bytes.data() + sizeof header,
                       static_cast<std::streamsize>(header.size - sizeof header)))
            break;
        const RecordView record{bytes};
        const std::uint64_t payload =
            header.type == kernel_abi::auxtrace_record ? record.at<TraceDataRecord>(0).size : 0;
        if (payload > limit || survey.end + header.size + payload > limit) break;
        if (header.type == kernel_abi::auxtrace_record) {
            survey.index.push_back({survey.end, header.size});
            file.seekg(static_cast<std::streamoff>(payload), std::ios::cur);
        } else if (header.type == kernel_abi::hardware_id_record) {
            const auto processor = record.at<std::uint32_t>(bytes.size() - sizeof(RecordOrigin) +
                                                            offsetof(RecordOrigin, processor));
            survey.trace_ids[processor] = record.at<std::uint64_t>(8) & 0xFF;
        } else if (header.type == kernel_abi::auxtrace_info_record) {
            survey.info_offset = survey.end;
            survey.info = bytes;
        }
        survey.end += header.size + payload;
    }
    return survey;
}

std::map<Feature, std::string> make_features(const std::string& folder, const Survey& survey) {
    utsname names{};
    uname(&names);
    std::string index;
    append_raw(index, std::uint64_t{survey.index.size()});
    for (const FileSection& entry : survey.index) {
        append_raw(index, entry);
    }
    return {{build_ids, build_id_feature(read_binary_list(folder))},
            {hostname, text_feature(names.nodename)},
            {kernel_release, text_feature(names.release)},
            {machine_name, text_feature(names.machine)},
            {trace_index, index}};
}

}  // namespace

EtmFile::EtmFile(const std::string& folder, const std::vector<Event>& events,
                 std::string_view first_records) {
    FileHeader header;
    std::string identifiers;
    std::string attributes;
    for (Event event : events) {
        event.attributes.size = PERF_ATTR_SIZE_VER5;
        attributes.append(reinterpret_cast<const char*>(&event.attributes), event.attributes.size);
        append_raw(attributes, FileSection{sizeof header + identifiers.size(), 8 * event.identifiers.size()});
        identifiers.append(reinterpret_cast<const char*>(event.identifiers.data()),
                           8 * event.identifiers.size());
    }
    header.attributes = {sizeof header + identifiers.size(), attributes.size()};
    header.data.offset = data_offset_ = header.attributes.offset + attributes.size();
    const std::string path = folder + "/etm.data";
    const std::string tables = identifiers + attributes;
    file_ = Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!file_ ||
        !recording::write_whole(file_.get(), 0, &header, sizeof header, tables.data(), tables.size()) ||
        !append(first_records)) {
        throw_errno("cannot write " + path);
    }
}

bool EtmFile::append(std::string_view records) {
    const std::uint64_t size = data_size_ + records.size();
    if (!recording::write_whole(file_.get(), data_offset_ + data_size_, records.data(), records.size()) ||
        !overwrite(file_.get(), offsetof(FileHeader, data.size), &size, sizeof size)) {
        return false;
    }
    data_size_ = size;
    return true;
}

void finish_etm_file(const std::string& folder) {
    const std::string path = folder + "/etm.data";
    std::ifstream reader(path, std::ios::binary);
    FileHeader header;
    if (!reader.read(reinterpret_cast<char*>(&header), sizeof header) || header.magic != FileHeader().magic)
        return;
    const std::uint64_t size = size_on_disk(path);
    if (header.size != sizeof header || header.data.offset < sizeof header || header.data.offset > size)
        throw Error("cannot finish " + path + ": its header is damaged; move it away to finish the rest");
    // After a restart, the header can count records that never reached the disk.
    Survey survey =
        survey_records(reader, header.data.offset,
                       header.data.offset + std::min(header.data.size, size - header.data.offset));
    header.data.size = survey.end - header.data.offset;
    set_trace_ids(survey.info, survey.trace_ids);

    const std::map<Feature, std::string> features = make_features(folder, survey);
    std::string table;
    std::string sections;
    for (const auto& [feature, section] : features) {
        header.features[0] |= 1UL << feature;
        append_raw(table, FileSection{survey.end + features.size() * sizeof(FileSection) + sections.size(),
                                      section.size()});
        sections += section;
    }
    const Descriptor file(open(path.c_str(), O_WRONLY | O_NOFOLLOW | O_CLOEXEC));
    if (!file || ftruncate(file.get(), static_cast<off_t>(survey.end)) != 0 ||
        !overwrite(file.get(), survey.info_offset, survey.info.data(), survey.info.size()) ||
        !recording::write_whole(file.get(), survey.end, table.data(), table.size(), sections.data(),
                                sections.size()) ||
        !overwrite(file.get(), 0, &header, sizeof header)) {
        throw_errno("cannot finish " + path);
    }
    bundle_binaries(folder);
}

}  // namespace braid::record
