// libipt's query decoder reads the packets, keeps time and works round the processors' errata. Its decoders
// that follow code are not used: they give up until the next PSB wherever a binary is missing, and they
// decode an instruction again each time it runs. The rules are those of the Intel SDM, volume 3, "Intel
// Processor Trace".

#include <algorithm>
#include <utility>

#include "formats/perf/intel_pt/capture.hpp"

namespace braid::perf::intel_pt {
namespace {

using execution::InstructionType;
using Kind = execution::Step::Kind;

/// The processor keeps this many return addresses, and traces a return to the newest as a taken branch.
class ReturnStack {
public:
    void push(std::uint64_t address) { addresses_[++top_ % depth] = address; }
    /// 0 if the call was not seen.
    std::uint64_t pop() { return std::exchange(addresses_[top_-- % depth], 0); }

private:
    static constexpr unsigned depth = 64;

    std::uint64_t addresses_[depth]{};
    unsigned top_ = 0;
};

class Decoder final : public execution::PieceDecoder {
public:
    Decoder(Capture& capture, const Segment& segment, bool wants_times)
        : capture_(capture),
          code_map_(*capture.trace.code_map),
          segment_(segment),
          wants_times_(wants_times),
          bytes_(gather(segment.fragments)),
          query_(nullptr, pt_qry_free_decoder) {
        pt_config config = capture.config;
        config.begin = bytes_.data();
        config.end = bytes_.data() + bytes_.size();
        query_.reset(pt_qry_alloc_decoder(&config));
        if (capture.conversion) time_ = segment.times.begin;
    }

    bool advance(execution::Lanes& lanes) override {
        if (const auto lock = code_map_.lock(); !capture_.idle_code.empty()) {
            code_ = std::move(capture_.idle_code.back());
            capture_.idle_code.pop_back();
        }
        if (!code_) code_ = std::make_unique<CodeOfBothModes>();
        if (!std::exchange(lane_, &lanes.lane(0))) begin();
        for (int count = 0; count < 2048 && state_ != State::finished; ++count) {
            step();
        }
        account();
        const auto lock = code_map_.lock();
        capture_.idle_code.push_back(std::move(code_));
        return state_ != State::finished;
    }

private:
    using Ending = Block::Ending;

    enum class State : std::uint8_t {
        off,
        following,
        adrift,  ///< Tracing is on, but the place is not known until the trace gives an address
        finished,
    };

    /// More than this without a word from the trace is a loop of jumps.
    static constexpr unsigned most_direct_branches = 4096;

    void begin() {
        choose_owner();
        if (segment_.follows_loss) add({.kind = Kind::lost});
        synchronise();
    }

    void synchronise() {
        returns_ = {};
        interrupted_at_ = 0;
        event_.reset();
        std::uint64_t address = 0;
        for (std::uint64_t last = UINT64_MAX; (status_ = pt_qry_sync_forward(query_.get(), &address)) < 0;) {
            std::uint64_t place = last;
            pt_qry_get_sync_offset(query_.get(), &place);
            if (status_ == -pte_eos || std::exchange(last, place) == place) return finish();
        }
        state_ = State::off;
        if (!(status_ & pts_ip_suppressed)) go_to(address);
    }

    void step() {
        while (!event_ && status_ >= 0 && status_ & pts_event_pending) {
            fetch_event();
        }
        if (status_ < 0 && status_ != -pte_eos) return recover();
        if (state_ == State::following) return follow();
        if (event_) return take_event();
        if (status_ < 0 || status_ & pts_eos) return finish();
        drift();
    }

    /// Keeps the next event if it bears on the flow.
    void fetch_event() {
        pt_event event{};
        status_ = pt_qry_event(query_.get(), &event, sizeof event);
        if (status_ < 0) return;
        if (event.type <= ptev_async_branch || event.type == ptev_overflow) event_ = event;
        if (event.type != ptev_exec_mode) return;
        // This comes before the branch that changes the mode.
        next_mode_ = event.variant.exec_mode.mode;
        next_mode_at_ = event.variant.exec_mode.ip;
        if (event.ip_suppressed) mode_ = next_mode_;
        // A PSB says where execution is, which gets a decoder that has lost its place going again.
        if (event.status_update && !event.ip_suppressed && state_ == State::adrift) go_to(next_mode_at_);
    }

