#include "formats/capture/firmware/step_exceptions.hpp"

#include "execution/reader.hpp"

namespace braid::capture {
namespace {

using execution::Step;

class StepExceptionStream final : public timeline::Stream {
public:
    StepExceptionStream(std::shared_ptr<execution::Trace> trace, std::map<std::int32_t, FollowedCore> cores,
                        const timeline::Catalog& catalog)
        : trace_(std::move(trace)), cores_(std::move(cores)), author_(batch_, catalog) {}

    std::span<timeline::Event> next() override {
        batch_.clear();
        if (!reader_)
            reader_.emplace(*trace_, execution::Order::by_time, execution::Window{from_},
                            execution::Detail::transfers);
        for (execution::Stretch stretch;
             batch_.events().empty() && !(stretch = reader_->next_unclipped()).steps.empty();) {
            follow(stretch);
        }
        return batch_.events();
    }

    void seek(timeline::Time time) override {
        reader_.reset();
        spans_.clear();
        from_ = time;
        author_.time = timeline::no_time;
    }

private:
    void follow(const execution::Stretch& stretch) {
        const execution::Owner& owner = stretch.owner;
        const auto core = cores_.find(owner.cpu);
        if (core == cores_.end()) return;
        ExceptionSpans& spans = spans_.try_emplace(owner.cpu, *core->second.exceptions).first->second;
        author_.thread = {owner.thread->pid(), owner.thread->tid, owner.cpu, owner.thread->name};
        for (const Step& step : stretch.steps) {
            author_.time = std::max(author_.time, step.time);
            if (step.kind == Step::Kind::run) {
                spans.note_execution();
            } else if (step.kind == Step::Kind::exception) {
                if (const auto number = exception_of_etm(core->second.protocol, step.count))
                    spans.enter(author_, *number);
            } else if (step.kind == Step::Kind::exception_return) {
                spans.leave_innermost(author_);
            } else if (!step.is_message()) {
                // Neither the instructions nor the time across a break are known.
                spans.abandon(author_);
            }
        }
    }

    std::shared_ptr<execution::Trace> trace_;
    std::map<std::int32_t, FollowedCore> cores_;
    timeline::Time from_ = timeline::no_time;
    std::optional<execution::Reader> reader_;
    std::map<std::int32_t, ExceptionSpans> spans_;
    timeline::Batch batch_;
    Author author_;
};

}  // namespace

std::unique_ptr<timeline::Stream> step_exceptions(std::shared_ptr<execution::Trace> trace,
                                                  std::map<std::int32_t, FollowedCore> cores,
                                                  const timeline::Catalog& catalog) {
    return std::make_unique<StepExceptionStream>(std::move(trace), std::move(cores), catalog);
}

}  // namespace braid::capture
