#pragma once

#include "export/pending_output.hpp"
#include "export/selection.hpp"

/// The writers of `braid export`. None commits its output.
namespace braid::exports {

/// These take the selection per machine, and write a file.
void write_perfetto(Selection& selection, PendingOutput& output);
void write_chrome(Selection& selection, PendingOutput& output);

/// Takes the selection as one part, and writes a folder.
void write_ctf(Selection& selection, PendingOutput& output);

/// Takes the selection per source, and writes a folder.
void write_parquet(Selection& selection, PendingOutput& output);

}  // namespace braid::exports
