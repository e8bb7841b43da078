#pragma once

#include "output/listing/writers.hpp"

namespace braid::listing {

/// Elements or packets of a perf.data that wait to be formatted. See output::Blocks.
class ItemBlock {
public:
    /// `buffer` is any of the file's.
    ItemBlock(Format format, const Buffer& buffer, const Images& images)
        : format_(format), fields_(format, buffer, images), named_(&buffer) {}

    /// With `names_thread`, a line about the owner comes first.
    void add(const Buffer& buffer, std::span<const coresight::Element> elements,
             const execution::Owner& owner, bool names_thread);
    void add(const Buffer& buffer, const coresight::Packet& packet);

    /// By the usual length of a line, which is more than its item takes.
    std::size_t size() const { return (elements_.size() + packets_.size()) * 64; }
    void format();
    void write();

private:
    /// Items that follow each other, of one buffer and owner.
    struct Group {
        const Buffer* buffer;
        execution::Owner owner;
        bool names_thread = false;
        std::size_t count = 0;
    };

    void name_thread(const coresight::Element& element, const execution::Owner& owner);

    Format format_;
    FieldWriter fields_;
    const Buffer* named_;
    std::vector<Group> groups_;
    /// One of the two stays empty.
    std::vector<coresight::Element> elements_;
    std::vector<coresight::Packet> packets_;
    TextBuffer text_;
    char* end_ = text_.begin();
};

}  // namespace braid::listing