    /// Where the waiting event interrupts execution, or the next segment takes over; 0 if nowhere.
    std::uint64_t stop_address() const {
        if (!event_) return status_ < 0 || status_ & pts_eos ? segment_.next_address : 0;
        switch (event_->type) {
            case ptev_disabled:
                return 0;
            case ptev_async_disabled:
                return event_->variant.async_disabled.at;
            case ptev_async_branch:
                return event_->variant.async_branch.from;
            default:
                return address_;
        }
    }

    void follow() {
        if (address_ == next_mode_at_) mode_ = next_mode_;
        const std::uint64_t stop = stop_address();
        if (stop == address_ && stop != 0) return event_ ? take_event() : finish();
        if (stop == 0 && !event_ && (status_ < 0 || status_ & pts_eos)) return finish();
        if (!region_.holds(address_)) region_ = owner_.space->region_at(address_);
        const std::uint64_t offset = address_ - region_.start;
        if (offset >= region_.code.size() || mode_ < ptem_32bit) return miss_code();
        Code& code = mode_ == ptem_64bit ? code_->of_64_bits : code_->of_32_bits;
        const Block& block = code.block_at(region_.code.subspan(offset));
        if (stop != 0 && stop - address_ < block.length) {
            const Block part = code.decode(clip(region_.code, offset, stop - address_));
            if (address_ + part.length != stop) return contradict();
            return run(part, InstructionType::other, false);
        }
        if (block.count == 0) return contradict();
        if (block.ending == Ending::none) return run(block, InstructionType::other, false);
        branch(block);
    }

    void branch(const Block& block) {
        constexpr InstructionType types[] = {InstructionType::other,
                                             InstructionType::branch,
                                             InstructionType::branch,
                                             InstructionType::call,
                                             InstructionType::indirect_branch,
                                             InstructionType::indirect_call,
                                             InstructionType::function_return,
                                             InstructionType::other,
                                             InstructionType::exception_return,
                                             InstructionType::indirect_branch};
        const InstructionType type = types[static_cast<int>(block.ending)];
        const std::uint64_t end = address_ + block.length;
        std::uint64_t target =
            mode_ == ptem_64bit ? end + block.displacement : std::uint32_t(end + block.displacement);
        const bool is_direct = block.ending == Ending::jump || block.ending == Ending::call;
        const bool leaves = event_ && event_->type == ptev_disabled &&
                            (!is_direct || (!event_->ip_suppressed && event_->variant.disabled.ip == target));
        int taken = 1;
        if (is_direct) {
            if (++direct_branches_ > most_direct_branches) return contradict();
        } else if (leaves) {
            taken = event_->ip_suppressed || block.ending != Ending::conditional ||
                    event_->variant.disabled.ip != end;
        } else if (event_ || !ask(block.ending, taken, target)) {
            return contradict();
        }
        // A call to the next instruction only fetches its address, and the processor does not stack it.
        const bool is_true_call = is_call(type) && !(block.ending == Ending::call && block.displacement == 0);
        if (is_true_call) returns_.push(end);
        run(block, is_call(type) && !is_true_call ? InstructionType::branch : type, taken != 0);
        if (block.ending == Ending::far_call) enter_kernel(end);
        if (block.ending == Ending::far_return) add({.kind = Kind::exception_return});
        if (leaves) return take_event();
        if (taken) address_ = target;
        if (block.ending >= Ending::far_call) choose_owner();
        if (target == 0 && taken) lose();
    }

