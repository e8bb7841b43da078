#include "output/listing/item_block.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/escape.hpp"
#include "base/progress.hpp"
#include "output/listing/flow_output.hpp"

namespace braid::listing {

void ItemBlock::add(const Buffer& buffer, std::span<const coresight::Element> elements,
                    const execution::Owner& owner, bool names_thread) {
    if (names_thread || groups_.empty() || groups_.back().buffer != &buffer ||
        groups_.back().owner.space != owner.space)
        groups_.push_back({&buffer, owner, names_thread});
    groups_.back().count += elements.size();
    elements_.insert(elements_.end(), elements.begin(), elements.end());
}

void ItemBlock::add(const Buffer& buffer, const coresight::Packet& packet) {
    if (groups_.empty() || groups_.back().buffer != &buffer) groups_.push_back({&buffer});
    ++groups_.back().count;
    packets_.push_back(packet);
}

void ItemBlock::name_thread(const coresight::Element& element, const execution::Owner& owner) {
    const std::string line =
        format_ == Format::jsonl
            ? fmt::format(R"({{"name":"thread","source":{},"offset":{},"fields":{{{}"name":{}}}}})"
                          "\n",
                          element.source, element.offset, json_origin(owner),
                          json_string(owner.thread->name_text()))
            : fmt::format("{:08x} {:02x} thread {} cpu={}\n", element.offset, element.source,
                          describe_thread(*owner.thread), owner.cpu);
    end_ = put(text_.room(end_, line.size()), line);
}

void ItemBlock::format() {
    std::size_t done = 0;
    for (const auto& [buffer, owner, names_thread, count] : groups_) {
        if (std::exchange(named_, buffer) != buffer) fields_.name_buffer(*buffer);
        if (!packets_.empty()) {
            end_ = fields_.write(std::span(packets_).subspan(done, count), text_, end_);
        } else if (format_ == Format::opencsd) {
            end_ = write_opencsd(std::span(elements_).subspan(done, count), *buffer, text_, end_);
        } else {
            if (names_thread) name_thread(elements_[done], owner);
            end_ = fields_.write(std::span(elements_).subspan(done, count), *owner.space, text_, end_);
        }
        done += count;
    }
    Progress::advance(done);
}

void ItemBlock::write() {
    write_standard_output({text_.begin(), end_});
    end_ = text_.begin();
    groups_.clear();
    elements_.clear();
    packets_.clear();
}

}  // namespace braid::listing
