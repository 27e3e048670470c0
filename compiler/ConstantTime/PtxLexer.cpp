#include "compiler/ConstantTime/PtxLexer.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace ringsmith::check::ptx {

static bool isNameCharacter(char c) { return isAlnum(c) || c == '_' || c == '$'; }

std::optional<uint64_t> parseInteger(StringRef text) {
  text.consume_back("U");
  uint64_t value;
  return text.getAsInteger(0, value) ? std::nullopt : std::optional(value);
}

Lexer::Lexer(StringRef source) : rest(source) {
  rest.consume_front("\xef\xbb\xbf");
  rest = rest.rtrim('\0');
  advance();
}

void Lexer::skipSpace() {
  while (!rest.empty()) {
    if (isSpace(rest.front())) {
      current.line += rest.front() == '\n';
      rest = rest.drop_front();
    } else if (rest.front() != '/') {
      return;
    } else if (rest.starts_with("//")) {
      rest = rest.substr(rest.find_first_of("\r\n"));
    } else if (rest.starts_with("/*")) {
      size_t end = rest.find("*/", 2);
      if (end == StringRef::npos)
        return fail("a comment does not end");
      current.line += rest.take_front(end).count('\n');
      rest = rest.drop_front(end + 2);
    } else {
      return;
    }
  }
}

void Lexer::advance() {
  skipSpace();
  if (rest.empty()) {
    current = {Token::End, rest, current.line};
    return;
  }
  auto character = [&](size_t index) { return index < rest.size() ? rest[index] : '\0'; };
  char first = rest.front();
  size_t size = 1;
  if (isDigit(first) ||
      (first == '.' && isDigit(character(1)) && !at(Token::Name) && !at(Token::Directive))) {
    current.kind = Token::Number;
    while (isAlnum(character(size)) || character(size) == '.')
      ++size;
  } else if (first == '.') {
    current.kind = Token::Directive;
    while (isNameCharacter(character(size)) || rest.substr(size).starts_with("::"))
      size += character(size) == ':' ? 2 : 1;
  } else if (isNameCharacter(first) || (first == '%' && isNameCharacter(character(1)))) {
    current.kind = Token::Name;
    while (isNameCharacter(character(size)))
      ++size;
  } else if (first == '"') {
    current.kind = Token::String;
    while (size < rest.size() && rest[size] != '"')
      size += rest[size] == '\\' ? 2 : 1;
    if (++size > rest.size())
      return fail("a string does not end");
  } else if (isPrint(first)) {
    current.kind = Token::Punctuation;
  } else {
    return fail("unexpected byte 0x" + utohexstr(uint8_t(first), /*LowerCase=*/true, 2));
  }
  current.text = rest.take_front(size);
  rest = rest.drop_front(size);
}

Token Lexer::take() {
  Token token = current;
  advance();
  return token;
}

bool Lexer::consume(StringRef text) {
  if (!at(text))
    return false;
  advance();
  return true;
}

void Lexer::expect(StringRef text) {
  if (!consume(text))
    failExpecting("`" + text + "`");
}

StringRef Lexer::expectName() {
  if (!at(Token::Name))
    failExpecting("a name");
  return take().text;
}

uint64_t Lexer::expectInteger() {
  std::optional<uint64_t> value = parseInteger(current.text);
  if (!value)
    failExpecting("an integer");
  advance();
  return value.value_or(0);
}

void Lexer::skipPast(StringRef text) {
  for (int depth = 0; !at(Token::End) && (depth > 0 || !at(text)); advance())
    depth += int(at("{")) - int(at("}"));
  expect(text);
}

StringRef Lexer::statementFrom(const Token &first) const {
  StringRef source(first.text.begin(), rest.end() - first.text.begin());
  return source.take_front(source.find(';'));
}

void Lexer::fail(const Twine &message) {
  if (error.empty())
    error = ("not valid PTX: line " + Twine(current.line) + ": " + message).str();
  rest = rest.drop_front(rest.size());
  current = {Token::End, rest, current.line};
}

void Lexer::failExpecting(const Twine &what) {
  if (at(Token::End))
    return fail("expected " + what + " before the end of the file");
  fail("expected " + what + ", but found `" + current.text.take_front(40).split('\n').first + "`");
}

Error Lexer::takeError() const {
  return error.empty() ? Error::success() : createStringError(error);
}

} // namespace ringsmith::check::ptx
