// Where the words of fragments and twiddles lie in a GPU's shared memory. The passes that reserve
// the memory and the one that addresses it both ask here.
#ifndef RINGSMITH_COMPILER_SUPPORT_SHAREDLAYOUT_H
#define RINGSMITH_COMPILER_SUPPORT_SHAREDLAYOUT_H

#include "dialects/ModArith/Arithmetic.h"
#include "dialects/Tile/Tile.h"

namespace ringsmith {

/// The widest access to memory.
constexpr unsigned kVectorBytes = 16;
/// What the banks of shared memory serve at once.
constexpr unsigned kBankBytes = 128;

/// The thread bits within a block, without those that number the blocks of a cluster.
inline llvm::ArrayRef<int64_t> blockThreadsOf(tile::BodyOp body, tile::LayoutAttr layout) {
  return layout.getThreads().drop_back(llvm::Log2_32(body.getCluster()));
}

/// The threads among which an exchange moves words.
tile::Reach reachOf(tile::BodyOp body, tile::LayoutAttr from, tile::LayoutAttr to);
tile::Reach reachOf(tile::PutOp put);

/// A word's address is the sum of the weights of its index's bits.
struct Placement {
  llvm::SmallVector<int64_t> weights;
  int64_t span = 1;
  /// The index bits of the weights 1, 2 and so on that a side with them in registers moves at once.
  llvm::SmallVector<int64_t> vector = {};

  /// The leading bits of the vector that lie in a layout's registers.
  llvm::ArrayRef<int64_t> vectorIn(tile::LayoutAttr layout) const;
};

/// The one area through which a body's puts pass in turn, for words of one size. Padding avoids
/// bank conflicts.
class ExchangeArea {
public:
  ExchangeArea(tile::BodyOp body, int64_t wordBytes);

  int64_t getBytes() const { return areaWords * wordBytes; }
  /// In words. Of a put across a cluster, within the block that gets them.
  Placement placementOf(tile::PutOp put) const;

private:
  Placement placeAmongMeetingThreads(tile::PutOp put) const;
  llvm::SmallVector<int64_t> chooseVector(tile::PutOp put) const;

  tile::BodyOp body;
  int64_t wordBytes;
  /// Exchanges that stay within a warp give each warp this many words of its own.
  int64_t slabWords = 0;
  int64_t areaWords = 0;
};

/// The bytes of the twiddles that a block needs for the stages of the bits `low` to `high` - 1.
int64_t twiddleBytesOf(tile::BodyOp body, tile::LayoutAttr layout, unsigned low, unsigned high,
                       const modarith::Arithmetic &rules);

/// The layout in which a fragment is fetched, 16 bytes at a time, for the same warps to receive it.
/// Null if there is none.
tile::LayoutAttr fetchLayoutOf(tile::LayoutAttr receiver, unsigned storageBytes);

} // namespace ringsmith

#endif
