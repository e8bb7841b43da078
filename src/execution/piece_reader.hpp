#pragma once

#include <map>

#include "base/jobs.hpp"
#include "execution/trace.hpp"

namespace braid::execution {

struct Window {
    Time from = timeline::no_time;
    Time to = timeline::end_of_time;

    bool is_whole() const { return from == timeline::no_time && to == timeline::end_of_time; }
};

/// Decodes and dates one piece, a chunk ahead of its reader and on any core. Where its chunks end depends on
/// nothing but the trace.
class PieceReader final : private Lanes {
public:
    enum class Dating : std::uint8_t { none, counted, stamped };

    struct Options {
        Window window;

        Detail detail = Detail::runs;
        Dating dating = Dating::none;
        Timing best = Timing::unaligned;
        std::size_t steps_per_chunk = 0;
    };

    PieceReader(Trace& trace, std::size_t piece, const Options& options, Jobs& jobs);

    Time begin() const { return bounds_.begin; }
    /// Under Dating::counted, its times count from here. Call it before `fill`.
    void start_at(Time time) { start_ = time; }

    /// Takes chunks until every lane's next step is known, or is too far off to wait for. False if none is
    /// left.
    bool fill();

    /// By the lane's number.
    std::map<std::size_t, StepQueue>& queues() { return queues_; }
    /// Of the chunks so far.
    Time last_time() const { return last_time_; }

private:
    struct Writing {
        Lane lane;
        /// How many steps all lanes had had when this one's first undated step came.
        std::uint64_t waiting_since = 0;
    };

    Lane& lane(std::size_t number) override;
    void decode_chunk();
    bool advance();

    void take_chunk();

    Trace& trace_;
    std::size_t piece_;
    Options options_;
    Piece bounds_;

    // The job's.
    std::unique_ptr<PieceDecoder> decoder_;
    std::map<std::size_t, Writing> lanes_;
    Losses losses_;
    std::uint64_t taken_steps_ = 0;
    bool is_decoded_ = false;

    // The reader's.
    std::map<std::size_t, StepQueue> queues_;
    Time start_ = 0;
    Time last_time_ = timeline::no_time;
    bool has_all_ = false;
    Job job_;
};

}  // namespace braid::execution
