// The arguments of the kernel of a staged mix. In 64-bit words, they are
//
//   the address of the tables | the byte offset of the records | jobs | quads | records
//
// A job is one digit of one staging, with some of the target limbs that it gives. Its blocks first
// stage the digit's limbs, and then make the targets. Both come in quads: a word that names an
// instance and a limb four times. Each warp takes one source at a time. Four adjacent lanes take a
// quad of targets, which are all of one variant.
#ifndef RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_STAGEDJOBS_H
#define RINGSMITH_COMPILER_CONVERSION_TILETOTHREAD_STAGEDJOBS_H

#include "compiler/Conversion/TileToThread/Record.h"

namespace ringsmith::staged {

enum JobWord : uint8_t {
  InstanceWord, // that of the first source
  DigitWord,
  SlotsWord,     // the sources, rounded up to fill their last word of 8 bytes
  FirstSlotWord, // the byte offset of the first quad of sources
  FirstQuadWord, // and that of the first quad of targets
  QuadsWord,
  QuadEntriesWord, // the address of the first quad's biases and entries
  QuadBytesWord,   // the distance to those of the next
  CorrectionWord,  // the index of the correction's modulus
  CorrectionWeightsWord,
  JobWordCount
};

/// A lane's 16 bits of a quad are its limb, its instance and this bit, which marks a spare lane.
constexpr unsigned kSpareLane = 1U << 15;
constexpr size_t kMaxStagedInstances = kSpareLane >> kJobLimbBits;
/// The biases of a quad come before its entries, which stay aligned to lines.
constexpr unsigned kBiasBytes = 128;

} // namespace ringsmith::staged

#endif