    /// Asks the trace what a branch did. `target` becomes 0 if that cannot be known.
    bool ask(Ending ending, int& taken, std::uint64_t& target) {
        int status = -pte_bad_query;
        if (ending == Ending::conditional || ending == Ending::function_return)
            status = pt_qry_cond_branch(query_.get(), &taken);
        if (ending == Ending::function_return) {
            target = returns_.pop();
            if (status >= 0 && !taken) {
                status_ = status;
                return false;
            }
        }
        if (status == -pte_bad_query && ending != Ending::conditional) {
            target = 0;
            status = pt_qry_indirect_branch(query_.get(), &target);
        }
        if (status != -pte_bad_query) status_ = status;
        direct_branches_ = 0;
        if (status >= 0) follow_time();
        return status >= 0;
    }

    void run(const Block& block, InstructionType type, bool taken) {
        const std::uint64_t start = std::exchange(address_, address_ + block.length);
        add({.start = start,
             .end = address_,
             .count = block.count,
             .type = type,
             .size = block.last_size,
             .set =
                 mode_ == ptem_64bit ? execution::InstructionSet::x86_64 : execution::InstructionSet::x86_32,
             .taken = taken});
    }

    /// Skips branch outcomes up to the next address.
    void drift() {
        int taken = 0;
        status_ = pt_qry_cond_branch(query_.get(), &taken);
        if (status_ != -pte_bad_query) return;
        std::uint64_t target = 0;
        status_ = pt_qry_indirect_branch(query_.get(), &target);
        if (status_ >= 0 && !(status_ & pts_ip_suppressed)) go_to(target);
    }

    void take_event() {
        const pt_event event = *std::exchange(event_, std::nullopt);
        if (event.type == ptev_async_branch || event.type == ptev_async_disabled) {
            if (state_ == State::following) enter_kernel(address_);
        } else if (event.type == ptev_overflow) {
            lose();
        }
        if (event.has_tsc) set_time(event.tsc);
        if (event.type == ptev_disabled || event.type == ptev_async_disabled) {
            add({.kind = Kind::pause});
            account();
            missing_ = nullptr;
            state_ = State::off;
        } else if (event.ip_suppressed) {
            state_ = State::adrift;
        } else {
            go_to(event.type == ptev_enabled    ? event.variant.enabled.ip
                  : event.type == ptev_overflow ? event.variant.overflow.ip
                                                : event.variant.async_branch.to);
        }
    }

    void enter_kernel(std::uint64_t return_address) {
        add({.start = return_address, .kind = Kind::exception});
        if (return_address >> 63) return;
        interrupted_at_ = return_address;
        interrupted_returns_ = returns_;
    }

    /// The trace has given an address that no code led to.
    void go_to(std::uint64_t address) {
        // Unseen code that comes back to where it interrupted has returned from all its calls.
        if (state_ == State::adrift)
            returns_ = address == interrupted_at_ ? interrupted_returns_ : ReturnStack();
        account();
        follow_time();
        choose_owner();
        address_ = address;
        direct_branches_ = 0;
        state_ = State::following;
    }

    void miss_code() {
        account();
        if (missing_ != region_.module) add({.start = address_, .kind = Kind::unreadable});
        missing_ = region_.module;
        losses.files[missing_].was_missed = true;
        state_ = State::adrift;
    }

    void contradict() {
        if (status_ >= 0) ++losses.files[region_.module].contradictions;
        lose();
    }

    void lose() {
        add({.kind = Kind::lost});
        returns_ = {};
        interrupted_at_ = 0;
        state_ = State::adrift;
    }

    void recover() {
        const auto [fragment, offset] = locate();
        losses.damage.emplace_back(
            fragment->chunk.file_offset + offset,
            std::string(pt_errstr(pt_errcode(status_))) + "; skipped to the next synchronisation point");
        if (state_ != State::adrift) add({.kind = Kind::lost});
        synchronise();
    }

    void finish() {
        if (!segment_.is_continued) add({.kind = Kind::pause});
        if (segment_.is_continued && state_ == State::following && wants_times_)
            lane_->stamp(segment_.times.end);
        state_ = State::finished;
    }

    void add(const execution::Step& step) {
        if (missing_ && step.kind == Kind::run) missing_ = nullptr;
        lane_->add(step);
    }

