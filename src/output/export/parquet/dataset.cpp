// Lays tables out as Hive does: OUT/host=HOST/event=NAME/part-N.parquet.

#include <sys/stat.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "output/export/formats.hpp"
#include "output/export/parquet/helper.hpp"
#include "output/export/parquet/table.hpp"

namespace braid::output {
namespace {

constexpr std::uint64_t rows_per_group = 1 << 17;
constexpr std::size_t most_bytes_held = 64 << 20;

/// Percent-encoded, which DuckDB and Spark undo. What would not fit a file name is replaced by its FNV-1a
/// hash.
std::string partition_value(std::string_view text) {
    constexpr std::size_t longest = 220;
    constexpr std::string_view digits = "0123456789ABCDEF";
    std::string repaired;
    std::string encoded;
    std::uint64_t hash = 0xCBF29CE484222325;
    bool is_cut = false;
    for (const char letter : as_utf8(text, repaired)) {
        const auto code = static_cast<unsigned char>(letter);
        hash = (hash ^ code) * 0x100000001B3;
        const bool starts_character = (code & 0xC0) != 0x80;
        is_cut |= encoded.size() >= longest && starts_character;
        if (is_cut) continue;
        if (std::isalnum(code) || letter == '_' || letter == '-' || letter == '.') {
            encoded += letter;
        } else {
            encoded += {'%', digits[code >> 4], digits[code & 15]};
        }
    }
    return is_cut ? encoded + "-" + std::to_string(hash >> 32) : encoded;
}

class Dataset {
public:
    Dataset(PendingOutput& output, const timeline::Catalog& catalog)
        : output_(output), helper_(output.name()), scalar_names_(find_scalar_names(catalog)) {}

    void write(query::Selection& selection, query::Selection::Part& part) {
        selection.read(part, [&](auto, std::span<const timeline::Event* const> selected) {
            for (const timeline::Event* event : selected) {
                const timeline::EventClass& event_class = *event->event_class;
                if (event_class.index >= tables_.size()) tables_.resize(event_class.index + 1);
                std::unique_ptr<Table>& table = tables_[event_class.index];
                if (!table)
                    table = std::make_unique<Table>(event_class, new_file(part.host, event_class.name),
                                                    scalar_names_);
                held_ += table->add(*event);
                if (table->group().rows == rows_per_group) send(*table, true);
                if (held_ > most_bytes_held) send_largest();
            }
            return true;
        });
        for (const std::unique_ptr<Table>& table : std::exchange(tables_, {})) {
            if (!table) continue;
            table->group().is_last = true;
            send(*table, false);
        }
    }

    void finish() { helper_.finish(); }

private:
    /// Each source and each layout of an event has a file of its own.
    std::string new_file(const std::string& host, const std::string& event) {
        std::string path = output_.folder();
        for (const std::string& folder : {"/host=" + partition_value(host.empty() ? "unknown" : host),
                                          "/event=" + partition_value(event)}) {
            path += folder;
            if (mkdir(path.c_str(), 0777) != 0 && errno != EEXIST)
                throw_errno("cannot write " + output_.name());
        }
        return path + "/part-" + std::to_string(files_[path]++) + ".parquet";
    }

    void send(Table& table, bool keep_memory) {
        helper_.send(table.group());
        held_ -= table.size_in_bytes();
        table.clear(keep_memory);
    }

    void send_largest() {
        const auto size_of = [](const std::unique_ptr<Table>& table) {
            return table ? table->size_in_bytes() : 0;
        };
        send(**std::ranges::max_element(tables_, {}, size_of), false);
    }

    PendingOutput& output_;
    ParquetHelper helper_;
    std::set<std::string> scalar_names_;
    /// By class.
    std::vector<std::unique_ptr<Table>> tables_;
    std::map<std::string, unsigned> files_;
    std::size_t held_ = 0;
};

}  // namespace

void write_parquet(query::Selection& selection, PendingOutput& output) {
    Dataset dataset(output, selection.context().catalog);
    for (query::Selection::Part& part : selection.parts()) {
        dataset.write(selection, part);
    }
    dataset.finish();
}

}  // namespace braid::output
