// Layout 2, which programs and unfinished recordings carry. It is compiled for every target. If one of these
// fails, raise `layout_version`, and see that what layout 1 and 2 left unfinished can still be drained.

#include "recording/description.hpp"
#include "recording/ledger.hpp"
#include "recording/mailbox.hpp"

namespace braid::recording {

#define AT(type, member, offset) static_assert(offsetof(type, member) == (offset))

constexpr size_t word = sizeof(void*);

static_assert(layout_version == 2 && pool_magic == 0x62726470 && ledger_magic == 0x6272646C);
static_assert(recorder_lock == 0 && drain_lock == 1 && member_lock == 2);
static_assert(BRAID_OFF_ == 0 && BRAID_UNKNOWN_ == 0xFFFF && BRAID_LISTED_ == 0x62726473 && first_id == 2);
static_assert(BRAID_HEADER_SIZE_ == 6 && BRAID_LARGEST_EVENT_ == 65000 &&
              BRAID_DESCRIPTION_MAGIC_ == 0x62726401);
static_assert(ChunkState::free == 0 && ChunkState::sealed == 1 && ChunkState::foreign == 2 &&
              ChunkState::thread_shift == 2);
static_assert(static_cast<int>(clock::Kind::counter) == 0 && static_cast<int>(clock::Kind::system) == 1 &&
              static_cast<int>(clock::Kind::timer) == 2 && static_cast<int>(clock::Kind::function) == 3);

AT(braid_site, flag.half.semaphore, 0);
AT(braid_site, flag.half.state, 2);
AT(braid_site, listed, 4);
AT(braid_site, next, 8);
static_assert(sizeof(braid_site) == 8 + word);

AT(braid_mark_site, plan, 8 + word);
static_assert(sizeof(braid_mark_site) == (word == 8 ? 88 : 80));

AT(braid_module, next, 0);
AT(braid_module, sites, word);
AT(braid_module, unload, 2 * word);
AT(braid_module, state, 3 * word);
static_assert(sizeof(braid_module) == 4 * word);

AT(braid_writer, busy, 0);
AT(braid_writer, used, 4);
AT(braid_writer, capacity, 8);
AT(braid_writer, earliest, 16);
AT(braid_writer, latest, 24);
AT(braid_writer, chunk, 32);

AT(Mailbox, version, 16);
AT(Mailbox, word_size, 20);
AT(Mailbox, generation, 24);
AT(Mailbox, standalone, 28);
AT(Mailbox, pool_path, 32);
AT(Mailbox, self, 288);
AT(Mailbox, modules, 288 + word);

AT(DescriptionHeader, word_size, 4);
AT(DescriptionHeader, number_count, 8);
AT(DescriptionHeader, text_size, 12);
static_assert(sizeof(DescriptionHeader) == 16);

AT(ChunkHeader, committed, 0);
AT(ChunkHeader, process, 4);
AT(ChunkHeader, thread, 8);
AT(ChunkHeader, sequence, 12);
AT(ChunkHeader, time_high, 16);
AT(ChunkHeader, stamp, 20);
AT(ChunkHeader, pid_namespace, 24);
static_assert(sizeof(ChunkHeader) == 28);

AT(Note, number, 28);
AT(Note, first, 32);
AT(Note, last, 40);
AT(Note, process, 48);

AT(Loss, process, 4);
AT(Loss, thread, 8);
AT(Loss, time_high, 12);
AT(Loss, time_low, 16);
static_assert(sizeof(Loss) == 32);

AT(Options, functions, 4);
AT(Options, thread_names, 8);
AT(Options, self_draining, 12);
AT(Options, highest_level, 16);

AT(clock::Settings, width, 4);
AT(clock::Settings, counts_down, 8);
AT(clock::Settings, swapped, 12);
AT(clock::Settings, offset, 16);
AT(clock::Settings, frequency, 24);
AT(clock::Settings, scale, 32);
AT(clock::Settings, name, 40);

AT(Header, version, 4);
AT(Header, geometry, 8);
AT(Header, options, 32);
AT(Header, pid_namespace, 52);
AT(Header, clock, 56);
AT(Header, closed, 160);
AT(Header, takes_snapshots, 164);
AT(Header, frequency, 168);
AT(Header, first_trace, 176);
AT(Header, trace, 180);
AT(Header, root, 184);
AT(Header, extension, 192);
AT(Header, doorbell, 256);
AT(Header, heartbeat, 260);
AT(Header, snapshot_requests, 264);
AT(Header, snapshots_taken, 268);
AT(Header, has_question, 272);
AT(Header, clock_stepped_back, 276);
AT(Header, stalled_at, 280);
AT(Header, reached, 284);
AT(Header, freed, 320);
AT(Header, waiting, 324);
AT(Header, has_deputy, 328);
AT(Header, leavers, 332);
AT(Header, next_sequence, 384);
AT(Header, losses_used, 448);
AT(Header, losses, 480);
AT(Header, rules_size, 33248);
AT(Header, rules, 33252);
AT(Header, refused_descriptions, 66020);
AT(Header, descriptions_used, 66024);
AT(Header, description_table, 66028);
AT(Header, descriptions, 131584);
static_assert(sizeof(Header) == 2228736);

AT(Ledger, version, 4);
AT(Ledger, geometry, 8);
AT(Ledger, clock, 32);
AT(Ledger, command, 256);
AT(Ledger, journal, 1280);
AT(Ledger, trace, 1528);
AT(Ledger, events, 1600);
AT(Ledger, heartbeat, 1664);
AT(Ledger, losses_seen, 1768);
AT(Ledger, streams, 9960);
AT(Ledger, classes, 796392);
AT(Ledger, space_used, 1582872);
static_assert(sizeof(Ledger) == 4732704);

#undef AT

}  // namespace braid::recording
