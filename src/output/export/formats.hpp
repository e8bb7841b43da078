#pragma once

#include "output/export/pending_output.hpp"
#include "query/selection.hpp"

/// The writers of `braid export`. None commits its output.
namespace braid::output {

/// These take the selection per machine, and write a file.
void write_perfetto(query::Selection& selection, PendingOutput& output);
void write_chrome(query::Selection& selection, PendingOutput& output);

/// Takes the selection as one part, and writes a folder.
void write_ctf(query::Selection& selection, PendingOutput& output);

/// Takes the selection per source, and writes a folder.
void write_parquet(query::Selection& selection, PendingOutput& output);

}  // namespace braid::output
