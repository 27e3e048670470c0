#include "compiler/ConstantTime/SassSwaps.h"

#include "compiler/ConstantTime/Words.h"

using namespace llvm;

namespace ringsmith::check::sass {

void Swaps::abandon(Register written) {
  erase_if(swaps, [&](const Swap &swap) { return swap.mixed == written || swap.plain == written; });
}

bool Swaps::translate(const Instruction &instruction, Condition guard) {
  constexpr int64_t kXorTable = 0xf0 ^ 0xcc;
  ArrayRef<Operand> operands = instruction.operands;
  if (!isOneOf(instruction.opcode, "LOP3 ULOP3") || operands.size() != 6 ||
      operands[4].number != kXorTable ||
      !all_of(operands.take_front(3), [](const Operand &operand) {
        return operand.kind == Operand::Word && operand.reg != kLiteral && !operand.isModified;
      }))
    return false;
  Register result = operands[0].reg, other = operands[operands[1].reg == result ? 2 : 1].reg;
  if (other == result || (operands[1].reg != result && operands[2].reg != result))
    return false;

  auto known = find_if(swaps, [&](const Swap &swap) {
    return swap.guard == guard && std::minmax(swap.mixed, swap.plain) == std::minmax(result, other);
  });
  if (known == swaps.end()) {
    Register saved = firstSaved + 2 * (result - kFirstRegister);
    program.copy(saved, other);
    program.copy(saved + 1, result);
    program.compute(Slice(result), {result, other});
    abandon(result);
    swaps.push_back({result, other, saved, saved + 1, guard});
    return true;
  }

  Swap swap = *known;
  program.copy(result, swap.otherValue);
  abandon(result);
  if (result == swap.plain)
    swaps.push_back({swap.mixed, swap.plain, swap.otherValue, swap.plainValue, guard});
  return true;
}

} // namespace ringsmith::check::sass
