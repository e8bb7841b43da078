#include "record/kernel/raw_system_calls.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "kernel_abi/system_calls.hpp"

namespace braid::record {

RawSystemCalls::RawSystemCalls(const Tracepoint& raw, bool keeps_raw)
    : raw_{keeps_raw ? raw.name : "", keeps_raw} {
    for (const Tracepoint::Field& field : raw.fields()) {
        if (field.name == "id") number_field_ = field;
    }
}

void RawSystemCalls::add(std::string name, long number, bool is_32_bit) {
    std::vector<Call>& calls = calls_.at(is_32_bit);
    const auto index = static_cast<std::size_t>(number);
    if (index >= calls.size()) calls.resize(index + 1);
    calls[index] = {std::move(name), true};
}

std::string RawSystemCalls::filter() const {
    const auto has = [&](std::size_t number) {
        return std::ranges::any_of(
            calls_, [&](const auto& calls) { return number < calls.size() && !calls[number].name.empty(); });
    };
    std::string filter;
    for (std::size_t number = 0; number < std::max(calls_[0].size(), calls_[1].size()); ++number) {
        if (!has(number)) continue;
        filter += (filter.empty() ? "(id>=" : "||(id>=") + std::to_string(number);
        while (has(number + 1)) {
            ++number;
        }
        filter += "&&id<=" + std::to_string(number) + ")";
    }
    return filter;
}

void RawSystemCalls::set_enabled(const std::string& glob, bool enabled) {
    const auto apply = [&](Call& call) {
        if (!call.name.empty() && name_matches(glob, call.name)) call.is_enabled = enabled;
    };
    apply(raw_);
    for (std::vector<Call>& calls : calls_) {
        std::ranges::for_each(calls, apply);
    }
}

bool RawSystemCalls::is_divided_by(const std::string& glob) const {
    const auto differs = [&](const Call& call) {
        return !call.name.empty() && name_matches(glob, call.name) != name_matches(glob, raw_.name);
    };
    return !raw_.name.empty() && std::ranges::any_of(calls_, [&](const auto& calls) {
        return std::ranges::any_of(calls, differs);
    });
}

bool RawSystemCalls::is_any_enabled() const {
    return raw_.is_enabled || std::ranges::any_of(calls_, [](const auto& calls) {
               return std::ranges::any_of(calls, &Call::is_enabled);
           });
}

bool RawSystemCalls::is_wanted(std::string_view record, bool is_32_bit) const {
    const bool lacks_table = is_32_bit && kernel_abi::system_calls_of_32_bits().empty();
    if (raw_.is_enabled || lacks_table || record.size() < number_field_.offset + 8) return true;
    const char* place = &record[number_field_.offset];
    const std::uint64_t number = number_field_.size == 8 ? load<std::uint64_t>(place, std::endian::native)
                                                         : load<std::uint32_t>(place, std::endian::native);
    const std::vector<Call>& calls = calls_[is_32_bit];
    return number < calls.size() && calls[static_cast<std::size_t>(number)].is_enabled;
}

}  // namespace braid::record
