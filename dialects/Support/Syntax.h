// Lists of unsigned 64-bit words in assembly. MLIR's own arrays would print them as signed.
#ifndef RINGSMITH_DIALECTS_SUPPORT_SYNTAX_H
#define RINGSMITH_DIALECTS_SUPPORT_SYNTAX_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"

namespace ringsmith {

using Words = llvm::SmallVector<uint64_t>;

inline llvm::ArrayRef<uint64_t> asWords(llvm::ArrayRef<int64_t> values) {
  return {reinterpret_cast<const uint64_t *>(values.data()), values.size()};
}

inline llvm::ArrayRef<int64_t> asSigned(llvm::ArrayRef<uint64_t> words) {
  return {reinterpret_cast<const int64_t *>(words.data()), words.size()};
}

inline mlir::ParseResult parseWords(mlir::AsmParser &parser, Words &words) {
  return parser.parseCommaSeparatedList(
      mlir::AsmParser::Delimiter::Square, [&]() -> mlir::ParseResult {
        llvm::SMLoc location = parser.getCurrentLocation();
        llvm::APInt value;
        if (parser.parseInteger(value))
          return mlir::failure();
        if (value.isNegative() || value.getActiveBits() > 64)
          return parser.emitError(location, "expected a number from 0 to 2^64 - 1");
        words.push_back(value.getZExtValue());
        return mlir::success();
      });
}

inline void printWords(mlir::AsmPrinter &printer, llvm::ArrayRef<uint64_t> words) {
  printer << '[';
  llvm::interleaveComma(words, printer.getStream());
  printer << ']';
}

inline mlir::ParseResult parseWords(mlir::AsmParser &parser, mlir::DenseI64ArrayAttr &attribute) {
  Words words;
  if (parseWords(parser, words))
    return mlir::failure();
  attribute = parser.getBuilder().getDenseI64ArrayAttr(asSigned(words));
  return mlir::success();
}

inline void printWords(mlir::AsmPrinter &printer, mlir::Operation *,
                       mlir::DenseI64ArrayAttr attribute) {
  printWords(printer, asWords(attribute));
}

} // namespace ringsmith

#endif
