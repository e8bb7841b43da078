#include "formats/ftrace/writer.hpp"

#include <zlib.h>
#include <zstd.h>

namespace braid::test {
namespace {

constexpr std::size_t page_size = 4096;

std::string compressed_block(Abi abi, const std::string& compression, std::string_view plain) {
    std::string packed(plain.size() + 1024, '\0');
    uLongf size = packed.size();
    if (compression == "zstd") {
        size = ZSTD_compress(packed.data(), size, plain.data(), plain.size(), 1);
    } else {
        compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(plain.data()),
                 plain.size());
    }
    return ByteWriter(abi).u32(size).u32(plain.size()).add(packed.substr(0, size)).bytes();
}

std::string compressed_chunks(Abi abi, const std::string& compression, std::string_view pages) {
    constexpr std::size_t chunk_size = 10 * page_size;
    ByteWriter chunks = ByteWriter(abi).u32((pages.size() + chunk_size - 1) / chunk_size);
    for (std::size_t start = 0; start < pages.size(); start += chunk_size) {
        chunks.add(compressed_block(abi, compression, pages.substr(start, chunk_size)));
    }
    return chunks.bytes();
}

std::size_t next_page(std::size_t offset) {
    return offset + -offset % page_size;
}

}  // namespace

ByteWriter& RingWriter::header(unsigned type, std::uint64_t delta) {
    delta &= (1 << 27) - 1;
    return entries_.u32(abi_.is_big() ? type << 27 | delta : delta << 5 | type);
}

RingWriter& RingWriter::add(std::uint64_t time, std::string_view record) {
    if (entries_.size() + record.size() + 48 > page_size) finish();
    if (entries_.size() == 0) page_time_ = time_ = time;
    if (const auto high = (time - time_) >> 27) {
        header(30, time - time_).u32(high);
        time_ = time;
    }
    const std::size_t words = (record.size() + 3) / 4;
    header(words <= 28 ? words : 0, time - time_);
    if (words > 28) entries_.u32(words * 4 + 4);
    entries_.add(record).align(4);
    time_ = time;
    return *this;
}

RingWriter& RingWriter::set_time(std::uint64_t time) {
    header(31, time).u32(time >> 27);
    time_ = time;
    return *this;
}

RingWriter& RingWriter::add_discarded(std::uint64_t time) {
    header(29, time - time_).u32(12).u64(-1);
    time_ = time;
    return *this;
}

RingWriter& RingWriter::lose(std::optional<std::uint64_t> count) {
    finish();
    has_loss_ = true;
    lost_ = count;
    return *this;
}

const std::string& RingWriter::finish() {
    if (entries_.size() == 0) return pages_;
    const std::uint64_t flags = !has_loss_ ? 0 : lost_ ? 3U << 30 : 1U << 31;
    pages_ += ByteWriter(abi_)
                  .u64(page_time_)
                  .word(entries_.size() | flags)
                  .add(entries_.bytes())
                  .word(has_loss_ ? lost_.value_or(0) : 0)
                  .align(page_size)
                  .bytes();
    entries_ = ByteWriter(abi_);
    has_loss_ = false;
    return pages_;
}

std::string TraceDat::version_6() const {
    const Kernel kernel(abi);
    ByteWriter file = ByteWriter(abi).add(kernel.preamble("6"));
    for (const auto& section : kernel.sections()) {
        file.add(section);
    }
    file.u32(instances[0].cpus.size()).string("options  ").u16(4).u32(0);
    for (const auto& [id, content] : options) {
        file.u16(id).counted(content, 4);
    }
    // The header takes the first two pages, and each further instance's table one of its own.
    std::size_t offset = 2 * page_size;
    for (const auto& instance : instances) {
        if (!instance.name.empty()) {
            file.u16(3).counted(ByteWriter(abi).u64(offset).string(instance.name).bytes(), 4);
            offset += page_size;
        }
        for (const auto& pages : instance.cpus) {
            offset += pages.size();
        }
    }
    file.u16(0);
    for (const auto& instance : instances) {
        offset = instance.name.empty() ? 2 * page_size : file.size() + page_size;
        const std::size_t start = offset;
        file.string("flyrecord");
        for (const auto& pages : instance.cpus) {
            file.u64(offset).u64(pages.size());
            offset += pages.size();
        }
        file.counted("counter [" + clock + "] uptime\n", 8);
        file.padded("", start - file.size());
        for (const auto& pages : instance.cpus) {
            file.add(pages);
        }
    }
    return file.bytes();
}

std::string TraceDat::version_7(const std::string& compression) const {
    const Kernel kernel(abi);
    const bool compresses = compression != "none";
    const auto start = ByteWriter(abi).add(kernel.preamble("7")).string(compression).string("").bytes();
    ByteWriter file = ByteWriter(abi).add(start).u64(0);
    ByteWriter list(abi);
    int id = 16;
    for (const auto& section : kernel.sections()) {
        list.u16(id).u32(8).u64(file.size());
        file.u16(id++)
            .u16(compresses)
            .u32(0)
            .counted(compresses ? compressed_block(abi, compression, section) : section, 8);
    }
    list.u16(8).u32(4).u32(instances[0].cpus.size());
    for (const auto& [option, content] : options) {
        list.u16(option).counted(content, 4);
    }
    for (const auto& instance : instances) {
        ByteWriter option = ByteWriter(abi)
                                .u64(file.size())
                                .string(instance.name)
                                .string(clock)
                                .u32(page_size)
                                .u32(instance.cpus.size());
        std::string data;
        const std::size_t data_start = file.size() + 16;
        for (std::size_t cpu = 0; cpu < instance.cpus.size(); ++cpu) {
            data.resize(next_page(data_start + data.size()) - data_start);
            const auto bytes =
                compresses ? compressed_chunks(abi, compression, instance.cpus[cpu]) : instance.cpus[cpu];
            option.u32(cpu).u64(data_start + data.size()).u64(bytes.size() - (compresses ? 4 : 0));
            data += bytes;
        }
        file.u16(3).u16(compresses).u32(0).counted(data, 8);
        list.u16(3).counted(option.bytes(), 4);
    }
    const auto pointer = ByteWriter(abi).u64(file.size()).bytes();
    file.u16(0).u16(0).u32(0).counted(list.u16(0).u32(8).u64(0).bytes(), 8);
    return std::string(file.bytes()).replace(start.size(), 8, pointer);
}

TraceDat every_kind_of_entry(Abi abi) {
    constexpr std::uint64_t second = 1'000'000'000;
    const Kernel kernel(abi);
    RingWriter first(abi);
    first.add(5 * second, kernel.sched_switch(41, 42))
        .add(5 * second + 20, kernel.mixed(42, 9, std::string(150, 'p')));
    first.add_discarded(5 * second + 25)
        .add(8 * second, kernel.bprint(42))
        .lose(17)
        .add(9 * second, kernel.bputs(42));
    RingWriter other(abi);
    other.add(5 * second + 10, kernel.print(41, "hello"))
        .set_time(7 * second)
        .add(7 * second + 1, kernel.function(41));
    other.lose(std::nullopt).add(10 * second, kernel.stack(41));
    return {abi, {{"", {first.finish(), other.finish()}}}};
}

}  // namespace braid::test
