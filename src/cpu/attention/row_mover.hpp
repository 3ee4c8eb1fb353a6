// Moves whole rows between one of attention's tensors and scratch memory, and converts them on the way.
#pragma once

#include "cpu/tiles/tile_map.hpp"

namespace epifuse::cpu {

class RowMover {
public:
    /// `order` lists the tensor's axes, of which the last two are the rows and their elements.
    static RowMover reading(Executable& owner, int argument, const Layout& tensor,
                            const std::vector<int>& order, DataType staged);
    /// From f32.
    static RowMover writing(Executable& owner, int argument, const Layout& tensor,
                            const std::vector<int>& order, fp8_overflow overflow);

    void add_kernels(x64::Module& module) { map_.add_kernels(module); }
    void run(const std::array<Dim, 2>& outer, Range rows, x64::Cursor staged,
             const Workspace& workspace) const {
        map_.run(workspace.buffers, outer, rows, {0, columns_}, workspace, staged);
    }

private:
    RowMover(Executable& owner, const View& to, const View& from, Dim columns, fp8_overflow overflow);

    Dim columns_;
    TileMap map_;
};

}  // namespace epifuse::cpu
