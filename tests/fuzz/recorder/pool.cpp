// A program fills and scribbles on a small pool, which is drained as the recorder, a reader and `recover` do.
//
// The input is steps between `separator`s. Each is a letter, a 16-bit place, and bytes.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "base/append_bytes.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/folder.hpp"
#include "formats/ctf/trace.hpp"
#include "fuzz/target.hpp"
#include "record/recover.hpp"
#include "recording/catalogue.hpp"
#include "recording/drain.hpp"
#include "recording/unfinished.hpp"

namespace braid::fuzz {
namespace {

using namespace std::string_literals;
using recording::Ledger;

constexpr std::string_view separator = "\xfe\xfd";
constexpr std::size_t most_steps = 40;
constexpr recording::Geometry small_geometry{{{512, 6}, {4096, 1}, {65536, 1}}};
constexpr clock::Settings timer_settings{.kind = clock::Kind::timer, .frequency = clock::one_second};
constexpr std::uint64_t first_time = std::uint64_t{1} << 32;

struct PoolStep {
    char letter;
    std::uint16_t place;
    std::string_view bytes;
};

void scribble(void* start, std::size_t size, const PoolStep& step) {
    const std::size_t place = step.place % size;
    std::memcpy(static_cast<char*>(start) + place, step.bytes.data(),
                std::min(step.bytes.size(), size - place));
}

/// An unfinished recording. Its clock is a file, so that the input decides what time it is.
class LiveRecording {
public:
    explicit LiveRecording(const std::string& folder) : folder_(folder), timer_(folder + "/timer") {
        remove_tree(folder);
        mkdir(folder.c_str(), 0700);
        const recording::File file((folder + "/pool").c_str(), O_RDWR | O_CREAT);
        // Left sparse, since allocating it would take most of the time.
        require(ftruncate(file.get(), small_geometry.file_size()) == 0 &&
                    pool_.map(file.get(), small_geometry, MAP_SHARED) == 0,
                "the pool can be made");
        pool_.header().magic = recording::pool_magic;
        pool_.header().version = recording::layout_version;
        pool_.header().geometry = small_geometry;
        pool_.header().options = {};
        create_ledger(folder + "/pool.ledger");
        set_time(first_time);
        require(!clock_.open(timer_settings, timer_.c_str(), nullptr) && drain().start() == 0, "it starts");
    }
    LiveRecording(const LiveRecording&) = delete;
    LiveRecording& operator=(const LiveRecording&) = delete;
    ~LiveRecording() {
        clock_.close();
        pool_.unmap();
        munmap(ledger_, ledger_size_);
    }

    recording::Drain drain() { return {pool_, *ledger_, &clock_, folder_.c_str()}; }
    Ledger& ledger() { return *ledger_; }

    void act_as_program(const PoolStep& step) {
        recording::Header& header = pool_.header();
        const std::uint32_t index = step.place % small_geometry.chunk_count();
        if (step.letter == 'd') declare(step);
        if (step.letter == 'e' || step.letter == 'o') write_events(index, step);
        if (step.letter == 'h') scribble(&header, offsetof(recording::Header, losses), step);
        if (step.letter == 'l')
            scribble(&header.losses_used,
                     offsetof(recording::Header, rules) - offsetof(recording::Header, losses_used), step);
        if (step.letter == 'r') header.add_rule(step.place % 2 == 0, step.bytes.data(), step.bytes.size());
        if (step.letter == 't') scribble(&header.refused_descriptions, sizeof header.description_table, step);
        if (step.letter == 'x') scribble(header.descriptions, sizeof header.descriptions, step);
        if (step.letter == 's') scribble(&pool_.state(0), 4 * small_geometry.chunk_count(), step);
        if (step.letter == 'c') scribble(pool_.chunk(0).bytes(), 65536, step);
        if (step.letter == 'w') set_time(first_time + (std::uint64_t{step.place} << 20) - (1 << 22));
        if (step.letter == 'f') drain().flush();
        if (step.letter == 'n') drain().split();
    }

    /// Returns whether the step was one that does.
    bool damage_ledger(const PoolStep& step) {
        if (step.letter == 'H') scribble(ledger_, offsetof(Ledger, journal), step);
        if (step.letter == 'J')
            scribble(&ledger_->journal, offsetof(Ledger, streams) - offsetof(Ledger, journal), step);
        if (step.letter == 'S') scribble(ledger_->streams, 8 * sizeof(Ledger::Stream), step);
        if (step.letter == 'C') scribble(ledger_->classes, 16 * sizeof(Ledger::EventClass), step);
        if (step.letter == 'X') scribble(&ledger_->space_used, 4096, step);
        if (step.letter == 'P') scribble(ledger_ + 1, ledger_size_ - sizeof(Ledger), step);
        ledger_->pid_namespace = other_namespace;
        return std::string_view("HJSCXP").find(step.letter) != std::string_view::npos;
    }

private:
    /// Keeps the drain from asking the kernel about the thread IDs that the input makes up.
    static constexpr std::uint32_t other_namespace = 1;

