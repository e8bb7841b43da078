#pragma once

#include <string>
#include <string_view>

// Builds binary records in this machine's byte order, as perf does.

namespace braid {

template <typename Value>
void append_raw(std::string& data, const Value& value) {
    data.append(reinterpret_cast<const char*>(&value), sizeof value);
}

inline void append_terminated(std::string& data, std::string_view text) {
    data.append(text).push_back('\0');
}

inline void pad_to_words(std::string& data) {
    data.resize((data.size() + 7) / 8 * 8);
}

}  // namespace braid
