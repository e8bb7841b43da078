#pragma once

#include "coresight/follower/workspace.hpp"

namespace braid::coresight {

/// All that is known of one source at some point in its stream.
class SourceDecoder {
public:
    virtual ~SourceDecoder() = default;

    virtual void push(const Run& run, Workspace& workspace) = 0;
    /// Under Workspace::takes_paths, call this before another source's run.
    virtual void settle(Workspace& workspace) = 0;
    virtual void reset(Workspace& workspace, std::uint64_t offset) = 0;
    virtual void finish(Workspace& workspace, std::uint64_t offset) = 0;

    virtual std::unique_ptr<SourceDecoder> clone() const = 0;

    /// Whether both would make the same of any further bytes. `other` is for the same source.
    virtual bool same_state(const SourceDecoder& other) const = 0;
};

/// Joins a stream of packets to an `Interpreter`, which has `take(workspace, packet)`, `announce(workspace,
/// reason, offset)` for a start from nothing, and `drain(workspace)`, which gives up what it holds and
/// returns why it ended.
template <class Stream, class Interpreter>
class ProtocolDecoder final : public SourceDecoder {
public:
    explicit ProtocolDecoder(const Source& source)
        : source_(source), stream_(source.config), interpreter_(source) {}

    void push(const Run& run, Workspace& workspace) override {
        if (run.after_barrier | !started_) [[unlikely]]
            start(run, workspace);
        Handler handler = {interpreter_, workspace};
        stream_.push(run, workspace.statistics.sources[run.source], handler);
    }

    void settle([[maybe_unused]] Workspace& workspace) override {
        if constexpr (requires { interpreter_.settle(workspace); }) interpreter_.settle(workspace);
    }

    void reset(Workspace& workspace, std::uint64_t offset) override {
        if (!started_) return;
        interpreter_.drain(workspace);
        stream_ = Stream(source_.config);
        interpreter_ = Interpreter(source_);
        interpreter_.announce(workspace, Reason::reset, offset);
    }

    void finish(Workspace& workspace, std::uint64_t offset) override {
        const Reason reason = interpreter_.drain(workspace);
        if constexpr (!requires { Interpreter::lists_packets; }) {
            workspace.elements.add({.kind = ElementKind::end_of_trace,
                                    .source = *source_.id,
                                    .reason = reason,
                                    .offset = offset});
        }
    }

    std::unique_ptr<SourceDecoder> clone() const override { return std::make_unique<ProtocolDecoder>(*this); }

    bool same_state(const SourceDecoder& other) const override {
        const auto& twin = static_cast<const ProtocolDecoder&>(other);
        return started_ == twin.started_ && stream_ == twin.stream_ && interpreter_ == twin.interpreter_;
    }

private:
    struct Handler {
        Interpreter& interpreter;
        Workspace& workspace;

        void take(const Packet& packet) { interpreter.take(workspace, packet); }

        template <class Parser>
            requires requires(Interpreter& each, Workspace& room, Parser& parser, const Run& run,
                              Statistics::Counts& counts) {
                each.take_in_bulk(room, parser, run, 0U, counts);
            }
        [[gnu::always_inline]] std::uint32_t take_in_bulk(Parser& parser, const Run& run, std::uint32_t index,
                                                          Statistics::Counts& counts) {
            return interpreter.take_in_bulk(workspace, parser, run, index, counts);
        }
    };

    [[gnu::noinline]] void start(const Run& run, Workspace& workspace) {
        if (run.after_barrier) reset(workspace, run.offset(0));
        if (!started_) interpreter_.announce(workspace, Reason::start, run.offset(0));
        started_ = true;
    }

    Source source_;
    Stream stream_;
    Interpreter interpreter_;
    bool started_ = false;
};

/// The interpreter that passes packets on as they are.
class PacketList {
public:
    static constexpr bool lists_packets = true;

    explicit PacketList(const Source& source) : source_(*source.id) {}

    void take(Workspace& workspace, const Packet& packet) const {
        workspace.packets.add(packet).source = source_;
    }
    static void announce(Workspace& /*workspace*/, Reason /*reason*/, std::uint64_t /*offset*/) {}
    static Reason drain(Workspace& /*workspace*/) { return Reason::none; }

    bool operator==(const PacketList&) const = default;

private:
    std::uint8_t source_;
};

enum class Depth { packets, elements };

template <class Stream, class Interpreter>
std::unique_ptr<SourceDecoder> make_protocol_decoder(const Source& source, Depth depth) {
    if (depth == Depth::packets) return std::make_unique<ProtocolDecoder<Stream, PacketList>>(source);
    return std::make_unique<ProtocolDecoder<Stream, Interpreter>>(source);
}

std::unique_ptr<SourceDecoder> make_etm3_decoder(const Source& source, Depth depth);
std::unique_ptr<SourceDecoder> make_ptm_decoder(const Source& source, Depth depth);
std::unique_ptr<SourceDecoder> make_etm4_decoder(const Source& source, Depth depth);
std::unique_ptr<SourceDecoder> make_stm_decoder(const Source& source, Depth depth);
std::unique_ptr<SourceDecoder> make_itm_decoder(const Source& source, Depth depth);

/// A layout, checked, with its sources found by trace ID.
class SourceTable {
public:
    /// Throws Error if the layout cannot be decoded.
    explicit SourceTable(const Layout& layout);

    /// The ID to give unframed bytes.
    std::uint8_t only_source() const { return only_source_; }

    /// Whether the layout names `id` itself.
    bool lists(std::size_t id) const { return listed_[id] != nullptr; }

    /// Null if no source takes `id`.
    const Source* find(std::size_t id) const { return lists(id) ? listed_[id] : any_; }
    std::unique_ptr<SourceDecoder> make_decoder(std::size_t id, Depth depth) const;

private:
    std::vector<Source> sources_;
    std::array<const Source*, source_limit> listed_{};
    const Source* any_ = nullptr;
    std::uint8_t only_source_ = 0;
};

}  // namespace braid::coresight
