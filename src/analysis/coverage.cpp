#include "analysis/coverage.hpp"

namespace braid::analysis {

using timeline::Gap;

void Coverage::add(const Gap& gap) {
    // The source has no events there that could be taken for sound.
    if (gap.cause == Gap::Cause::outside) return;
    const auto extend = [&](Time& since, Gap::Hides kind) {
        if (gap.hides & kind) since = std::max(since, gap.end);
    };
    extend(latest_end_, Gap::everything);
    if (gap.tid != timeline::no_id) {
        const std::pair key(gap.source, gap.pid);
        return extend(async_spans_.try_emplace(key, timeline::no_time).first->second, Gap::async_spans);
    }
    Source& source = sources_[gap.source];
    extend(source.scopes, Gap::scopes);
    extend(source.async_spans, Gap::async_spans);
    extend(source.kernel, Gap::kernel);
    extend(gap.cpu == timeline::no_id ? source.every_cpu
                                      : source.cpus.try_emplace(gap.cpu, timeline::no_time).first->second,
           Gap::kernel);
}

Time Coverage::of_async_spans(std::uint32_t source, const timeline::Process& process) const {
    const auto own = async_spans_.find({source, process.pid});
    return std::max(sources_[source].async_spans,
                    own == async_spans_.end() ? timeline::no_time : own->second);
}

Time Coverage::of_cpu(std::uint32_t source, std::int32_t cpu) const {
    const Source& covered = sources_[source];
    if (cpu == timeline::no_id || covered.cpus.empty()) return covered.kernel;
    const auto own = covered.cpus.find(cpu);
    return std::max(covered.every_cpu, own == covered.cpus.end() ? timeline::no_time : own->second);
}

}  // namespace braid::analysis
