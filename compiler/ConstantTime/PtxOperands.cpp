#include "compiler/ConstantTime/PtxOperands.h"

using namespace llvm;

namespace ringsmith::check::ptx {

Symbol OperandParser::parseSymbol() {
  std::optional<Symbol> symbol = scopes.find(lexer.peek().text);
  if (!symbol && lexer.at(Token::Name))
    lexer.fail("`" + lexer.peek().text + "` is not declared");
  lexer.expectName();
  return symbol.value_or(Symbol());
}

Guard OperandParser::parseGuard() {
  bool isNegated = lexer.consume("!");
  Symbol symbol = parseSymbol();
  if (symbol.kind != Symbol::Value || symbol.id == kLiteral)
    lexer.fail("a guard must be a register");
  Conditions &conditions = program.getConditions();
  auto [known, isNew] = predicates.try_emplace(symbol.id);
  if (isNew)
    known->second = conditions.fresh();
  return {symbol.id, isNegated ? conditions.negation(known->second) : known->second};
}

void OperandParser::noteWritten(const Operand &operand) {
  for (const Element &element : operand)
    predicates.erase(element.value.reg);
}

Element OperandParser::parseName() {
  Symbol symbol = parseSymbol();
  Element element{{}, 0, symbol.kind == Symbol::Value};
  if (symbol.kind == Symbol::Value) {
    element.value = symbol.id;
  } else {
    // Even a special register gets a temporary. Unlike a literal, it moves a pointer by an unknown
    // distance.
    element.value = program.temporary();
    if (symbol.kind == Symbol::Variable)
      program.address(element.value, symbol.id);
    else
      program.compute(element.value, {});
  }
  if (lexer.at(Token::Directive)) {
    StringRef component = lexer.take().text.drop_front();
    size_t index = StringRef("xyzwrgba").find(component);
    if (component.size() != 1 || index == StringRef::npos)
      lexer.fail("`." + component + "` is not a component of a vector");
    else if (element.isRegister)
      element.value.bits = 1u << index % 4;
  }
  return element;
}

/// Reads an expression. Only a sum of one name and integers has a known offset.
Element OperandParser::parseElement() {
  Element element;
  Slices names;
  bool isExact = true, isNegative = false, expectsTerm = true;
  uint64_t offset = 0;
  int depth = 0;
  while (true) {
    if (lexer.at(Token::Name) || lexer.at(Token::Number)) {
      if (!expectsTerm)
        break;
      if (lexer.at(Token::Name)) {
        element = parseName();
        names.push_back(element.value);
      } else {
        std::optional<uint64_t> number = parseInteger(lexer.take().text);
        isExact &= number.has_value();
        offset += isNegative ? -number.value_or(0) : number.value_or(0);
      }
      isNegative = expectsTerm = false;
      continue;
    }
    char sign = lexer.at(Token::Punctuation) ? lexer.peek().text.front() : ';';
    if (sign == ',' || sign == ';' || sign == '{' || sign == '}' || sign == '@')
      break;
    bool closes = sign == ')' || sign == ']';
    if (depth == 0 && (closes || (sign == '|' && !names.empty())))
      break;
    depth += int(sign == '(' || sign == '[') - int(closes);
    isNegative ^= sign == '-';
    isExact &= sign == '+' || sign == '-' || (sign == '!' && expectsTerm);
    expectsTerm = !closes;
    lexer.take();
  }
  if (expectsTerm || depth != 0)
    lexer.failExpecting("an operand");

  element.offset = offset;
  if (!isExact || names.size() > 1) {
    names.push_back(kLiteral);
    element = {program.temporary()};
    program.add(element.value, names);
  }
  return element;
}

Operand OperandParser::parseOperand() {
  Operand operand;
  if (lexer.consume("[")) {
    operand.push_back(parseElement());
    lexer.expect("]");
  } else if (lexer.consume("{")) {
    do
      operand.push_back(parseElement());
    while (lexer.consume(","));
    lexer.expect("}");
  } else {
    operand.push_back(parseElement());
  }
  if (lexer.consume("|"))
    operand.push_back(parseElement());
  return operand;
}

} // namespace ringsmith::check::ptx
