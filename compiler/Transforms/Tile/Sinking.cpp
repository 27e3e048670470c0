#include "compiler/Transforms/Tile/Sinking.h"
#include "compiler/Support/Program.h"
#include "compiler/Transforms/Tile/Budget.h"
#include "compiler/Transforms/Tile/Closing.h"
#include "compiler/Transforms/Tile/Outline.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace ringsmith::tile;

namespace ringsmith {

SmallVector<SunkGroup> sinkGroups(ProgramOp program, std::vector<Launch> &launches,
                                  const Device &device) {
  // This many limbs fill the device, if each thread has only one coefficient.
  int64_t leastLimbs = device.mostThreads() >> program.getBasis().getLogN();
  SmallVector<SunkGroup> sunk;
  struct Place {
    size_t launch;
    Group *group;
  };
  DenseMap<Operation *, Place> places;
  for (auto [number, launch] : llvm::enumerate(launches))
    for (Group &group : launch.groups)
      for (Operation *op : group)
        places[op] = {number, &group};

  for (Launch &launch : llvm::reverse(launches)) {
    for (Group &group : launch.groups) {
      if (!launch.shape.is(ShapeKind::Pass) || llvm::any_of(group, llvm::IsaPred<StoreOp>))
        continue;
      SetVector<Group *> users;
      std::optional<size_t> later;
      bool fits = true;
      for (Operation *op : group) {
        for (Operation *user : op->getUsers()) {
          Place place = places.lookup(user);
          if (place.group == &group)
            continue;
          users.insert(place.group);
          fits &= place.launch == later.value_or(place.launch) &&
                  launches[place.launch].shape == launch.shape;
          later = place.launch;
        }
      }
      Group joined = group;
      for (Group *user : users)
        joined.append(*user);
      // What stays must still fill the device, or the launch would wait on a few long loops.
      int64_t staying = 0;
      Operation *neighbour = nullptr;
      for (const Group &other : launch.groups) {
        if (&other == &group || other.empty())
          continue;
        staying += domainOf(other.back()).getLimbs();
        // Staging may erase a store.
        if (!isa<StoreOp>(other.front()))
          neighbour = other.front();
      }
      if (!later || !fits || (staying > 0 && staying < leastLimbs) || !Budget::holds(joined))
        continue;
      sunk.push_back({group, neighbour});
      Group &home = *users.front();
      users.insert(&group);
      for (Group *other : llvm::drop_begin(users))
        home.append(std::exchange(*other, {}));
      llvm::sort(home, [](Operation *x, Operation *y) { return x->isBeforeInBlock(y); });
      for (Operation *op : home)
        places[op] = {*later, &home};
    }
  }
  for (Launch &launch : launches)
    llvm::erase_if(launch.groups, [](const Group &group) { return group.empty(); });
  return sunk;
}

/// The leading limbs in `u64`, if the last limb is in a faster word.
static unsigned slowLimbsOf(ProgramOp program, ArrayType domain) {
  auto all = arithmeticsIn(program.getArithmeticAttr());
  auto isSlow = [](modarith::ArithmeticAttr each) { return each.getRules().width == 64; };
  ArrayRef own = ArrayRef(all).slice(domain.getFirstModulus(), domain.getLimbs());
  return isSlow(own.back()) ? 0 : own.take_while(isSlow).size();
}

/// Copies a closed group for its first limbs. Gives the copies that `early` needs, and the others.
static std::pair<Group, Group> copyFirstLimbs(const Group &group, ArrayRef<Operation *> early,
                                              unsigned limbs) {
  DenseSet<Operation *> needed(early.begin(), early.end());
  for (Operation *op : llvm::reverse(group))
    if (needed.contains(op))
      for (Value operand : op->getOperands())
        needed.insert(operand.getDefiningOp());

  auto b = OpBuilder::atBlockEnd(group.front()->getBlock());
  IRMapping copies;
  std::pair<Group, Group> parts;
  for (Operation *op : group) {
    for (Value operand : op->getOperands())
      if (operand.getDefiningOp<ConstantsOp>())
        copies.map(operand, ConstantsOp::create(b, op->getLoc(), operand.getType(),
                                                asSigned(residuesOf(operand).take_front(limbs))));
    Operation *copy = b.clone(*op, copies);
    for (Value result : copy->getResults())
      result.setType(b.getType<ArrayType>(arrayOf(result).getShape(),
                                          arrayOf(result).getFirstModulus(), limbs));
    (needed.contains(op) ? parts.first : parts.second).push_back(copy);
  }
  return parts;
}

void returnSlowLimbs(ProgramOp program, std::vector<Launch> &launches, ArrayRef<SunkGroup> sunk,
                     const Device &device) {
  // From this length on, a row with its sums takes all registers of a multiprocessor.
  constexpr int kLongRowBits = 12;
  int rowBits = program.getPasses().back();
  if (rowBits < kLongRowBits)
    return;
  auto wavesOf = [&](int64_t limbs) {
    return llvm::divideCeil(limbs << (program.getBasis().getLogN() - rowBits),
                            device.multiprocessors);
  };
  DenseMap<Operation *, std::pair<Launch *, size_t>> places;
  for (Launch &launch : launches)
    for (auto [number, group] : llvm::enumerate(launch.groups))
      for (Operation *op : group)
        places[op] = {&launch, number};

  // Only where one group has sunk once into another is it known what can run how early.
  DenseMap<std::pair<Launch *, size_t>, unsigned> arrivals;
  for (const SunkGroup &each : sunk)
    ++arrivals[places.lookup(each.operations.front())];
  for (const SunkGroup &each : sunk) {
    auto [later, number] = places.lookup(each.operations.front());
    Launch *earlier = places.lookup(each.staying).first;
    if (!earlier || earlier >= later || earlier->shape != later->shape ||
        arrivals[{later, number}] > 1 || arrivals.contains(places.lookup(each.staying)))
      continue;
    Group home = later->groups[number];
    ArrayType domain = domainOf(home.back());
    unsigned slow = slowLimbsOf(program, domain);
    int64_t busy = 0;
    for (const Group &group : earlier->groups)
      busy += domainOf(group.back()).getSize();
    if (slow == 0 || llvm::any_of(home, llvm::IsaPred<MixOp>) ||
        wavesOf(busy + slow * llvm::product_of(domain.getShape())) > wavesOf(busy))
      continue;
    auto [first, rest] = copyFirstLimbs(home, each.operations, slow);
    earlier->groups.push_back(first);
    // Buffers are planned from the last group back, and the larger should choose first.
    later->groups[number] = rest;
    later->groups.push_back(home);
    later->skipped[home.back()] = slow;
  }
  closeGroups(program, launches);
}

} // namespace ringsmith
