#include "output/report/open_exceptions.hpp"

#include "timeline/producers/cortex_m.hpp"

namespace braid::output {

OpenExceptions::OpenExceptions(const timeline::Catalog& catalog) {
    for (const timeline::EventClass& event_class : catalog.classes()) {
        if (!timeline::producers::begins_exception(event_class)) continue;
        begins_.resize(event_class.index + 1);
        begins_.back() = true;
    }
}

void OpenExceptions::see(const query::Batch& batch) {
    using timeline::Gap;
    using timeline::meaning::ScopeBegin;
    using timeline::meaning::ScopeEnd;
    if (!can_occur()) return;
    for (const timeline::Event& event : batch.events) {
        const timeline::Meaning& said = *event.event_class->meaning;
        if (const std::size_t index = event.event_class->index; index < begins_.size() && begins_[index]) {
            Core& core = cores_[{event.source, event.tid}];
            core.tid = event.tid;
            if (core.name.empty()) core.name = event.thread->name_text();
            core.open.push_back({said.as<ScopeBegin>().name, event.time});
        } else if (said.is<ScopeEnd>()) {
            const auto core = cores_.find({event.source, event.tid});
            if (core == cores_.end()) continue;
            std::vector<Exception>& open = core->second.open;
            open.erase(std::ranges::find(open, said.as<ScopeEnd>().name, &Exception::name), open.end());
        }
    }
    for (const timeline::Change& change : batch.changes) {
        const auto* gap = std::get_if<Gap>(&change);
        if (!gap || gap->cause == Gap::Cause::outside || !(gap->hides & Gap::scopes)) continue;
        // They may have returned unseen.
        std::erase_if(cores_, [&](const auto& core) {
            return core.first.first == gap->source &&
                   (gap->tid == timeline::no_id || gap->tid == core.second.tid);
        });
    }
}

std::vector<OpenExceptions::Core> OpenExceptions::cores() const {
    std::vector<Core> found;
    for (const auto& [key, core] : cores_) {
        if (!core.open.empty()) found.push_back(core);
    }
    return found;
}

}  // namespace braid::output
