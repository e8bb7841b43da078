#include "script.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "support/ctf_sample.hpp"

namespace braid::test {
namespace {

std::string model_for(const std::string& name, const Json& fields) {
    const std::string end = name.substr(name.rfind(':') + 1);
    if (name.starts_with("span:")) return (fields.contains("id") ? "braid:async_" : "braid:span_") + end;
    if (name.starts_with("braid:call:")) return "braid:function_" + end;
    if (name.starts_with("mark:") || name.starts_with("counter:"))
        return "braid:" + name.substr(0, name.find(':'));
    if (name == "braid:switch" || name == "braid:lost") return name;
    return name == "cycles" ? "braid:sample" : "braid:event";
}

}  // namespace

void Script::add(std::int64_t time, Who who, const std::string& name, const Json& fields) {
    std::string declaration =
        "name = \"" + name + "\"; model.emf.uri = \"" + model_for(name, fields) + "\"; fields := struct { ";
    std::string payload;
    for (const auto& [key, value] : fields.items()) {
        declaration += (value.is_string() ? "string _" : key == "count" ? "u64 _" : "i64 _") + key + "; ";
        payload +=
            value.is_string() ? value.get<std::string>() + '\0' : integer_bytes(value.get<std::int64_t>(), 8);
    }
    const std::size_t id = classes_.try_emplace(declaration, classes_.size() + 1).first->second;
    events_.emplace(time, integer_bytes(id, 2) + integer_bytes(time, 8) + integer_bytes(who.pid, 4) +
                              integer_bytes(who.tid, 4) + integer_bytes(who.cpu, 4) + payload);
}

void Script::span(std::int64_t begin, std::int64_t end, std::int32_t tid, const std::string& name,
                  const Json& fields) {
    add(begin, {tid}, "span:" + name + ":begin", fields);
    add(end, {tid}, "span:" + name + ":end");
}

std::string Script::write() {
    std::string metadata = R"(/* CTF 1.8 */
typealias integer { size = 16; } := u16;
typealias integer { size = 64; } := u64;
typealias integer { size = 32; signed = true; } := i32;
typealias integer { size = 64; signed = true; } := i64;
trace { major = 1; minor = 8; byte_order = le; };
clock { name = counter; freq = 1000000000; absolute = true; };
stream {
    event.header := struct { u16 id; integer { size = 64; map = clock.counter.value; } timestamp; };
    event.context := struct { i32 pid; i32 tid; i32 cpu_id; };
};
env { tracer_name = "braid-export"; hostname = ")" +
                           host_ + "\"; };\n";
    for (const auto& [declaration, id] : classes_) {
        metadata += "event { id = " + std::to_string(id) + "; " + declaration + "}; };\n";
    }
    std::string stream;
    for (const auto& [time, bytes] : events_) {
        stream += bytes;
    }
    write_file(folder_ / "trace/metadata", metadata);
    write_file(folder_ / "trace/stream", stream);
    return folder_ / "trace";
}

std::string output_of(const Command& command) {
    const Outcome outcome = run(command);
    if (outcome.status != 0)
        throw Error(command.at(0) + " " + command.at(1) + ": " + outcome.errors.substr(0, 3000));
    return outcome.output;
}

Command braid_command(const Command& arguments) {
    return Command{build_path("bin/braid")} + arguments;
}

Json report_of(const Command& arguments) {
    return Json::parse(output_of(braid_command(Command{"report", "--json"} + arguments)));
}

Json row_with(const Json& rows, const char* key, const Json& value) {
    for (const Json& row : rows) {
        if (row.value(key, Json()) == value) return row;
    }
    return Json::object();
}

void expect_values(const Json& actual, const std::string& expected) {
    const Json values = Json::parse(expected);
    for (const auto& [path, value] : values.items()) {
        const Json::json_pointer pointer("/" + path);
        EXPECT_EQ((actual.contains(pointer) ? actual[pointer] : Json()).dump(), value.dump())
            << path << " in " << actual.dump().substr(0, 1500);
    }
}

void add_switch(Script& script, std::int64_t time, Script::Who from, std::int32_t to, int state,
                std::int32_t from_in_kernel) {
    script.add(time, from, "sched:sched_switch",
               {{"prev_pid", from_in_kernel < 0 ? from.tid : from_in_kernel},
                {"prev_state", state},
                {"next_pid", to}});
}

}  // namespace braid::test
