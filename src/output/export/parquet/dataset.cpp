// Lays tables out as Hive does: OUT/host=HOST/event=NAME/part-N.parquet.

#include <sys/stat.h>

#include <algorithm>

#include "analysis/chosen_events.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/hash.hpp"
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

    bool is_cut = false;
    const std::string_view valid = as_utf8(text, repaired);
    for (const char letter : valid) {
        const auto code = static_cast<unsigned char>(letter);

        const bool starts_character = (code & 0xC0) != 0x80;
        is_cut |= encoded.size() >= longest && starts_character;
        if (is_cut) continue;
        if (std::isalnum(code) || letter == '_' || letter == '-' || letter == '.') {
            encoded += letter;
        } else {
            encoded += {'%', digits[code >> 4], digits[code & 15]};
        }
    }
    return is_cut ? encoded + "-" + std::to_string(stable_hash(valid) >> 32) : encoded;
}

class Dataset {
public:
    Dataset(PendingOutput& output, const timeline::Catalog& catalog)
        : output_(output), helper_(output.name()), scalar_names_(find_scalar_names(catalog)) {}

    void write(query::Selection& selection) {
        analysis::ChosenEvents chosen(selection, false);
        selection.read([&](const query::Batch& batch) {
            for (const timeline::Event* event : chosen.choose(batch)) {
                const timeline::EventClass& event_class = *event->event_class;
                std::unique_ptr<Table>& table =
                    tables_[std::uint64_t{event->source} << 32 | event_class.index];
                if (!table) {
                    const std::string& host = selection.sources()[event->source].hostname;
                    table =
                        std::make_unique<Table>(event_class, new_file(host, event_class.name), scalar_names_);
                }
                held_ += table->add(*event);
                if (table->group().rows == rows_per_group) send(*table, true);
                if (held_ > most_bytes_held) send_largest();
            }
            for (const timeline::Change& change : batch.changes) {
                const auto* gap = std::get_if<timeline::Gap>(&change);
                if (gap && gap->cause == timeline::Gap::Cause::outside && gap->end == timeline::end_of_time)
                    close(gap->source);
            }
            return true;
        });
        close(std::nullopt);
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

    /// Without a source, those of all.
    void close(std::optional<std::uint32_t> source) {
        for (auto next = tables_.begin(); next != tables_.end();) {
            if (source && next->first >> 32 != *source) {
                ++next;
                continue;
            }
            next->second->group().is_last = true;
            send(*next->second, false);
            next = tables_.erase(next);
        }
    }

    void send(Table& table, bool keep_memory) {
        helper_.send(table.group());
        held_ -= table.size_in_bytes();
        table.clear(keep_memory);
    }

    void send_largest() {
        const auto size_of = [](const auto& entry) { return entry.second->size_in_bytes(); };
        send(*std::ranges::max_element(tables_, {}, size_of)->second, false);
    }

    PendingOutput& output_;
    ParquetHelper helper_;
    std::set<std::string> scalar_names_;
    /// By source and class.
    std::unordered_map<std::uint64_t, std::unique_ptr<Table>> tables_;
    std::map<std::string, unsigned> files_;
    std::size_t held_ = 0;
};

}  // namespace

void write_parquet(std::deque<query::Selection>& machines, PendingOutput& output) {
    Dataset dataset(output, machines.front().catalog());
    for (query::Selection& selection : machines) {
        dataset.write(selection);
    }
    dataset.finish();
}

}  // namespace braid::output
