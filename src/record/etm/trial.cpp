#include "record/etm/trial.hpp"

#include "record/etm/buffers.hpp"

namespace braid::record {

bool traces_anything(EtmPlan plan) {
    plan.attributes.fields.inherit = plan.attributes.fields.enable_on_exec = 0;
    plan.has_thread_buffers = true;
    plan.buffer_size = 64 << 10;
    std::deque<TraceBuffer> buffers = open_buffers(plan, {0}, false);
    buffers.front().set_tracing(true);
    for (int count = 0; count < 200; ++count) {
        getppid();
    }
    buffers.front().set_tracing(false);
    // A unit that traces nothing still synchronises, and the sink pads that.
    return buffers.front().head() > 256;
}

}  // namespace braid::record
