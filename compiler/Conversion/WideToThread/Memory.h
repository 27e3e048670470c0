// How a routine reads and writes the words of its arrays.
#ifndef RINGSMITH_COMPILER_CONVERSION_WIDETOTHREAD_MEMORY_H
#define RINGSMITH_COMPILER_CONVERSION_WIDETOTHREAD_MEMORY_H

#include "compiler/Conversion/TileToThread/Bindings.h"
#include "compiler/Conversion/WideToThread/Numbers.h"
#include "dialects/Wide/Wide.h"

namespace ringsmith::wide {

/// An array of integers, or of polynomials, whose limbs are then the words of a coefficient.
class Memory {
public:
  /// A program's operand has the words of each integer side by side. So does an array of long
  /// integers, whose threads take adjacent words. Any other array has word 0 of all its integers,
  /// then word 1, and so on, since its threads take adjacent integers.
  Memory(IntegerBuilder &builder, mlir::Type type, mlir::Value address, thread::Space space,
         bool isOperand);

  int64_t getWordCount() const { return wordCount; }

  /// The address of the first word of an integer.
  mlir::Value locate(llvm::ArrayRef<mlir::Value> index) const;
  /// The address of another word of the integer at this address.
  mlir::Value step(mlir::Value integer, mlir::Value word) const;
  mlir::Value read(mlir::Value integer, int64_t word) const;
  mlir::Value read(mlir::Value integer, mlir::Value word) const {
    return read(step(integer, word), 0);
  }
  void write(mlir::Value integer, int64_t word, mlir::Value bits) const;
  void write(mlir::Value integer, mlir::Value word, mlir::Value bits) const {
    write(step(integer, word), 0, bits);
  }

  /// Word number `word` of the integer, which is 0 below the first word and the sign beyond the
  /// last.
  mlir::Value readExtended(mlir::Value integer, mlir::Value word) const;
  /// The low 64 bits of floor(x / 2^offset), for a signed offset that is a multiple of `alignment`.
  mlir::Value readField(mlir::Value integer, mlir::Value offset, int64_t alignment) const;

private:
  IntegerBuilder *b;
  mlir::Value address;
  thread::Space space;
  bool isSigned = false;
  int64_t wordCount;
  /// The strides are counted in words.
  int64_t wordStride;
  llvm::SmallVector<int64_t> strides;
};

/// What the tasks of one kernel share: its arguments, and the tables that those point to.
class Bindings {
public:
  Bindings(IntegerBuilder &builder, RecordWriter &records) : b(builder), records(records) {}

  /// The memory of a call's view, which holds a value of this type.
  Memory ofView(mlir::Value view, mlir::Type type);
  Memory ofConstant(ConstantOp constant);
  /// Puts the words into the program's tables, and returns their address.
  mlir::Value ofTable(const Words &words);

  const Arguments &getArguments() const { return arguments; }

private:
  mlir::Value argument(size_t number);

  IntegerBuilder &b;
  RecordWriter &records;
  Arguments arguments;
  llvm::DenseMap<mlir::Value, size_t> views;
  std::map<Words, size_t> tables;
};

} // namespace ringsmith::wide

#endif
