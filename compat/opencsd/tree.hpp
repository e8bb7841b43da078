#pragma once

#include <deque>

#include "coresight/source_decoder.hpp"
#include "opencsd/memory_map.hpp"

namespace braid::opencsd {

/// Writes to OpenCSD's default logger, of which a process has one.
void log_message(const std::string& text);

/// A decode tree. Like OpenCSD's, it takes a frame at a time, or a byte without frames, and takes no more
/// once the client says to wait. perf flushes only while input remains, so what it prints depends on that.
class Tree {
public:
    explicit Tree(coresight::Framing framing);

    ocsd_err_t add_decoder(const coresight::Config& config, std::uint8_t id, bool follows_code);
    ocsd_err_t remove_decoder(std::uint8_t id);
    ocsd_err_t print_packets(std::uint8_t id);
    void set_output(FnTraceElemIn function, const void* context);
    MemoryMap& change_memory();

    ocsd_datapath_resp_t take(std::uint64_t index, Bytes bytes, std::uint32_t& used);
    ocsd_datapath_resp_t flush();
    ocsd_datapath_resp_t finish();
    void reset();

private:
    struct Channel {
        coresight::Source source;
        bool follows_code = false;
        bool prints_packets = false;
        /// Made when the first byte comes.
        std::unique_ptr<coresight::SourceDecoder> elements, packets;
        bool was_reset = false;
        /// The first NO_SYNC, which waits for a packet or for enough bytes to skip.
        std::optional<coresight::Element> announcement;
        std::optional<coresight::Context> reported_context;
        ocsd_generic_trace_elem last{};
    };

    /// One source's part of a frame.
    struct Piece {
        coresight::Run run;
        std::array<std::uint8_t, 16> bytes;
    };

    /// Leaves the decoder before it reads memory in a context that the client has not been told of.
    struct Pause {};

    Channel* find(std::uint8_t id) const;
    bool is_flowing() const { return OCSD_DATA_RESP_IS_CONT(response_); }
    void start(Channel& channel);
    void reset(Channel& channel);
    void keep(std::span<const coresight::Run> runs);
    void advance();
    void end_channels();
    bool decode(Channel& channel, const coresight::Run& run);
    void receive(std::span<const coresight::Element> elements);
    void announce(Channel& channel);
    void offer(const coresight::Element& element);
    void deliver(const coresight::Element& element);

    bool is_framed_;
    coresight::FrameUnpacker unpacker_;
    MemoryMap memory_map_;
    coresight::Memory memory_;
    coresight::Workspace workspace_;
    std::array<std::unique_ptr<Channel>, coresight::source_limit> channels_;
    std::uint8_t only_id_ = 0;
    FnTraceElemIn output_ = nullptr;
    const void* output_context_ = nullptr;

    std::uint64_t unpacked_ = 0;
    std::uint64_t index_ = 0;  ///< The client's number for the byte after those unpacked
    ocsd_datapath_resp_t response_ = OCSD_RESP_CONT;
    std::deque<Piece> pieces_;
    std::deque<coresight::Element> waiting_;
    /// Of the first piece's elements: how many this attempt has made, and how many a paused one had.
    std::size_t made_ = 0;
    std::size_t made_before_ = 0;
    bool may_pause_ = false;
    bool is_ending_ = false;
};

}  // namespace braid::opencsd
