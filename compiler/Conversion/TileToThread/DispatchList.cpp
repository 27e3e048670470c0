#include "compiler/Conversion/TileToThread/DispatchList.h"

#include "llvm/ADT/BitVector.h"

using namespace mlir;
using namespace ringsmith::thread;

namespace ringsmith {

using Dispatch = RoutineEmitter::Dispatch;

static bool isOperand(int32_t base) { return base >= 0; }

static std::shared_ptr<const Dispatch> rebound(const std::shared_ptr<const Dispatch> &dispatch,
                                               const Arguments &buffers) {
  if (llvm::none_of(dispatch->arguments.bases, isOperand))
    return dispatch;
  auto copy = std::make_shared<Dispatch>(*dispatch);
  for (auto [base, word] : llvm::zip(copy->arguments.bases, copy->arguments.words)) {
    if (isOperand(base)) {
      word += buffers.words[base];
      base = buffers.bases[base];
    }
  }
  return copy;
}

void DispatchList::add(Dispatch dispatch, ArrayRef<int32_t> after) {
  entries.push_back({std::make_shared<Dispatch>(std::move(dispatch)), llvm::to_vector<2>(after)});
}

SmallVector<int32_t> DispatchList::addCall(StringAttr function, const DispatchList &callee,
                                           const Arguments &buffers, ArrayRef<int32_t> after) {
  int32_t first = size();
  calls.push_back(CallAttr::get(function.getContext(), function, first, callee.size()));
  for (CallAttr inner : callee.calls)
    calls.push_back(CallAttr::get(function.getContext(), inner.getFunction(),
                                  first + inner.getFirst(), inner.getCount()));

  BitVector isAwaited(callee.size());
  for (const Entry &entry : callee.entries) {
    Entry &copy = entries.emplace_back(Entry{rebound(entry.dispatch, buffers), entry.after});
    for (int32_t &earlier : copy.after) {
      isAwaited.set(earlier);
      earlier += first;
    }
    if (copy.after.empty())
      copy.after.append(after.begin(), after.end());
  }
  return llvm::map_to_vector(isAwaited.flip().set_bits(),
                             [&](unsigned end) { return first + int32_t(end); });
}

void DispatchList::emit(ImplicitLocOpBuilder &b) const {
  for (const auto &[dispatch, after] : entries) {
    KernelOp kernel = dispatch->kernel;
    Arguments arguments = dispatch->arguments;
    arguments.padTo(kernel.getArgumentCount());
    DispatchOp::create(b, kernel.getName(), dispatch->grid, arguments.bases, arguments.words, after,
                       dispatch->facts);
  }
}

ArrayAttr DispatchList::getCalls() const {
  if (calls.empty())
    return {};
  return ArrayAttr::get(calls.front().getContext(), llvm::to_vector_of<Attribute>(calls));
}

} // namespace ringsmith
