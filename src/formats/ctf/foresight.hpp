#pragma once

#include <map>
#include <memory>

#include "base/integer_map.hpp"
#include "timeline/bundle.hpp"

namespace braid::ctf {

/// The names that a slice's events are expected to get after the merge, so that a filter can test them
/// before.
struct ExpectedNames {
    /// By address: the stored values of an instrumented function.
    using Functions = IntegerMap<std::uint64_t, const timeline::Value*>;

    const std::string* thread = nullptr;
    std::shared_ptr<const Functions> functions;

    bool operator==(const ExpectedNames&) const = default;
};

/// Expects that names stay as the reader knows them now, and checks that when their time has come. Only the
/// reader's thread uses it. An `origin` is any event with the source and the IDs of the slice.
class Foresight {
public:
    explicit Foresight(timeline::Namer& namer) : namer_(namer) {}

    ExpectedNames expect(timeline::Event origin) const;
    /// Whether they are right for the events that come next.
    bool confirm(const ExpectedNames& names, timeline::Event origin);
    /// Expects these functions from now on.
    void learn(std::span<const std::uint64_t> addresses, const timeline::Event& origin);

private:
    struct Process {
        std::shared_ptr<const ExpectedNames::Functions> functions;
        /// The Namer's, when they were last right.
        std::uint64_t generation = 0;
    };

    timeline::Namer& namer_;
    std::map<std::int32_t, Process> processes_;
};

}  // namespace braid::ctf