    void create_ledger(const std::string& path) {
        static const auto [head, size] = [&] {
            Ledger* made = nullptr;
            require(Ledger::create(path.c_str(), small_geometry, timer_settings, "app", &made) == 0,
                    "it has room");
            std::pair blank{std::string(reinterpret_cast<char*>(made), offsetof(Ledger, journal)),
                            size_on_disk(path)};
            made->unmap();
            unlink(path.c_str());
            return blank;
        }();
        ledger_size_ = size;
        const recording::File file(path.c_str(), O_RDWR | O_CREAT);
        require(ftruncate(file.get(), static_cast<off_t>(size)) == 0, "the ledger can be made");
        ledger_ =
            static_cast<Ledger*>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0));
        head.copy(reinterpret_cast<char*>(ledger_), head.size());
        ledger_->space_used = 8;
        ledger_->pid_namespace = other_namespace;
    }

    void set_time(std::uint64_t time) const {
        recording::write_whole(recording::File(timer_.c_str(), O_WRONLY | O_CREAT).get(), 0, &time,
                               sizeof time);
    }

    /// The bytes are the fields, the name and the numbers. The description gets the ID `2 + 2 * place`.
    void declare(const PoolStep& step) {
        recording::Text rest{step.bytes.data(), step.bytes.size()};
        const recording::Text fields = rest.take_until('\0');
        const recording::Text name = rest.take_until('\0');
        const std::string texts[] = {{fields.data, fields.size}, {name.data, name.size}};
        std::vector<std::int64_t> numbers{0};
        for (const char number : std::string_view(rest.data, rest.size)) {
            numbers.push_back(static_cast<std::int8_t>(number));
        }
        const recording::Declaration declaration{texts[0].c_str(), texts[1].c_str(), numbers.data(),
                                                 numbers.size()};
        if (fields.size == 0 || !is_wanted(pool_.header(), declaration)) return;
        const unsigned id =
            enter_description(pool_.header(), recording::DescriptionSpace::of(pool_.header()), declaration);
        SharedWord* table = pool_.header().description_table;
        if (id != BRAID_OFF_) table[step.place % 16].store(table[(id - recording::first_id) / 2].exchange(0));
    }

    /// An `o` leaves the chunk open.
    void write_events(std::uint32_t index, const PoolStep& step) {
        const recording::Pool::Chunk chunk = pool_.chunk(index);
        const std::size_t used =
            std::clamp<std::size_t>(chunk.header->committed.load(), sizeof *chunk.header, chunk.size);
        chunk.header->thread = chunk.header->process = 100 + step.place / 256;
        chunk.header->sequence = pool_.header().next_sequence.add(1);
        chunk.header->time_high = first_time >> 32;
        chunk.header->committed.store(
            used + step.bytes.copy(reinterpret_cast<char*>(chunk.bytes()) + used, chunk.size - used));
        pool_.state(index).store(100 << recording::ChunkState::thread_shift | (step.letter == 'e'));
    }

    std::string folder_;
    std::string timer_;
    recording::Pool pool_;
    Ledger* ledger_ = nullptr;
    std::size_t ledger_size_ = 0;
    clock::Clock clock_;
};

/// The program's events in the traces under `events`, which must read without a warning.
std::uint64_t count_events(const std::string& events, const recording::Unfinished* unfinished = nullptr) {
    formats::Context context{
        .warnings = timeline::Warnings([](const std::string& warning) { require(false, warning.c_str()); })};
    std::uint64_t count = 0;
    for (const FolderEntry& entry : list_folder_if_any(events)) {
        if (!entry.is_folder) continue;
        try {
            ctf::TraceFiles files = ctf::map_trace_folder(entry.path, context.warnings);
            for (ctf::NamedBytes& stream : files.streams) {
                const std::string name = stream.name.substr(stream.name.rfind('/') + 1);
                require(!unfinished || unfinished->valid_size(entry.name, name) >= stream.bytes.size(),
                        "a reader takes every whole packet");
            }
            ctf::Metadata metadata =
                ctf::read_metadata(files.metadata.name, files.metadata.bytes, context.warnings);
            for (const auto& stream : ctf::Trace(std::move(metadata), std::move(files), context).streams()) {
                for (std::span<timeline::Event> batch; !(batch = stream->next()).empty();) {
                    for (const timeline::Event& event : batch) {
                        count += !event.event_class->is_derived;
                    }
                }
            }
        } catch (const Error& error) {
            require(false, error.what());
        }
    }
    return count;
}

