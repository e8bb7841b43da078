#pragma once

#include "analysis/names.hpp"

namespace braid::analysis {

/// The frames of inlined functions, which a stack has no addresses for.
class InlinedNames {
public:
    explicit InlinedNames(Names& names) : names_(names) {}

    /// Appends those that were inlined where `event` is, innermost first. With `is_lasting`, its texts are
    /// the tracker's, which never move.
    void append(const timeline::CodeFields& code, const timeline::Event& event, bool is_lasting,
                std::vector<const Name*>& frames) {
        if (const std::string_view text = code.inlined(event); text.ends_with('\n'))
            append(text, code, event, is_lasting, frames);
    }

private:
    void append(std::string_view text, const timeline::CodeFields& code, const timeline::Event& event,
                bool is_lasting, std::vector<const Name*>& frames);

    Names& names_;
    std::unordered_map<const char*, std::vector<const Name*>> known_;
};

}  // namespace braid::analysis
