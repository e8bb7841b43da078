#include "execution/turns.hpp"

#include <algorithm>
#include <utility>

#include "base/byte_reader.hpp"
#include "execution/stack_loads.hpp"

namespace braid::execution {
namespace {

/// How far down a stray return is looked for.
constexpr std::size_t search_depth = 64;
constexpr std::size_t most_frames = 4096;

/// Every task of ThreadX and of Zephyr begins in one of these, which calls the task's own function.
bool starts_tasks(const Function& function) {
    const std::string_view name = function.linker_name;
    return name == "_tx_thread_shell_entry" || name == "z_thread_entry" || name == "_thread_entry";
}

}  // namespace

const TurnCutter::Code& TurnCutter::code_of(const Step& run) {
    Code& code = codes_[(run.start >> 1) % codes_.size()];
    if (code.start == run.start && code.end == run.end && code.function) [[likely]] {
        return code;
    }
    const Function* function = spots_.locate(*space_, run.end - 1).function->home;
    if (run.type == InstructionType::function_return) returning_.insert(function);
    const Bytes bytes = clip(space_->code_at(run.start), 0, run.end - run.start);
    return code = {run.start, run.end, function, loads_stack_pointer(bytes, run.set),
                   starts_tasks(*function)};
}

Root TurnCutter::root_at(std::uint64_t address) {
    const Function* function = spots_.locate(*space_, address).function->home;
    return starts_tasks(*function) ? Root() : Root{function, function->is_vague ? address : 0};
}

std::size_t TurnCutter::find_frame(std::uint64_t address) const {
    for (std::size_t end = frames_.size(); end > 0 && end + search_depth > frames_.size(); --end) {
        if (frames_[end - 1].address == address) return end - 1;
    }
    return none;
}

/// The innermost, if it is among the last `reach` frames.
std::size_t TurnCutter::find_handler(std::size_t reach) const {
    for (std::size_t end = frames_.size(); end > 0 && end + reach > frames_.size(); --end) {
        if (frames_[end - 1].link == Link::exception) return end - 1;
    }
    return none;
}

void TurnCutter::add_return(std::uint64_t address, Link link) {
    if (turn_.returns.size() < most_frames) turn_.returns.push_back({address, link, root_at(address)});
}

void TurnCutter::end_turn() {
    for (const Frame& frame : frames_) {
        turn_.frames.push_back({frame.address, frame.link, {}});
    }
    if (!turn_.returns.empty()) take_(turn_);
    turn_.returns.clear();
    turn_.frames.clear();
    turn_.started = {};
    frames_.clear();
    loaded_at_ = none;
}

void TurnCutter::cut(std::uint64_t address, Link link, Kind kind) {
    if (const std::size_t handler = find_handler(search_depth);
        handler != none && handler > 0 && frames_[handler].is_amid_switch && kind != Kind::diverted) {
        amid_switch_.insert(frames_[handler].address);
        frames_.resize(handler);
    }
    end_turn();
    finishes_switch_ = link == Link::exception && amid_switch_.contains(address);
    turn_.start = {position_, address, holes_, kind, spots_.locate(*space_, address).is_entry()};
    add_return(address, link);
}

void TurnCutter::return_from_function(std::uint64_t address, bool has_loaded) {
    if (frames_.empty()) {
        // The trace may have begun inside the function that switches.
        if (has_loaded && turn_.start.kind == Kind::afresh && turn_.returns.size() == 1)
            return cut(address, Link::call, Kind::unexpected);
        if (std::exchange(finishes_switch_, false)) {
            turn_.returns.clear();
            turn_.start.address = address;
            turn_.start.kind = Kind::unexpected;
        }
        return add_return(address, Link::call);
    }
    const std::size_t frame = find_frame(address);
    const bool is_expected = frame == frames_.size() - 1 && frames_.back().link == Link::call;
    // A handler's helper that changes stacks may go back to it on a stack that all tasks share. Then only the
    // handler's own return tells.
    constexpr std::size_t helper_reach = 3;
    if (has_loaded && !(is_expected && find_handler(helper_reach) != none)) {
        if (frame != none) frames_.resize(frame + 1);
        return cut(address, Link::call, is_expected ? Kind::expected : Kind::unexpected);
    }
    if (frame != none) {
        frames_.resize(frame);
    } else if (frames_.back().link == Link::call) {
        frames_.pop_back();
    }
}

void TurnCutter::return_from_handler(std::uint64_t address, bool has_loaded) {
    const std::size_t innermost = find_handler(search_depth);
    if (innermost == none) {
        // A task is started or resumed this way from ordinary code too.
        if (has_loaded) return cut(address, Link::exception, Kind::unexpected);
        frames_.clear();
        return add_return(address, Link::exception);
    }
    std::size_t handler = frames_[innermost].address == 0 ? innermost : find_frame(address);
    const bool is_expected = handler != none && frames_[handler].link == Link::exception;
    if (!is_expected) handler = innermost;
    const bool may_switch =
        has_loaded || std::ranges::any_of(std::span(frames_).subspan(handler), &Frame::may_switch);
    frames_.resize(handler + 1);
    if (!is_expected) return cut(address, Link::exception, may_switch ? Kind::unexpected : Kind::diverted);
    if (may_switch) return cut(address, Link::exception, Kind::expected);
    frames_.pop_back();
}

/// `longjmp` and a throw stay in their task.
void TurnCutter::unwind(std::uint64_t address) {
    const Root target = root_at(address);
    while (!frames_.empty()) {
        const bool is_reached = root_at(frames_.back().address) == target;
        frames_.pop_back();
        if (is_reached) return;
    }
}

void TurnCutter::arrive(std::uint64_t address) {
    const Transfer transfer = std::exchange(pending_, Transfer::none);
    if (turn_.returns.empty()) return cut(address, Link::untraced, Kind::afresh);
    const bool has_loaded = loaded_at_ == frames_.size();
    switch (transfer) {
        case Transfer::function_return:
            has_loaded&& last_.function->unwinds ? unwind(address)
                                                 : return_from_function(address, has_loaded);
            break;
        case Transfer::exception_return:
            return_from_handler(address, has_loaded);
            break;
        case Transfer::untraced:
            if (frames_.empty()) {
                add_return(address, Link::untraced);
            } else if (const std::size_t frame = find_frame(address); frame != none) {
                frames_.resize(frame);
            }
            break;
        default: {
            const Spot& spot = spots_.locate(*space_, address);
            if (spot.is_entry() && starts_tasks(*spot.function))
                return cut(address, Link::call, Kind::unexpected);
            if (last_.starts_tasks && !turn_.started) turn_.started = root_at(address);
            // A return may also be spelt as a jump through any register.
            if (transfer != Transfer::jump || spot.is_entry() || spot.function->is_vague ||
                spot.function->home == last_.function)
                break;
            if (has_loaded && last_.function->unwinds) {
                unwind(address);
            } else if (has_loaded || frames_.empty() || frames_.back().address == address) {
                return_from_function(address, has_loaded);
            }
        }
    }
    if (loaded_at_ > frames_.size()) loaded_at_ = none;
}

void TurnCutter::push(const Frame& frame) {
    if (frames_.size() == most_frames) {
        frames_.erase(frames_.begin(), frames_.begin() + most_frames / 2);
        loaded_at_ = none;
    }
    frames_.push_back(frame);
}

void TurnCutter::take_run(const Step& run) {
    if (pending_ != Transfer::none) arrive(run.start);
    if (!frames_.empty() && frames_.back().link == Link::exception &&
        frames_.back().address - run.start < run.end - run.start)
        frames_.back().has_gone_back = true;
    last_ = code_of(run);
    if (last_.loads_stack_pointer) {
        loaded_at_ = frames_.size();
        loaded_position_ = position_ + run.count;
        if (const std::size_t handler = find_handler(search_depth); handler != none)
            frames_[handler].may_switch = true;
    }
    if (!run.branches()) return;
    if (is_call(run.type)) push({run.end, Link::call});
    constexpr Transfer transfers[] = {Transfer::none,
                                      Transfer::none,
                                      Transfer::none,
                                      Transfer::jump,
                                      Transfer::indirect_call,
                                      Transfer::function_return,
                                      Transfer::exception_return};
    pending_ = transfers[static_cast<int>(run.type)];
}

void TurnCutter::take_exception(std::uint64_t address) {
    if (address != 0 && pending_ != Transfer::none) arrive(address);
    const Transfer transfer = std::exchange(pending_, Transfer::none);
    if (turn_.returns.empty()) {
        pending_ = Transfer::untraced;
    } else if (transfer != Transfer::exception_return) {
        if (transfer == Transfer::function_return && !frames_.empty()) frames_.pop_back();
        // Ports enable interrupts a few instructions before they return to the next task.
        constexpr std::uint64_t longest_switch = 24;
        const bool is_amid_switch =
            loaded_at_ == frames_.size() && position_ - loaded_position_ < longest_switch;
        if (!frames_.empty() && frames_.back().has_gone_back) frames_.pop_back();
        push({.address = address, .link = Link::exception, .is_amid_switch = is_amid_switch});
    } else if (const std::size_t handler = find_handler(search_depth); handler != none) {
        // The next handler is chained to the last, and returns in its place.
        frames_.resize(handler + 1);
    } else {
        frames_.clear();
    }
}

void TurnCutter::follow(const Stretch& stretch) {
    if (std::exchange(space_, stretch.owner.space) != space_) std::ranges::fill(codes_, Code());
    for (const Step& step : stretch.steps) {
        switch (step.kind) {
            case Step::Kind::run:
                take_run(step);
                break;
            case Step::Kind::exception:
                take_exception(step.start);
                break;
            case Step::Kind::exception_return:
                pending_ = Transfer::exception_return;
                break;
            case Step::Kind::lost:
                end_turn();
                [[fallthrough]];
            case Step::Kind::unreadable:
                if (step.start != 0 && pending_ != Transfer::none) arrive(step.start);
                [[fallthrough]];
            case Step::Kind::pause:
                ++holes_;
                if (pending_ == Transfer::function_return && !frames_.empty()) frames_.pop_back();
                if (pending_ != Transfer::exception_return) pending_ = Transfer::untraced;
                break;
            default:
                break;
        }
        position_ += length_of(step);
    }
}

}  // namespace braid::execution