void recover_silently(const std::string& folder) {
    static std::FILE* const nowhere = std::fopen("/dev/null", "we");
    const std::unique_ptr<std::FILE, void (*)(std::FILE*)> restore(std::exchange(stderr, nowhere),
                                                                   [](std::FILE* saved) { stderr = saved; });
    record::recover(folder);
}

void drain_pool(Bytes input) {
    std::vector<PoolStep> steps;
    for (std::string_view rest = as_text(input); !rest.empty() && steps.size() < most_steps;) {
        const std::string_view text = rest.substr(0, rest.find(separator));
        rest.remove_prefix(std::min(text.size() + separator.size(), rest.size()));
        if (text.size() >= 3) steps.push_back({text[0], load<std::uint16_t>(&text[1]), text.substr(3)});
    }
    const std::string folder = scratch_folder() + "/recording";
    LiveRecording recording(folder);
    for (const PoolStep& step : steps) {
        recording.act_as_program(step);
    }
    if (!steps.empty() && steps.back().letter == 'z') {
        recording.drain().finish();
        return require(count_events(folder + "/events") == recording.ledger().events,
                       "the recorder's count is right");
    }

    bool is_damaged = false;
    for (const PoolStep& step : steps) {
        is_damaged = recording.damage_ledger(step) || is_damaged;
    }
    const recording::Unfinished unfinished(folder);
    if (is_damaged) return recover_silently(folder);
    const std::uint64_t seen =
        count_events(folder + "/events", &unfinished) + count_events(unfinished.leftovers());
    recover_silently(folder);
    require(seen == recording.ledger().events, "a reader saw what recovery finds");
    require(seen == count_events(folder + "/events"), "recovery's count is right");
}

Seeds pool_seeds() {
    const auto step = [](char letter, std::uint16_t place, const std::string& bytes = "") {
        return std::string{letter, static_cast<char>(place), static_cast<char>(place >> 8)} + bytes +
               std::string(separator);
    };
    const auto event = [](std::uint16_t id, std::uint32_t time, const std::string& fields = "") {
        std::string bytes;
        append_raw(bytes, id);
        append_raw(bytes, time);
        return bytes + fields;
    };
    const std::string all = step('r', 0, "*") + step('r', 1, "[!a-r]?x*");
    const std::string numbers = all + step('d', 0, "E;id u32;on bool;at ptr;pair array u16x;\0a:b\0\2"s) +
                                step('e', 0,
                                     event(2, 5, std::string(9 + sizeof(long), '\1')) +
                                         event(2, 3, std::string(9 + sizeof(long), '\0')));
    const std::string texts =
        all + step('d', 0, "e13;s str;b bytes;b_length sequence f32;t array char;\0a:c\0\1"s) +
        step('d', 1, "m;\0%d %.*s %5.1Lf"s) + step('o', 1, event(2, 1, "ab\0\1\0\0\0z\0\0\0\0t"s)) +
        step('f', 0) + step('o', 1, event(4, 2, "1234\1\0\0\0x\0"s + "12345678"));
    const std::string spans = all +
                              step('d', 0, "s;k enum i8 A,n::B;r ranges u8n %2C,b,;\0work\0\1\377\1\2\3\4"s) +
                              step('d', 1, "c;value number;\0load\0\2"s) + step('d', 2, "a;id u8;\0job"s) +
                              step('e', 0, event(2, 1, "\1\2") + event(3, 9)) + step('f', 0) + step('n', 0) +
                              step('e', 258, event(4, 4, "12345678") + event(6, 7, "\1")) +
                              step('l', 0, "\1") + step('l', 32, "\7");
    return {numbers,
            numbers + step('z', 0),
            texts,
            texts + step('w', 0) + step('z', 0),
            spans,
            spans + step('w', 9) + step('f', 0) + step('h', 200, "\1") + step('c', 30, "\2") +
                step('x', 60, "_") + step('t', 20, "\1") + step('s', 12, "\1") + step('z', 0),
            texts + step('J', 0, "\1") + step('J', 368, "\1") + step('H', 200, "x"),
            texts + step('S', 64, "\377") + step('C', 48, "\1") + step('X', 30, "u") + step('P', 16, "\34")};
}

const Target pool_target("pool", drain_pool, pool_seeds);

}  // namespace
}  // namespace braid::fuzz
