#pragma once

#include <memory>
#include <vector>

#include "timeline/event.hpp"

namespace braid::output {

/// What a writer works out once for each event class.
template <typename Plan>
class PlanCache {
public:
    template <typename Make>
    Plan& get(const timeline::EventClass& event_class, const Make& make) {
        const std::size_t index = event_class.index;
        return index < plans_.size() && plans_[index] ? *plans_[index] : add(event_class, make);
    }

private:
    template <typename Make>
    [[gnu::noinline]] Plan& add(const timeline::EventClass& event_class, const Make& make) {
        if (event_class.index >= plans_.size()) plans_.resize(event_class.index + 1);
        return *(plans_[event_class.index] = std::make_unique<Plan>(make(event_class)));
    }

    std::vector<std::unique_ptr<Plan>> plans_;
};

}  // namespace braid::output
