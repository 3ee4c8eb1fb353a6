// Linux's permission to use AMX tiles, which belongs to the process, and so survives `fork`.
#pragma once

namespace epifuse::emulator {

/// Gives 0, or ENOSPC if a thread has a signal stack that is too small for the tiles.
int request_permission();
bool has_tile_permission();

}  // namespace epifuse::emulator
