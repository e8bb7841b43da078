#include "coresight/etm3/quick_walk.hpp"
#include "coresight/flow/follower.hpp"
#include "coresight/packet_stream.hpp"
#include "coresight/source_decoder.hpp"

namespace braid::coresight::etm3 {
namespace {

/// Turns ETMv3 packets into elements. Each atom is one instruction, so there are no blocks to remember.
class Flow {
public:
    explicit Flow(const Source& source)
        : follower_(source, {}),
          source_(*source.id),
          cycle_accurate_(source.config.etmcr & 1U << 12),
          is_microcontroller_(source.config.profile == Profile::microcontroller) {}

    void announce(Workspace& workspace, Reason reason, std::uint64_t offset) const {
        follower_.emit(workspace, {.kind = ElementKind::no_sync, .reason = reason, .offset = offset});
    }

    /// Follows P-headers without making packets of them.
    std::uint32_t skim(Workspace& workspace, Parser& /*parser*/, const Run& run, std::uint32_t index,
                       Statistics::Counts& counts) {
        const StepTable& table = step_tables[cycle_accurate_];
        std::uint32_t end = index;
        while (end < run.size && table.counts[run.bytes[end]] != 0) {
            end = follow(workspace, run, end);
        }
        counts.packets += end - index;
        return end;
    }

    void take(Workspace& workspace, const Packet& packet) {
        if (packet.has(Packet::cancels)) forget_held();
        if (packet.kind != PacketKind::exception_return || held_count_ != 1 || is_microcontroller_)
            drain(workspace);
        const auto report = [&](ElementKind kind) -> Element& {
            return follower_.emit(workspace,
                                  {.cycles = packet.cycles, .kind = kind, .offset = packet.offset});
        };
        switch (packet.kind) {
            case PacketKind::bad:
                synchronised_ = false;
                lose_address();
                return announce(workspace, packet.reason, packet.offset);
            case PacketKind::instruction_sync:
                return synchronise(workspace, packet);
            case PacketKind::timestamp: {
                Element& timestamp = report(ElementKind::timestamp);
                timestamp.start = packet.value;
                timestamp.end = packet.timestamp;
                return;
            }
            case PacketKind::cycle_count:
                if (synchronised_ || cycle_accurate_)
                    report(ElementKind::cycle_count).flags = Element::has_cycles;
                return;
            default:
                if (!synchronised_) return;
        }
        if (packet.kind == PacketKind::address) branch(workspace, packet);
        if (packet.kind == PacketKind::context)
            follower_.enter(workspace, packet.context, {.offset = packet.offset});
        if (packet.kind == PacketKind::trigger) report(ElementKind::trigger);
        if (packet.kind == PacketKind::exception) report(ElementKind::exception);
        if (packet.kind == PacketKind::exception_return) {
            held_[held_count_++] = {
                .kind = ElementKind::exception_return, .source = source_, .offset = packet.offset};
        }
    }

    Reason drain(Workspace& workspace) {
        for (unsigned index = 0; index < held_count_; ++index) {
            workspace.elements.add(held_[index]);
        }
        forget_held();
        return Reason::none;
    }

    bool operator==(const Flow& other) const {
        return follower_ == other.follower_ && synchronised_ == other.synchronised_ &&
               reported_unknown_ == other.reported_unknown_ &&
               std::ranges::equal(std::span(held_).first(held_count_),
                                  std::span(other.held_).first(other.held_count_));
    }

private:
    void forget_held() { held_count_ = 0; }

    void lose_address() {
        follower_.lose_track();
        reported_unknown_ = false;
    }

    void go_to(const Packet& packet) {
        follower_.go_to(packet.address, packet.isa);
        reported_unknown_ = false;
    }

    void synchronise(Workspace& workspace, const Packet& packet) {
        if (!synchronised_ || packet.reason != Reason::none) {
            follower_.emit(workspace, {.kind = ElementKind::trace_on,
                                       .reason = std::max(packet.reason, Reason::start),
                                       .offset = packet.offset});
        }
        synchronised_ = true;
        go_to(packet);
        const std::uint16_t flags = packet.has(Packet::has_cycles) ? Element::has_cycles : 0;
        follower_.enter(workspace, packet.context,
                        {.cycles = packet.cycles, .flags = flags, .offset = packet.offset});
    }

    void branch(Workspace& workspace, const Packet& packet) {
        go_to(packet);
        if (packet.has(Packet::has_context) && packet.context != follower_.context()) {
            follower_.enter(workspace, packet.context, {.offset = packet.offset});
        }
        if (!packet.has(Packet::has_exception)) return;
        follower_.emit(workspace, {.count = static_cast<std::uint32_t>(packet.value),
                                   .kind = ElementKind::exception,
                                   .offset = packet.offset});
    }

