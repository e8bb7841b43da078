#include "analysis/inlined_names.hpp"

#include "base/hexadecimal_word.hpp"

namespace braid::analysis {

void InlinedNames::append(std::string_view text, const timeline::CodeFields& code,
                          const timeline::Event& event, bool is_lasting, std::vector<const Name*>& frames) {
    std::vector<const Name*>* known = is_lasting ? &known_[text.data()] : nullptr;
    std::vector<const Name*>& found = known ? *known : frames;
    if (known && !known->empty()) text = {};
    while (!text.empty()) {
        std::string_view line = take_until(text, '\n');
        // Without a copy of its own, its name and the key after the `-` tell it from the binary's others.
        const std::uint64_t hash = line.starts_with('-') ? stable_hash(line) : 0;
        const std::optional<std::uint64_t> start = take_hexadecimal(line);
        found.push_back(&names_.of(Function{code.binary_id(event) ^ hash,
                                            start.value_or(Function::no_address), line, code.binary(event)}));
    }
    if (known) frames.insert(frames.end(), known->begin(), known->end());
}

}  // namespace braid::analysis
