#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "firmware/itm_writer.hpp"
#include "firmware/program.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace braid::test {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

inline std::vector<json> parse_lines(const std::string& output) {
    std::vector<json> events;
    for (const std::string& line : split_lines(output)) {
        events.push_back(json::parse(line));
    }
    return events;
}

/// `NAME COUNT×TOTAL`, with `+N` for the unfinished.
inline std::vector<std::string> span_rows(const json& report) {
    std::vector<std::string> rows;
    for (const json& span : report["spans"]) {
        rows.push_back(span["name"].get<std::string>() + " " + span["count"].dump() + "×" +
                       span["total"].dump() +
                       (span["unfinished"] == 0 ? "" : " +" + span["unfinished"].dump()));
    }
    return rows;
}

/// Runs commands on a bare buffer.
class Firmware : public testing::Test {
protected:
    Outcome braid(const std::string& command, const std::string& buffer, Command options = {}) const {
        write_file(folder_ / "buffer", buffer);
        options.insert(options.begin(),
                       {command, folder_ / "buffer", "--core", core_, "--framing", framing_});
        return run_braid(options);
    }

    /// The lines of `print`, with single spaces.
    std::vector<std::string> print(const std::string& buffer, const Command& options = {}) const {
        std::vector<std::string> lines = split_lines(braid("print", buffer, options).output);
        for (std::string& line : lines) {
            line.erase(
                std::unique(line.begin(), line.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
                line.end());
            line.erase(0, line.find_first_not_of(' '));
        }
        return lines;
    }

    json report(const std::string& buffer, Command options = {}) const {
        options.emplace_back("--json");
        return json::parse(braid("report", buffer, options).output);
    }

    std::string link_program(const std::string& address) const {
        return link_cortex_m_program(folder_.path(), address).value_or("");
    }

    TemporaryFolder folder_;
    std::string core_ = "cortex-m4";
    std::string framing_ = "none";
};

}  // namespace braid::test