    void follow_time() {
        std::uint64_t counter = 0;
        if (capture_.conversion && pt_qry_time(query_.get(), &counter, nullptr, nullptr) >= 0)
            set_time(counter);
    }

    void set_time(std::uint64_t counter) {
        if (!capture_.conversion || std::exchange(counter_, counter) == counter) return;
        time_ = capture_.time_of(counter, segment_.fragments.front().chunk);
        if (wants_times_) lane_->stamp(time_);
        // Only the kernel switches threads, and it lies in the upper half.
        if (address_ >> 63) choose_owner();
    }

    std::uint64_t position() const {
        std::uint64_t offset = 0;
        pt_qry_get_offset(query_.get(), &offset);
        return state_ == State::finished ? bytes_.size() : offset;
    }

    /// The fragment of the packet that was read last, and the place in it.
    std::pair<const Fragment*, std::uint64_t> locate() {
        const std::uint64_t place = std::max(position(), fragment_start_);
        while (fragment_ + 1 < segment_.fragments.size() &&
               place - fragment_start_ > segment_.fragments[fragment_].chunk.bytes.size()) {
            fragment_start_ += segment_.fragments[fragment_++].chunk.bytes.size();
        }
        return {&segment_.fragments[fragment_], place - fragment_start_};
    }

    void choose_owner() {
        const auto& [chunk, slice] = *locate().first;
        const execution::Time moment = capture_.conversion ? time_ : slice->end;
        const auto lock = code_map_.lock();
        // A trace of chosen threads has an AUX record at each switch, and one of whole processors does not.
        const bool trusts_switches = capture_.conversion && chunk.cpu != timeline::no_id;
        const execution::Thread* running =
            trusts_switches ? code_map_.history().running_on(chunk.cpu, moment) : nullptr;
        const execution::Thread* thread = chunk.tid != timeline::no_id || !running
                                              ? code_map_.history().find_thread(slice->tid, slice->end)
                                              : running;
        if (!thread) thread = running ? running : code_map_.history().find_thread(chunk.tid, slice->end);
        const execution::Owner owner =
            code_map_.owner(code_map_.history().or_stand_in(thread, chunk.cpu), chunk.cpu, moment);
        if (owner.space != owner_.space) region_ = {};
        lane_->enter(owner_ = owner);
    }

    void account() {
        const std::uint64_t size = std::max(position(), accounted_) - accounted_;
        losses.trace_bytes += size;
        if (missing_) losses.files[missing_].bytes += size;
        accounted_ += size;
    }

    Capture& capture_;
    execution::CodeMap& code_map_;
    const Segment& segment_;
    std::unique_ptr<CodeOfBothModes> code_;
    bool wants_times_;
    std::vector<std::uint8_t> bytes_;
    std::unique_ptr<pt_query_decoder, void (*)(pt_query_decoder*)> query_;
    execution::Lane* lane_ = nullptr;

    int status_ = 0;  ///< Of the last query
    std::optional<pt_event> event_;
    State state_ = State::off;
    pt_exec_mode mode_ = ptem_64bit;
    pt_exec_mode next_mode_ = ptem_64bit;
    std::uint64_t next_mode_at_ = 0;
    std::uint64_t address_ = 0;
    std::uint64_t interrupted_at_ = 0;
    unsigned direct_branches_ = 0;
    ReturnStack returns_;
    ReturnStack interrupted_returns_;

    execution::Owner owner_;
    execution::Region region_;
    execution::Module* missing_ = nullptr;
    std::uint64_t counter_ = 0;
    execution::Time time_ = 0;
    std::uint64_t accounted_ = 0;
    std::size_t fragment_ = 0;
    std::uint64_t fragment_start_ = 0;
};

}  // namespace

std::unique_ptr<execution::PieceDecoder> make_decoder(Capture& capture, const Segment& segment,
                                                      bool wants_times) {
    return std::make_unique<Decoder>(capture, segment, wants_times);
}

}  // namespace braid::perf::intel_pt
