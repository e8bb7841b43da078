#pragma once

#include "formats/capture/firmware/feed.hpp"
#include "formats/capture/firmware/messages.hpp"

namespace braid::capture {

/// The exceptions of an M-profile core's instruction trace, from its packets alone.
class EtmExceptionReader final : public MessageReader {
public:
    EtmExceptionReader(const SourceTrace& trace, Dating dating);

private:
    bool advance() override { return feed_.advance(); }
    void take(const coresight::Packet& packet);

    Feed<coresight::Packet> feed_;
    coresight::Protocol protocol_;
    bool has_returned_ = false;
    bool has_started_ = false;
};

}  // namespace braid::capture
