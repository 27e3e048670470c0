#include "compiler/Support/Rewrite.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace ringsmith {

void simplify(Operation *root) {
  IRRewriter rewriter(root->getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, root);
  root->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op))
      op->erase();
  });
}

void rewrite(Operation *root, RewritePatternSet &&patterns) {
  FrozenRewritePatternSet frozen(std::move(patterns));
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal().setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
  // Merging can leave a value with one user, which lets a pattern match again.
  for (bool changed = true; changed;) {
    simplify(root);
    // The patterns are optimisations, so the code is right even if they do not converge.
    (void)applyPatternsGreedily(root, frozen, config, &changed);
  }
}

} // namespace ringsmith
