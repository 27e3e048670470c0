// Names a kernel after its costly work, for PTX, `inspect`, profilers and schedules.
#ifndef RINGSMITH_COMPILER_TRANSFORMS_TILE_KERNELNAMES_H
#define RINGSMITH_COMPILER_TRANSFORMS_TILE_KERNELNAMES_H

#include "dialects/Tile/Tile.h"

namespace ringsmith {

/// Such as ntt_rows_key_product.
std::string kernelNameOf(llvm::ArrayRef<tile::BodyOp> bodies);

} // namespace ringsmith

#endif
