#include "opencsd/tree.hpp"

#include <algorithm>
#include <utility>

#include "opencsd/elements.hpp"

namespace braid::opencsd {

using namespace coresight;

Tree::Tree(Framing framing)
    : is_framed_(framing != Framing::none),
      unpacker_(framing, [this](std::span<const Run> runs) { keep(runs); }) {
    memory_.set_reader([this](std::uint64_t address, std::span<std::uint8_t> buffer, const Context& context,
                              std::uint8_t source) {
        return memory_map_.read(address, buffer, Space::of(context), source);
    });
    workspace_.elements.connect([this](std::span<const Element> elements) { receive(elements); });
    workspace_.packets.connect([this](std::span<const Packet> packets) {
        for (const Packet& packet : packets) {
            log_message(describe_packet(packet, channels_[packet.source]->source.config.protocol));
        }
    });
}

Tree::Channel* Tree::find(std::uint8_t id) const {
    return id < source_limit ? channels_[is_framed_ ? id : only_id_].get() : nullptr;
}

ocsd_err_t Tree::add_decoder(const Config& config, std::uint8_t id, bool follows_code) {
    if (is_framed_ && !OCSD_IS_VALID_CS_SRC_ID(id)) return OCSD_ERR_INVALID_ID;
    if (find(id) != nullptr) return OCSD_ERR_ATTACH_TOO_MANY;
    only_id_ = id;
    channels_[id] = std::make_unique<Channel>(Channel{{config, id, &memory_}, follows_code});
    ocsd_gen_elem_init(&channels_[id]->last, OCSD_GEN_TRC_ELEM_UNKNOWN);
    return OCSD_OK;
}

ocsd_err_t Tree::remove_decoder(std::uint8_t id) {
    if (find(id) == nullptr)
        return is_framed_ && !OCSD_IS_VALID_CS_SRC_ID(id) ? OCSD_ERR_INVALID_ID : OCSD_OK;
    id = *find(id)->source.id;
    channels_[id].reset();
    std::erase_if(waiting_, [id](const Element& element) { return element.source == id; });
    return OCSD_OK;
}

ocsd_err_t Tree::print_packets(std::uint8_t id) {
    if (find(id) == nullptr) return OCSD_ERR_INVALID_PARAM_VAL;
    find(id)->prints_packets = true;
    return OCSD_OK;
}

void Tree::set_output(FnTraceElemIn function, const void* context) {
    output_ = function;
    output_context_ = context;
}

MemoryMap& Tree::change_memory() {
    workspace_.forget_code();
    return memory_map_;
}

ocsd_datapath_resp_t Tree::take(std::uint64_t index, Bytes bytes, std::uint32_t& used) {
    flush();
    for (used = 0; used < bytes.size() && is_flowing();) {
        const std::size_t size =
            std::min<std::size_t>(is_framed_ ? 16 - unpacked_ % 16 : 1, bytes.size() - used);
        index_ = index + used + size;
        unpacked_ += size;
        unpacker_.push(bytes.subspan(used, size));
        used += size;
        advance();
    }
    return response_;
}

ocsd_datapath_resp_t Tree::flush() {
    response_ = OCSD_RESP_CONT;
    advance();
    return response_;
}

ocsd_datapath_resp_t Tree::finish() {
    is_ending_ = true;
    return flush();
}

void Tree::end_channels() {
    for (const std::unique_ptr<Channel>& channel : channels_) {
        if (!channel) continue;
        start(*channel);
        if (channel->elements) channel->elements->finish(workspace_, index_);
        workspace_.elements.flush();
    }
}

void Tree::reset() {
    unpacker_.finish();
    pieces_.clear();
    waiting_.clear();
    made_before_ = 0;
    is_ending_ = false;
    for (const std::unique_ptr<Channel>& channel : channels_) {
        if (channel) reset(*channel);
    }
}

void Tree::reset(Channel& channel) {
    channel.elements.reset();
    channel.packets.reset();
    channel.reported_context.reset();
    channel.announcement.reset();
    channel.was_reset = true;
    workspace_.statistics.sources[is_framed_ ? *channel.source.id : 0] = {};
    if (memory_map_.has_callbacks()) workspace_.forget_code();
}

void Tree::start(Channel& channel) {
    const auto make = [&](Depth depth) {
        return SourceTable({Framing::none, {channel.source}}).make_decoder(*channel.source.id, depth);
    };
    if (channel.follows_code && !channel.elements) channel.elements = make(Depth::elements);
    if (channel.prints_packets && !channel.packets) channel.packets = make(Depth::packets);
}

void Tree::keep(std::span<const Run> runs) {
    for (const Run& run : runs) {
        Piece& piece = pieces_.emplace_back(Piece{run});
        std::copy_n(run.bytes, run.size, piece.bytes.begin());
        piece.run.bytes = piece.bytes.data();
        piece.run.base += index_ - unpacked_;
    }
}

void Tree::advance() {
    while (is_flowing()) {
        if (!waiting_.empty()) {
            const Element element = waiting_.front();
            waiting_.pop_front();
            deliver(element);
            continue;
        }
        if (pieces_.empty()) {
            if (std::exchange(is_ending_, false)) end_channels();
            return;
        }
        Run& run = pieces_.front().run;
        if (Channel* channel = find(run.source)) {
            if (std::exchange(run.after_barrier, false)) reset(*channel);
            if (!decode(*channel, run)) continue;
        }
        pieces_.pop_front();
        made_before_ = 0;
    }
}

/// A memory callback answers for the last context that the client saw. If it is waiting when another comes,
/// the decoder is put back, and this returns false: the piece is decoded again once the client has caught up.
bool Tree::decode(Channel& channel, const Run& run) {
    start(channel);
    if (channel.packets && made_before_ == 0) {
        channel.packets->push(run, workspace_);
        workspace_.packets.flush();
    }
    if (!channel.elements) return true;
    if (output_ == nullptr) {
        log_message("the decode tree has no element callback; call ocsd_dt_set_gen_elem_outfn\n");
        response_ = OCSD_RESP_FATAL_NOT_INIT;
        return true;
    }
    workspace_.trim_block_cache();
    std::unique_ptr<SourceDecoder> before = memory_map_.has_callbacks() ? channel.elements->clone() : nullptr;
    may_pause_ = before != nullptr;
    made_ = 0;
    bool is_whole = true;
    try {
        channel.elements->push(run, workspace_);
        workspace_.elements.flush();
    } catch (const Pause&) {
        channel.elements = std::move(before);
        made_before_ = made_;
        is_whole = false;
    }
    may_pause_ = false;
    const Statistics::Counts& counts = workspace_.statistics.sources[run.source];
    const unsigned skipped_at_once = channel.source.config.protocol <= Protocol::ptm ? 16 : 8;
    if (counts.packets != 0 || counts.unsynchronised_bytes >= skipped_at_once) announce(channel);
    return is_whole;
}

void Tree::receive(std::span<const Element> elements) {
    for (const Element& element : elements) {
        if (has_counterpart(element) && made_ >= made_before_) {
            Channel& channel = *channels_[element.source];
            announce(channel);
            if (element.kind == ElementKind::no_sync && element.reason == Reason::start) {
                channel.announcement = element;
                if (channel.was_reset) channel.announcement->reason = Reason::reset;
            } else if (!is_flowing() && may_pause_ && element.kind == ElementKind::context &&
                       channel.reported_context != element.context()) {
                throw Pause();
            } else {
                offer(element);
            }
        }
        ++made_;
    }
}

void Tree::announce(Channel& channel) {
    if (channel.announcement) offer(*std::exchange(channel.announcement, std::nullopt));
}

void Tree::offer(const Element& element) {
    if (is_flowing()) return deliver(element);
    waiting_.push_back(element);
}

void Tree::deliver(const Element& element) {
    Channel& channel = *channels_[element.source];
    translate(element, channel.source.config.protocol, channel.last);
    if (element.kind == ElementKind::context) channel.reported_context = element.context();
    if (output_ == nullptr) return;
    const auto index = static_cast<ocsd_trc_index_t>(element.offset);
    response_ = std::max(response_, output_(output_context_, index, element.source, &channel.last));
}

}  // namespace braid::opencsd
