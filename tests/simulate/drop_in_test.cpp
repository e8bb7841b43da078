// The drop-in for OpenCSD's C API, beside the library that it replaces.

#include <sys/stat.h>

#include "simulate/etm4.hpp"
#include "simulate/opencsd_client.hpp"
#include "simulate/simulation.hpp"

namespace braid::test {
namespace {

using Access = ClientHabits::Memory;

/// The same elements, and the same answer and count of bytes from every call.
void expect_same_behaviour(const std::string& folder, std::initializer_list<ClientHabits> all_habits) {
    const snapshot::Snapshot snapshot = snapshot::read_snapshot(folder);
    for (const ClientHabits& habits : all_habits) {
        SCOPED_TRACE(folder + ", waiting every " + std::to_string(habits.wait_period));
        const auto expected = observe(CApi::opencsd(), snapshot, snapshot.buffers.at(0), habits);
        EXPECT_GT(expected.size(), 10U);
        expect_same_list(observe(CApi::drop_in(), snapshot, snapshot.buffers.at(0), habits), expected);
    }
}

/// What perf prints with OpenCSD, and then with the drop-in.
std::array<std::vector<std::string>, 2> run_perf_twice(Command command) {
    const std::string folder = build_path("lib/braid/opencsd");
    const Outcome expected = run(command);
    command.insert(command.begin(), {"env", "LD_LIBRARY_PATH=" + folder});
    const Outcome actual = run(command);
    EXPECT_EQ(actual.status, expected.status) << actual.errors;
    command.insert(command.begin() + 1, "LD_TRACE_LOADED_OBJECTS=1");
    EXPECT_THAT(run(command).output, testing::AllOf(testing::HasSubstr(folder),
                                                    testing::Not(testing::HasSubstr("libopencsd.so"))));
    return {split_lines(expected.output), split_lines(actual.output)};
}

/// Each packet's source and name, with its address or its atoms.
std::vector<std::string> packets_in(const std::vector<std::string>& dump) {
    std::vector<std::string> packets;
    for (const std::string& line : dump) {
        if (!line.starts_with("\tIdx:") || line.find("NOT_SYNC") != line.npos) continue;
        const std::size_t source = line.find("ID:");
        std::string packet = line.substr(source, line.find(" : ") - source);
        if (const std::size_t address = line.find("Addr=0x"); address != line.npos)
            packet += ' ' + std::to_string(std::stoull(line.substr(address + 5), nullptr, 16));
        const std::string trimmed = line.substr(0, line.find_last_not_of("; ") + 1);
        if (packet.find("ATOM") != packet.npos) packet += trimmed.substr(trimmed.rfind(' '));
        packets.push_back(packet);
    }
    return packets;
}

constexpr bool perf_can_load_it = std::string_view(BRAID_SANITIZERS).empty();

class DropInOn : public testing::TestWithParam<Scenario> {};

TEST_P(DropInOn, BehavesLikeOpenCsd) {
    SKIP_WITHOUT_PROGRAM(GetParam());
    const Simulation simulation(GetParam());
    expect_same_behaviour(simulation / "snapshot", {{Access::buffers, 1}, {Access::callback, 7}});
    if (!perf_can_load_it) return;

    const auto [branches, our_branches] = run_perf_twice(
        {"perf", "script", "-i", simulation / "perf.data", "--itrace=b", "-F", "tid,ip,addr,flags"});
    EXPECT_GT(branches.size(), 10'000U);
    expect_same_list(our_branches, branches);
    const auto [dump, our_dump] = run_perf_twice({"perf", "report", "-D", "-i", simulation / "perf.data"});
    EXPECT_GT(packets_in(dump).size(), 10'000U);
    expect_same_list(packets_in(our_dump), packets_in(dump));
}

std::vector<Scenario> short_scenarios() {
    std::vector<Scenario> chosen = scenarios();
    std::erase_if(chosen, [](const Scenario& scenario) {
        return scenario.program.ends_with("throws") || !scenario.perf_can_decode();
    });
    return chosen;
}

INSTANTIATE_TEST_SUITE_P(, DropInOn, testing::ValuesIn(short_scenarios()), testing::PrintToStringParamName());

TEST(DropIn, BehavesLikeOpenCsdOnRealCaptures) {
    SKIP_WITHOUT_CORPUS();
    for (const char* name : {"tc2-ptm-rstk-t32", "trace_cov_a15", "ete_spec_1", "ete_mem", "tme_test",
                             "ts_marker", "trace_file_cid_vmid"}) {
        expect_same_behaviour(corpus_path("coresight/") + name,
                              {{Access::files}, {Access::buffers, 1}, {Access::callback, 5, 4240}});
    }
    expect_same_behaviour(corpus_path("coresight/juno-uname-002"), {{Access::files}, {Access::callback, 1}});
}

TEST(DropIn, GivesEachEtm3SourceTheSameElements) {
    SKIP_WITHOUT_CORPUS();
    const snapshot::Snapshot snapshot = snapshot::read_snapshot(corpus_path("coresight/TC2"));
    const auto elements_from = [&](const CApi& api) {
        std::map<unsigned, std::vector<Observation>> elements;
        for (const Observation& each :
             observe(api, snapshot, snapshot.buffers.at(0), {Access::callback, 3})) {
            if (each.type != Observation::call) elements[each.source].push_back(each);
        }
        return elements;
    };
    const auto ours = elements_from(CApi::drop_in());
    EXPECT_GE(ours.size(), 3U);
    for (const auto& [source, expected] : elements_from(CApi::opencsd())) {
        expect_same_list(ours.at(source), expected);
    }
}

TEST(DropIn, LetsPerfListTheSamePacketsOfRealCaptures) {
    SKIP_WITHOUT_CORPUS();
    if (!perf_can_load_it) GTEST_SKIP() << "perf cannot load a sanitized library";
    const auto [dump, our_dump] = run_perf_twice(
        {"perf", "report", "-D", "-i", corpus_path("perf-etm/perf_with_recording_process.data")});
    EXPECT_GT(packets_in(dump).size(), 100U);
    expect_same_list(packets_in(our_dump), packets_in(dump));
}

TEST(DropIn, ReadsOnlyTheRegionsOfARegularFile) {
    const TemporaryFolder folder;
    write_file(folder / "huge", "");
    ASSERT_EQ(truncate((folder / "huge").c_str(), std::int64_t{1} << 40), 0);
    ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
    const CApi& api = CApi::drop_in();
    dcd_tree_handle_t tree =
        CALL(api, ocsd_create_dcd_tree)(OCSD_TRC_SRC_FRAME_FORMATTED, OCSD_DFRMTR_FRAME_MEM_ALIGN);
    const ocsd_file_mem_region_t region = {4096, 0x1000, 4096};
    const auto add = [&](const char* name) {
        return CALL(api, ocsd_dt_add_binfile_region_mem_acc)(tree, &region, 1, OCSD_MEM_SPACE_ANY,
                                                             (folder / name).c_str());
    };
    EXPECT_EQ(add("pipe"), OCSD_ERR_MEM_ACC_FILE_NOT_FOUND);
    EXPECT_EQ(add("huge"), OCSD_OK);
    CALL(api, ocsd_destroy_dcd_tree)(tree);
}

/// Two processes run different code at one address, and the client waits at every element, as perf can.
TEST(DropIn, ReadsMemoryOnlyInTheContextThatTheClientHasSeen) {
    using namespace simulate;
    struct Client {
        std::uint32_t process = 0;
        std::vector<std::uint32_t> counts;
    } client;
    const auto unit = std::make_unique<Etm4Unit>(UnitOptions{});
    for (std::uint32_t process = 1; process <= 4; ++process) {
        unit->start({0x1000}, process);
        unit->timestamp(process);
        unit->run({.ending = Ending::direct_branch}, {0x1000});
    }
    unit->flush();
    std::vector<std::uint8_t> frames;
    add_frames(frames, 0x10, unit->bytes());

    const CApi& api = CApi::drop_in();
    dcd_tree_handle_t tree =
        CALL(api, ocsd_create_dcd_tree)(OCSD_TRC_SRC_FRAME_FORMATTED, OCSD_DFRMTR_FRAME_MEM_ALIGN);
    const ocsd_etmv4_cfg config = {
        .reg_idr0 = 0x28000ea1, .reg_idr1 = 0x4100f400, .reg_idr2 = 0x488, .reg_traceidr = 0x10};
    unsigned char id = 0;
    // With the flags that perf adds for later versions of OpenCSD.
    ASSERT_EQ(CALL(api, ocsd_dt_create_decoder)(tree, "ETMV4I", OCSD_CREATE_FLG_FULL_DECODER | 0x11400,
                                                &config, &id),
              OCSD_OK);
    const auto take = [](const void* context, ocsd_trc_index_t, std::uint8_t,
                         const ocsd_generic_trace_elem* element) {
        Client& self = *static_cast<Client*>(const_cast<void*>(context));
        if (element->elem_type == OCSD_GEN_TRC_ELEM_PE_CONTEXT) self.process = element->context.context_id;
        if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE)
            self.counts.push_back(element->num_instr_range);
        return OCSD_RESP_WAIT;
    };
    const auto read = [](const void* context, ocsd_vaddr_t address, ocsd_mem_space_acc_t, std::uint32_t,
                         std::uint8_t* buffer) {
        const bool is_last = (address - 0x1000) / 4 == static_cast<const Client*>(context)->process;
        const std::uint32_t opcode = is_last ? 0x14000000 : 0xd503201f;  // B, or NOP
        std::memcpy(buffer, &opcode, 4);
        return 4U;
    };
    CALL(api, ocsd_dt_set_gen_elem_outfn)(tree, take, &client);
    CALL(api, ocsd_dt_add_callback_mem_acc)(tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY, read, &client);
    const auto process_data = CALL(api, ocsd_dt_process_data);
    for (std::uint32_t done = 0, used = 0; done < frames.size(); done += used) {
        auto response = process_data(tree, OCSD_OP_DATA, done, frames.size() - done, &frames[done], &used);
        while (response == OCSD_RESP_WAIT) {
            response = process_data(tree, OCSD_OP_FLUSH, 0, 0, nullptr, nullptr);
        }
        ASSERT_EQ(response, OCSD_RESP_CONT);
    }
    CALL(api, ocsd_destroy_dcd_tree)(tree);
    EXPECT_THAT(client.counts, testing::ElementsAre(2, 3, 4, 5));
}

TEST(DropIn, RefusesWhatOpenCsdRefuses) {
    const auto misuse = [](const CApi& api) {
        static const std::uint8_t code[64] = {};
        dcd_tree_handle_t tree =
            CALL(api, ocsd_create_dcd_tree)(OCSD_TRC_SRC_FRAME_FORMATTED, OCSD_DFRMTR_FRAME_MEM_ALIGN);
        const auto create = [&](const char* name, std::uint32_t trace_id) {
            const ocsd_ptm_cfg config = {
                .reg_trc_id = trace_id, .arch_ver = ARCH_V7, .core_prof = profile_CortexA};
            unsigned char id = 0;
            return CALL(api, ocsd_dt_create_decoder)(tree, name, OCSD_CREATE_FLG_FULL_DECODER, &config, &id);
        };
        const auto add = [&](ocsd_vaddr_t address, ocsd_mem_space_acc_t space) {
            return CALL(api, ocsd_dt_add_buffer_mem_acc)(tree, address, space, code, sizeof code);
        };
        std::uint32_t used = 0;
        const std::vector<int> results = {
            create("PTM", 0x10),
            create("PTM", 0x10),
            create("XYZ", 0x11),
            CALL(api, ocsd_dt_remove_decoder)(tree, 0x10),
            add(0x1000, OCSD_MEM_SPACE_N),
            add(0x1020, OCSD_MEM_SPACE_ANY),
            add(0x1020, OCSD_MEM_SPACE_S),
            add(0x2001, OCSD_MEM_SPACE_N),
            CALL(api, ocsd_dt_remove_mem_acc)(tree, 0x1000, OCSD_MEM_SPACE_N),
            CALL(api, ocsd_dt_remove_mem_acc)(tree, 0x1000, OCSD_MEM_SPACE_N),
            add(0x1000, OCSD_MEM_SPACE_N),
            CALL(api, ocsd_dt_add_binfile_mem_acc)(tree, 0x4000, OCSD_MEM_SPACE_ANY, "/no/such/file") !=
                OCSD_OK,
            CALL(api, ocsd_dt_process_data)(tree, OCSD_OP_DATA, 0, 16, nullptr, &used),
            CALL(api, ocsd_dt_process_data)(nullptr, OCSD_OP_FLUSH, 0, 0, nullptr, nullptr)};
        CALL(api, ocsd_destroy_dcd_tree)(tree);
        return results;
    };
    EXPECT_EQ(misuse(CApi::drop_in()), misuse(CApi::opencsd()));
}

}  // namespace
}  // namespace braid::test
