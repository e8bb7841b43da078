#include "output/listing/flow_output.hpp"

namespace braid::listing {
namespace {

execution::Time find_end(execution::Trace& trace, execution::Time start) {
    execution::Time end = start;
    execution::Reader reader(trace, execution::Order::by_thread, {}, execution::Detail::runs);
    for (execution::Stretch stretch; !(stretch = reader.next()).steps.empty();) {
        end = std::max(end, stretch.steps.back().time);
    }
    trace.code_map().forget_losses();
    return end;
}

}  // namespace

execution::Window chosen_window(execution::Trace& trace, const Options& options, execution::Time start) {
    const auto [from, to] =
        options.range.on_timeline({start, [&] { return find_end(trace, start); }, trace.unit()});
    return {from, to};
}

}  // namespace braid::listing
