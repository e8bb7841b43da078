#pragma once

#include "execution/etm_trace.hpp"
#include "execution/path_summary.hpp"

namespace braid::execution {

/// TRCCONFIGR.VMID or VMIDOPT: a kernel at EL2 puts thread IDs in CONTEXTIDR_EL2, traced as the VMID.
inline bool has_threads_in_vmid(const coresight::Config& config) {
    return (config.trcconfigr & (1U << 7 | 1U << 15)) != 0;
}

/// Turns one slice into steps, and decides as it goes which thread each source is running.
class SliceDecoder final : public PieceDecoder {
public:
    SliceDecoder(EtmTrace& trace, const EtmSlice& slice, std::uint64_t start, bool wants_times,
                 Detail detail);
    SliceDecoder(const SliceDecoder&) = delete;
    SliceDecoder& operator=(const SliceDecoder&) = delete;
    ~SliceDecoder() override;

    bool advance(Lanes& lanes) override;
    /// Gives all the elements instead.
    coresight::Statistics list(const EtmTrace::ElementVisitor& visit);

private:
    friend struct EtmTrace::ElementEngine;

    struct Source {
        const EtmUnit* unit = nullptr;
        coresight::Context context;
        Owner owner;
        Time moment = timeline::no_time;  ///< The latest that a mark has given
        Lane* lane = nullptr;
        Module* missing = nullptr;  ///< Where it is running, if that cannot be followed
        std::uint8_t id = 0;
        bool has_context = false;
        bool has_run = false;
    };

    using Mark = EtmTrace::Mark;

    bool push_more();
    void end();
    void take(std::span<const coresight::Element> elements);
    const coresight::Element* take_runs(const coresight::Element* element, const coresight::Element* end,
                                        Source& source);
    const coresight::Element* list_next(const coresight::Element* first, const coresight::Element* end,
                                        const Source& source);
    void list_start(coresight::Element start, const Source& source);
    void take_path(coresight::Path& path, Source& source);
    void note_contradiction(const coresight::Element& range, const Source& source);
    void pass_on_counts();
    void translate(const coresight::Element& element, Source& source);
    Lane& lane_of(Source& source);
    void add(Source& source, const Step& step);
    void stamp(Source& source, std::uint64_t timestamp);
    void stamp_by_offset(std::uint64_t offset);
    void account(std::uint64_t offset);
    std::size_t read_code(std::uint8_t id, std::uint64_t address, std::span<std::uint8_t> buffer);

    Source& source_of(std::uint8_t id);
    void choose_owner(Source& source, std::uint64_t offset);
    const Thread* find_by_context(const coresight::Context& context, const EtmUnit& unit, Time moment);
    bool has_known_ids();
    const Thread* thread_by_context(const Source& source, Time moment);
    const Thread& thread_by_records(Source& source, std::uint64_t offset);
    std::vector<Mark> find_marks();
    std::shared_ptr<const std::vector<Mark>> recall_marks();
    void pass_marks(std::uint64_t offset);

    EtmTrace& trace_;
    CodeMap& code_map_;
    const EtmSlice& slice_;
    std::shared_ptr<EtmTrace::ElementEngine> engine_;
    EtmTrace::Clock clock_;
    Detail detail_;
    std::uint64_t size_;

    std::uint64_t position_;
    std::uint64_t base_;  ///< The engine's offset minus the slice's
    std::uint64_t accounted_;
    std::uint64_t released_;
    bool is_ended_ = false;
    bool awaits_loss_;
    bool has_remaps_;

    Lanes* lanes_ = nullptr;
    const EtmTrace::ElementVisitor* visit_ = nullptr;
    std::vector<coresight::Element> listed_;
    std::map<std::uint8_t, Source> sources_;
    Source* last_source_ = nullptr;
    /// Set while the last step is a run that the next may join, if that is in this function.
    const Function* open_function_ = nullptr;
    /// The summaries whose `times` are not 0.
    std::vector<PathSummary*> counted_;
    bool has_met_known_id_ = false;

    std::shared_ptr<const std::vector<Mark>> marks_;
    std::size_t next_mark_ = 0;
    Time moment_;  ///< The latest that holds for every source
};

/// A decoder that outlives the slices that it works on.
struct EtmTrace::ElementEngine {
    /// A source, a context ID and a VMID, by which the decoder keeps its blocks.
    using Viewer = std::tuple<std::uint8_t, std::uint32_t, std::uint32_t>;

    explicit ElementEngine(const EtmSink& sink);

    coresight::Layout connect(const EtmSink& sink);
    /// Drops the blocks if `viewer` found them in other code than `owner` has.
    void show(const Viewer& viewer, const Owner& owner, Time moment);

    coresight::Memory memory;
    SliceDecoder* user = nullptr;
    coresight::Decoder decoder;
    std::uint64_t pushed = 0;
    /// What each viewer saw when the decoder last read code for it.
    std::map<Viewer, Owner> seen;
    /// Of the decoder's paths, and of some that it has forgotten.
    std::deque<PathSummary> summaries;
};

}  // namespace braid::execution