    /// Follows one row of P-headers, and returns the index after it.
    [[gnu::noinline]] std::uint32_t follow(Workspace& workspace, const Run& run, std::uint32_t index) {
        // Whether one element is held cannot be predicted, so it is copied either way.
        if (held_count_ > 1) drain(workspace);
        Element* const first = workspace.elements.reserve(1);
        *first = held_[0];
        workspace.elements.extend_to(first + std::exchange(held_count_, 0));

        Code& code = follower_.code(workspace);
        Steps steps;
        index = steps.spread(step_tables[cycle_accurate_], run, index);
        const std::uint8_t* const last = steps.steps.data() + steps.count;
        for (const std::uint8_t* step = steps.steps.data(); step != last;) {
            if (follower_.knows_address() && follower_.isa() <= Isa::t32)
                step = follow_quickly(workspace, code, steps, step);
            if (step != last) {
                step = follow_slowly(workspace, code, steps, step);
            } else {
                hold_last(workspace, last[-1] & step_is_instruction);
            }
        }
        return index;
    }

    void hold_last(Workspace& workspace, bool is_range) {
        held_[0] = workspace.elements.last();
        held_count_ = is_range;
        workspace.elements.drop(held_count_);
    }

    /// Returns the first step that it leaves undone.
    const std::uint8_t* follow_quickly(Workspace& workspace, Code& code, const Steps& steps,
                                       const std::uint8_t* step) {
        const Memory::Window& window = code.window_at(follower_.address());
        const Tag shared = {.source = source_, .flags = cycle_flag()};
        QuickWalk walk = {workspace.elements.reserve(steps.count), follower_.address(), step};
        if (follower_.isa() == Isa::t32) {
            walk.follow<Isa::t32>(window, steps, shared);
        } else {
            walk.follow<Isa::a32>(window, steps, shared);
        }
        workspace.elements.extend_to(walk.out);
        follower_.go_to(walk.address, follower_.isa());
        if (walk.lost) follower_.lose_track();
        return walk.step;
    }

    /// Follows any one step, or without an address the rest of its packet. Returns the next.
    [[gnu::noinline]] const std::uint8_t* follow_slowly(Workspace& workspace, Code& code, const Steps& steps,
                                                        const std::uint8_t* step) {
        const std::uint8_t* const last = steps.steps.data() + steps.count;
        const std::uint8_t place = Steps::place_of(step);
        const bool is_instruction = *step & step_is_instruction;
        if (follower_.knows_address()) {
            const std::uint64_t address = follower_.address();
            Block block = {{.start = address, .end = address, .kind = ElementKind::cycle_count}};
            if (is_instruction) block = code.walk_straight(address, follower_.isa(), 1);
            block.range.cycles = *step / step_cycle;
            block.range.flags |= cycle_flag() | (*step & step_executed);
            block.range.offset = steps.base + place;
            if (block.range.reason != Reason::none) {
                follower_.give_up(workspace, block.range);
            } else {
                follower_.emit(workspace, block.range);
                if (is_instruction) follower_.move_past(block.range, block.target);
            }
            if (++step == last) hold_last(workspace, workspace.elements.last().kind == ElementKind::range);
            return step;
        }
        const bool is_news = !reported_unknown_ && is_instruction;
        Element element = {.kind = is_news ? ElementKind::unknown_address : ElementKind::cycle_count,
                           .flags = cycle_flag(),
                           .offset = steps.base + place};
        for (; step != last && Steps::place_of(step) == place; ++step) {
            element.cycles += *step / step_cycle;
        }
        if (cycle_accurate_ || (is_news && synchronised_)) follower_.emit(workspace, element);
        reported_unknown_ = true;
        return step;
    }

    std::uint16_t cycle_flag() const { return cycle_accurate_ ? Element::has_cycles : 0; }

    Follower follower_;
    /// The last instruction and an exception return after it, which the next packet may cancel.
    std::array<Element, 2> held_{};
    unsigned held_count_ = 0;
    std::uint8_t source_;
    bool cycle_accurate_;
    bool is_microcontroller_;
    bool synchronised_ = false;
    bool reported_unknown_ = false;
};

}  // namespace
}  // namespace braid::coresight::etm3

namespace braid::coresight {

std::unique_ptr<SourceDecoder> make_etm3_decoder(const Source& source, Depth depth) {
    return make_protocol_decoder<PacketStream<etm3::Parser>, etm3::Flow>(source, depth);
}

}  // namespace braid::coresight
