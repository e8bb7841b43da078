#pragma once

#include "record/control.hpp"
#include "record/rule_log.hpp"
#include "record/session.hpp"

namespace braid::record {

/// Serves the requests of `braid ctl`.
class ControlServer {
public:
    /// Opens the socket. Requests wait there until the session runs.
    ControlServer(const recording::PoolFile& pool, const Target& target)
        : pool_(pool), target_(target), socket_(pool.path()) {}

    /// Serves one request, if any is waiting.
    void poll(Session& session);

private:
    void change_rules(Session& session, bool enable, std::span<const std::string> globs);

    const recording::PoolFile& pool_;
    const Target& target_;
    ControlSocket socket_;
    RuleLog rule_log_;
};

}  // namespace braid::record
