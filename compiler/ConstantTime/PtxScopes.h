// The names of a PTX module. Braces nest scopes, for labels as well as for registers and variables.
#ifndef RINGSMITH_COMPILER_CONSTANTTIME_PTXSCOPES_H
#define RINGSMITH_COMPILER_CONSTANTTIME_PTXSCOPES_H

#include "compiler/ConstantTime/Program.h"

#include "llvm/ADT/StringMap.h"

namespace ringsmith::check::ptx {

struct Symbol {
  enum Kind : uint8_t {
    /// A register.
    Value,
    /// The address of a region.
    Variable,
    /// A public number: a special register, or the address of a function or a global variable.
    Number,
  };
  Kind kind = Number;
  /// A register or a region.
  uint32_t id = kLiteral;
  uint64_t bytes = 0;
};

class Scopes {
public:
  explicit Scopes(Program &program) : program(program) { open(); }

  size_t depth() const { return scopes.size(); }
  void open() { scopes.emplace_back(); }
  /// Labels that the scope used and did not define are sought in the scope around it.
  void close();
  /// Closes a function's scope. Returns a label that it used and did not define, if there is one.
  std::optional<std::string> closeFunction();

  void declare(llvm::StringRef name, Symbol symbol) { scopes.back().symbols[name] = symbol; }
  /// Declares the registers `prefix<count>`.
  void declareRange(llvm::StringRef prefix, uint64_t count) {
    scopes.back().ranges[prefix] = count;
  }
  std::optional<Symbol> find(llvm::StringRef name);

  Label label(llvm::StringRef name) { return labelIn(scopes.back(), name); }
  void declareTargets(llvm::StringRef name, std::vector<Label> labels);
  /// The labels of a `.branchtargets` list, or none.
  llvm::ArrayRef<Label> findTargets(llvm::StringRef name) const;

private:
  struct Scope {
    llvm::StringMap<Symbol> symbols;
    llvm::StringMap<uint64_t> ranges;
    llvm::StringMap<Label> labels;
    llvm::StringMap<std::vector<Label>> targets;
  };

  Label labelIn(Scope &scope, llvm::StringRef name);

  Program &program;
  std::vector<Scope> scopes;
  /// Pairs of an inner scope's label and the outer one that it means, innermost first.
  std::vector<std::pair<Label, Label>> aliases;
};

} // namespace ringsmith::check::ptx

#endif
