#include "coresight/follower/workspace.hpp"

namespace braid::coresight {

Code& Workspace::find_code(std::uint8_t source, const Code::Key& key) {
    recent_[source] = &code_.try_emplace(key, key, arena_).first->second;
    return *recent_[source];
}

void Workspace::clear_code() {
    if (takes_paths) elements.flush();
    paths_ = {};
    code_.clear();

    recent_ = {};
    arena_ = {};
    forgetting_ = false;
}

}  // namespace braid::coresight
