#pragma once

#include <memory>
#include <utility>

#include "formats/capture/firmware/offset_clock.hpp"
#include "formats/capture/ticks.hpp"

namespace braid::capture {

/// Where a source's times come from.
struct Dating {
    enum class Basis : std::uint8_t {
        local_timestamps,
        global_timestamps,
        /// ETMv3 has an atom for each.
        instructions,
        /// The offset itself.
        bytes,
        /// Those of `clock`.
        borrowed,
    };

    Basis basis = Basis::bytes;
    std::uint64_t frequency = 0;
    std::shared_ptr<const OffsetClock> clock;

    bool has_timestamps() const { return basis <= Basis::global_timestamps; }
};

/// How well a message's time is known.
enum class Accuracy : std::uint8_t {
    exact,
    /// The trace unit sent the timestamp late, so the message is somewhat earlier.
    delayed,
    /// It has no timestamp of its own, and nothing is measured from it.
    unaligned,
};

/// What a source said, before it is given a meaning.
struct Message {
    enum class Kind : std::uint8_t {
        stimulus,          ///< `bits` of `value` were written to port `channel`
        hardware,          ///< From the DWT, with its discriminator in `channel`
        global_timestamp,  ///< One that dates nothing, in `value`
        overflow,
        damage,
        // The rest are from instruction trace.
        exception_entry,  ///< Of exception `channel`
        exception_return,
        execution,  ///< Instructions ran after a return
        pause,      ///< Tracing was off for a while
    };

    timeline::Time time = 0;
    std::uint64_t offset = 0;
    std::uint64_t value = 0;
    std::uint16_t channel = 0;
    std::uint8_t bits = 0;
    Kind kind = Kind::stimulus;
    Accuracy accuracy = Accuracy::exact;
};

/// A timestamp follows what it dates, so messages wait here for one.
class MessageQueue {
public:
    explicit MessageQueue(Dating dating) : dating_(std::move(dating)) {}

    const Dating& dating() const { return dating_; }

    /// Fill in all but its time.
    Message& add(Message::Kind kind, std::uint64_t offset) {
        // Timestamps may have been switched off.
        constexpr std::size_t most_waiting = 4096;
        if (messages_.size() - dated_ >= most_waiting) [[unlikely]]
            give_up();
        Message& message = messages_.emplace_back();
        message.kind = kind;
        message.offset = offset;
        if (!dating_.has_timestamps()) date_alone(message);
        return message;
    }

    /// The timestamp of what waits may be among what was lost.
    void add_loss(Message::Kind kind, std::uint64_t offset) {
        add(kind, offset);
        give_up();
    }

    /// For a timestamp that only dates the last thing before it: those that wait now are not that.
    void pass_over_waiting() {
        for (std::size_t index = messages_.size(); index > dated_; --index) {
            if (std::exchange(messages_[index - 1].accuracy, Accuracy::unaligned) == Accuracy::unaligned)
                break;
        }
    }

    void stamp(std::uint64_t ticks, Accuracy accuracy) {
        time_ = std::max(time_, time_of_ticks(ticks, dating_.frequency));
        has_time_ = true;
        date_waiting(accuracy);
    }

    void count_instructions(std::uint64_t count) {
        if (dating_.basis == Dating::Basis::instructions) time_ += static_cast<timeline::Time>(count);
    }

    /// What waits gets the last time that is known.
    void give_up() { date_waiting(Accuracy::unaligned); }

    /// Without a timestamp so far, they wait on: 0 may be long before a counter's first value.
    std::span<const Message> ready(bool is_finished) const {
        constexpr std::size_t most_early = 1 << 16;
        const bool waits = dating_.has_timestamps() && !has_time_ && !is_finished && dated_ < most_early;
        return std::span(messages_).first(waits ? 0 : dated_);
    }

    /// Drops the first `count` of those that are ready.
    void drop(std::size_t count) {
        messages_.erase(messages_.begin(), messages_.begin() + static_cast<std::ptrdiff_t>(count));
        dated_ -= count;
    }

private:
    void date_waiting(Accuracy accuracy) {
        if (has_time_ && std::exchange(has_early_, false)) {
            for (Message& early : std::span(messages_).first(dated_)) {
                early.time = time_;
            }
        }
        has_early_ = !has_time_ && dating_.has_timestamps();
        for (; dated_ < messages_.size(); ++dated_) {
            messages_[dated_].time = time_;
            messages_[dated_].accuracy = std::max(messages_[dated_].accuracy, accuracy);
        }
    }

    void date_alone(Message& message) {
        const bool is_borrowed = dating_.basis == Dating::Basis::borrowed;
        if (dating_.basis == Dating::Basis::bytes) time_ = static_cast<timeline::Time>(message.offset);
        message.time = is_borrowed ? (*dating_.clock)(message.offset) : time_;
        message.accuracy = is_borrowed ? Accuracy::unaligned : Accuracy::exact;
        ++dated_;
    }

    Dating dating_;
    std::vector<Message> messages_;
    std::size_t dated_ = 0;
    timeline::Time time_ = 0;
    bool has_time_ = false;
    bool has_early_ = false;
};

/// Gives one source's messages in order.
class MessageReader {
public:
    explicit MessageReader(Dating dating) : queue_(std::move(dating)) {}
    MessageReader(const MessageReader&) = delete;
    MessageReader& operator=(const MessageReader&) = delete;
    virtual ~MessageReader() = default;

    /// None at the end. They last until the next call.
    std::span<const Message> next() {
        queue_.drop(taken_);
        while (!is_finished_ && queue_.ready(false).empty()) {
            is_finished_ = !advance();
            if (is_finished_) queue_.give_up();
        }
        taken_ = queue_.ready(is_finished_).size();
        return queue_.ready(is_finished_);
    }

    const Dating& dating() const { return queue_.dating(); }

protected:
    /// Adds a few more to the queue, and returns false at the end.
    virtual bool advance() = 0;

    MessageQueue queue_;

private:
    std::size_t taken_ = 0;
    bool is_finished_ = false;
};

}  // namespace braid::capture
