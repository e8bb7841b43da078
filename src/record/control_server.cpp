#include "record/control_server.hpp"

#include "base/error.hpp"
#include "base/quantity.hpp"

namespace braid::record {
namespace {

/// The answer is sent by the thread that copies the snapshot, once the copy is complete.
void save_snapshot(Session& session, Request request) {
    session.save_snapshot(
        [waiting = std::make_shared<Request>(std::move(request))](bool success, const std::string& text) {
            waiting->answer(success, success ? text + "\n" : text);
        });
}

}  // namespace

void ControlServer::poll(Session& session) {
    std::optional<Request> request = socket_.poll();
    if (!request) return;
    const std::string verb = request->words.front();
    try {
        if (verb == "snapshot") {
            if (!session.is_flight_recorder())
                throw Error("this recording keeps everything; snapshots need 'braid record --snapshot'");
            save_snapshot(session, std::move(*request));
        } else if (verb == "enable" || verb == "disable") {
            change_rules(session, verb == "enable", std::span(request->words).subspan(1));
            request->answer(true, "");
        } else if (verb == "status") {
            session.flush();
            request->answer(true, session.status());
        } else {
            throw Error("this recorder does not know '" + verb + "'");
        }
    } catch (const Error& error) {
        request->answer(false, error.what());
    }
}

void ControlServer::change_rules(Session& session, bool enable, std::span<const std::string> globs) {
    if (pool_.pool().header().rules_size.load() + size_of_rules(globs) > recording::rule_space) {
        throw Error("a recording holds " + format_size(recording::rule_space) +
                    " of globs in all, and these do not fit; nothing was changed, so use wider ones");
    }
    for (const std::string& glob : globs) {
        session.check_glob(glob);
    }
    std::vector<std::string> problems;
    rule_log_.note_change(session.folder(), enable, globs, [&] {
        for (const std::string& glob : globs) {
            session.set_enabled(glob, enable);
        }
        problems = redirect_processes(target_, pool_.path(), pool_.path());
    });
    if (!problems.empty())
        throw Error(problems.front() + "; there, the change holds only for events not used so far");
}

}  // namespace braid::record
