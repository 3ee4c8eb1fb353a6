// Finds the program's oneDNN, and loads the rest of the bridge, on the first call that is meant for oneDNN.
#pragma once

#include "bridge/bridge.hpp"

namespace epifuse::bridge {

struct Connection {
    Onednn onednn;
    Bridge* bridge;  ///< Null if everything goes to oneDNN.
    const Connection* earlier;
};

/// To the oneDNN that the code at `caller` would reach without the bridge. Plug-ins may each have their own.
/// Null while the process has none.
const Connection* connection(const void* caller);

/// Whether two addresses lie in the same loaded file.
bool in_same_file(const void* first, const void* second);

}  // namespace epifuse::bridge
