#pragma once

#include <set>

#include "output/export/parquet/row_group.hpp"
#include "text/buffer.hpp"
#include "timeline/catalog.hpp"

namespace braid::output {

/// The names that some class uses for a column other than a list. A query over several events can reconcile
/// any types but those two, so a list of such a name gets another.
std::set<std::string> find_scalar_names(const timeline::Catalog& catalog);

/// Collects the events of one class as typed columns.
class Table {
public:
    Table(const timeline::EventClass& event_class, std::string path,
          const std::set<std::string>& scalar_names);

    /// Returns about how many bytes it took.
    std::size_t add(const timeline::Event& event);
    RowGroup& group() { return group_; }
    std::size_t size_in_bytes() const { return size_; }
    /// After the group has been sent.
    void clear(bool keep_memory);

private:
    void add_value(Column& column, const timeline::Value& value);
    void add_list(Column& column, const timeline::Value& list);
    void add_text(Column& column, const timeline::Value& value);
    void add_bytes(Column& column, std::string_view bytes);
    void note_presence(Column& column, bool is_present) const;

    RowGroup group_;
    /// Those of the columns after the common ones.
    std::vector<const timeline::Field*> fields_;
    std::size_t size_ = 0;
    TextBuffer json_;
    std::string scratch_;
    const std::string* last_thread_ = nullptr;
    std::string thread_text_;
};

}  // namespace braid::output
