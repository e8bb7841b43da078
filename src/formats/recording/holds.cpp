#include "formats/recording/holds.hpp"

#include <algorithm>
#include <sstream>

#include "base/folder.hpp"
#include "base/read_whole.hpp"
#include "timeline/batch.hpp"
#include "timeline/meaning.hpp"
#include "timeline/stored_class.hpp"

namespace braid::recording {
namespace {

struct Hold {
    timeline::Time begin = 0;
    timeline::Time end = 0;
    std::int32_t recorder = 0;
};

class HoldStream final : public timeline::Stream {
public:
    HoldStream(std::vector<Hold> holds, timeline::Catalog& catalog)
        : holds_(std::move(holds)),
          naming_(add_stored_class(catalog, "braid:thread", timeline::Role::bookkeeping,
                                   {{"name", &timeline::types::text}})),
          begin_(add_stored_class(catalog, std::string(timeline::hold_span) + ":begin",
                                  timeline::Role::span_begin, {})),
          end_(add_stored_class(catalog, std::string(timeline::hold_span) + ":end", timeline::Role::span_end,
                                {})) {}

    std::span<timeline::Event> next() override {
        batch_.clear();
        for (; next_ < holds_.size() && batch_.has_room(); ++next_) {
            const Hold& hold = holds_[next_];
            if (std::exchange(is_unnamed_, false)) add(hold.begin, naming_, hold).stored = &name_;
            add(hold.begin, begin_, hold);
            add(hold.end, end_, hold);
        }
        return batch_.events();
    }

    void seek(timeline::Time time) override {
        next_ = std::ranges::lower_bound(holds_, time, {}, &Hold::end) - holds_.begin();
        is_unnamed_ = true;
    }

private:
    timeline::Event& add(timeline::Time time, const timeline::EventClass* event_class, const Hold& hold) {
        timeline::Event& event = batch_.add(time, event_class);
        event.pid = event.tid = hold.recorder;
        return event;
    }

    std::vector<Hold> holds_;
    const timeline::EventClass* naming_;
    const timeline::EventClass* begin_;
    const timeline::EventClass* end_;
    const timeline::Value name_ = timeline::Value::text("braid");
    std::size_t next_ = 0;
    bool is_unnamed_ = true;
    timeline::Batch batch_{64};
};

}  // namespace

std::unique_ptr<timeline::Stream> open_holds(const std::string& folder, const timeline::ClockMap& clock,
                                             timeline::Catalog& catalog) {
    std::istringstream lines(read_whole(join_path(folder, "etm-holds.tsv")));
    std::vector<Hold> holds;
    for (Hold hold; lines >> hold.begin >> hold.end >> hold.recorder;) {
        hold.begin = std::max(clock(hold.begin), holds.empty() ? timeline::no_time : holds.back().end);
        hold.end = std::max(clock(hold.end), hold.begin);
        holds.push_back(hold);
    }
    return holds.empty() ? nullptr : std::make_unique<HoldStream>(std::move(holds), catalog);
}

}  // namespace braid::recording
