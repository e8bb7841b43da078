#pragma once

#include <memory>

#include "base/jobs.hpp"
#include "execution/code_map.hpp"
#include "execution/lane.hpp"
#include "execution/losses.hpp"
#include "timeline/time_unit.hpp"

namespace braid::execution {

/// Trace that can be decoded without what came before it, such as what one AUX record covers.
struct Piece {
    /// No step in it is much earlier or later than these.
    Time begin = timeline::no_time;
    Time end = timeline::end_of_time;
};

/// The lanes of one piece. Use one for each processor whose stamps are independent of the others'.
class Lanes {
public:
    virtual ~Lanes() = default;
    virtual Lane& lane(std::size_t number) = 0;
    /// Under Detail::counts: all of these but the first ran so many more `times`, each after the one before.
    virtual void count(Space& /*space*/, std::span<const Step> /*runs*/, std::uint64_t /*times*/) {}
};

class PieceDecoder {
public:
    virtual ~PieceDecoder() = default;
    /// Decodes a few kilobytes more, and returns false once the piece is finished. Damage becomes `lost`
    /// steps and `losses`, never an exception.
    virtual bool advance(Lanes& lanes) = 0;

    /// Since they were last taken.
    Losses losses;
};

struct Tasks;

/// An instruction trace. A protocol cuts it into pieces and decodes each; a Reader does the rest.
class Trace {
public:
    explicit Trace(std::shared_ptr<CodeMap> code_map) : code_map_(std::move(code_map)) {}
    virtual ~Trace() = default;

    CodeMap& code_map() const { return *code_map_; }

    /// "ETMv4", "Intel PT"
    virtual std::string protocol() const = 0;
    /// `exact` if stamps are on the clock of the file's other records, and otherwise `unaligned`.
    virtual Timing timing() = 0;
    /// If not, nothing is stamped: pieces are read one after another, and time counts instructions.
    virtual bool has_times() = 0;
    virtual timeline::TimeUnit unit() {
        return has_times() ? timeline::TimeUnit::nanoseconds : timeline::TimeUnit::instructions;
    }
    /// In order of `begin`.
    virtual const std::vector<Piece>& pieces() = 0;
    /// How many of them can really have run at once, however loose their bounds are.
    virtual std::size_t most_at_once() const { return SIZE_MAX; }
    /// No kernel has said which threads ran, so only the flow can show that.
    virtual bool may_hide_tasks() const { return false; }

    /// It may skip what happened before `from`. Without `wants_times`, it may leave out the stamps.
    /// After `pieces`, any threads may open and decode pieces at once.
    virtual std::unique_ptr<PieceDecoder> open(std::size_t piece, Time from, bool wants_times,
                                               Detail detail) = 0;

    /// Lets its readers work on several cores.
    void use(Jobs& jobs) { jobs_ = &jobs; }
    Jobs& jobs() const { return *jobs_; }

    /// Set when its clock turns out to have no known relation to the timeline's.
    bool is_adrift = false;
    /// Kept for `tasks_of`.
    std::shared_ptr<const Tasks> tasks;

private:
    std::shared_ptr<CodeMap> code_map_;
    Jobs alone_{1};
    Jobs* jobs_ = &alone_;
};

}  // namespace braid::execution
