// Splits PTX into tokens.
#ifndef RINGSMITH_COMPILER_CONSTANTTIME_PTXLEXER_H
#define RINGSMITH_COMPILER_CONSTANTTIME_PTXLEXER_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace ringsmith::check::ptx {

/// Every dot starts a token: `ld.shared::cta.u32` is a name and two directives.
struct Token {
  enum Kind : uint8_t { End, Name, Directive, Number, String, Punctuation };
  Kind kind = End;
  llvm::StringRef text;
  unsigned line = 1;
};

/// After the first error the input appears to end, so parsers need no error paths of their own.
class Lexer {
public:
  explicit Lexer(llvm::StringRef source);

  const Token &peek() const { return current; }
  bool at(Token::Kind kind) const { return current.kind == kind; }
  bool at(llvm::StringRef text) const { return current.text == text; }
  Token take();
  bool consume(llvm::StringRef text);
  void expect(llvm::StringRef text);
  llvm::StringRef expectName();
  uint64_t expectInteger();
  /// Skips to just after `text`, ignoring any that is inside braces.
  void skipPast(llvm::StringRef text);

  /// The source from the start of a token to the next semicolon.
  llvm::StringRef statementFrom(const Token &first) const;

  void fail(const llvm::Twine &message);
  void failExpecting(const llvm::Twine &what);
  llvm::Error takeError() const;

private:
  void skipSpace();
  void advance();

  llvm::StringRef rest;
  Token current;
  std::string error;
};

/// The value of an integer literal, modulo 2^64.
std::optional<uint64_t> parseInteger(llvm::StringRef text);

} // namespace ringsmith::check::ptx

#endif
