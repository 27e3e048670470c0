// Reads a PTX module in one pass, translating each instruction as it comes.
#include "compiler/ConstantTime/PtxOperands.h"
#include "compiler/ConstantTime/Taint.h"
#include "compiler/ConstantTime/Words.h"

#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace ringsmith::check {
namespace ptx {
namespace {

/// The directives before a declared name.
struct Declaration {
  StringRef space;
  uint64_t elementBytes = 1;
  bool isExternal = false;
};

struct Function {
  Label label;
  SmallVector<Symbol> results = {};
  SmallVector<Symbol> parameters = {};
  bool isKernel = false;
  /// The first call, for a message if the function has no body.
  std::optional<Origin> firstCall = {};
};

class Parser {
public:
  explicit Parser(StringRef source)
      : lexer(source), program(Program::Positions::Lines), scopes(program),
        operands(lexer, scopes, program), carry(program.newRegisters()),
        constants(program.newRegion(RegionKind::Constant)),
        dynamicShared(program.newRegion(RegionKind::Shared)) {}
  Verdict run();

private:
  using Formals = SmallVector<std::pair<StringRef, Symbol>>;
  /// Arguments are copied word by word, so their size needs a limit. This is about the most that
  /// CUDA allows for all the parameters of a kernel.
  static constexpr uint64_t kMaxArgumentBytes = 1 << 15;

  bool skipAnnotation();
  Declaration parseDeclaration();
  Symbol parseDeclarator(const Declaration &declaration);
  void parseVariables(const Declaration &declaration);
  Formals parseFormals(bool isKernel);
  void parseFunction(bool isKernel);
  void parseBody();
  void parseLabel(StringRef name);
  void parseInstruction(Token first, Token opcode, Guard guard);

  void parseIndexedBranch();
  SmallVector<Symbol> parseActuals();
  void parseCall(const Origin &origin);
  void pass(ArrayRef<Symbol> from, ArrayRef<Symbol> to);
  void finishFunctions();

  Lexer lexer;
  Program program;
  Scopes scopes;
  OperandParser operands;
  Register carry;
  Region constants;
  /// All external shared arrays start at the same address.
  Region dynamicShared;
  StringMap<Mnemonic> mnemonics;
  MapVector<StringRef, Function> functions;
  StringRef functionName;
  bool isInKernel = false;
};

Verdict Parser::run() {
  if (!lexer.at(".version"))
    lexer.failExpecting("`.version`");
  while (!lexer.at(Token::End)) {
    if (skipAnnotation())
      continue;
    Declaration declaration = parseDeclaration();
    if (declaration.space == ".entry" || declaration.space == ".func")
      parseFunction(declaration.space == ".entry");
    else
      parseVariables(declaration);
  }
  if (Error error = lexer.takeError())
    return error;
  if (!program.getEntries().empty())
    finishFunctions();
  return findLeak(program);
}

/// Skips a directive that says nothing about what the code does. Most have no semicolon.
bool Parser::skipAnnotation() {
  if (lexer.consume(".pragma") || lexer.consume(".alias")) {
    lexer.skipPast(";");
  } else if (lexer.consume(".section")) {
    lexer.skipPast("{");
    lexer.skipPast("}");
  } else if (lexer.consume(".target")) {
    do
      lexer.expectName();
    while (lexer.consume(","));
  } else if (isOneOf(lexer.peek().text, ".version .address_size .file .loc")) {
    lexer.take();
    do {
      if (lexer.consume("function_name"))
        lexer.take();
      while (lexer.at(Token::Number) || lexer.at(Token::String) || lexer.at("+") ||
             lexer.at("inlined_at"))
        lexer.take();
    } while (lexer.consume(","));
  } else {
    return false;
  }
  return true;
}

Declaration Parser::parseDeclaration() {
  Declaration declaration;
  while (lexer.at(Token::Directive)) {
    StringRef directive = lexer.take().text;
    if (directive == ".entry" || directive == ".func")
      return {directive};
    declaration.isExternal |= directive == ".extern";
    if (directive == ".align")
      lexer.expectInteger();
    else if (directive == ".attribute")
      lexer.skipPast(")");
    else if (isOneOf(directive, ".v2 .v4 .v8"))
      declaration.elementBytes *= directive[2] - '0';
    else if (unsigned bytes = bytesOfType(directive.drop_front()))
      declaration.elementBytes *= bytes;
    else if (declaration.space.empty() &&
             isOneOf(directive, ".reg .param .local .shared .const .global .tex"))
      declaration.space = directive;
  }
  if (declaration.space.empty())
    lexer.failExpecting("a declaration");
  return declaration;
}

/// Reads the dimensions after a name, and makes its register or region.
Symbol Parser::parseDeclarator(const Declaration &declaration) {
  uint64_t bytes = declaration.elementBytes;
  while (lexer.consume("[")) {
    bytes = SaturatingMultiply<uint64_t>(bytes, parseInteger(lexer.peek().text).value_or(0));
    lexer.skipPast("]");
  }
  if (declaration.space == ".reg")
    return {Symbol::Value, program.newRegisters(), bytes};
  if (declaration.space == ".const")
    return {Symbol::Variable, constants};
  if (declaration.space == ".shared")
    return {Symbol::Variable,
            declaration.isExternal ? dynamicShared : program.newRegion(RegionKind::Shared)};
  if (declaration.space == ".local" || declaration.space == ".param")
    return {Symbol::Variable, program.newRegion(RegionKind::Private), bytes};
  return {};
}

void Parser::parseVariables(const Declaration &declaration) {
  do {
    StringRef name = lexer.expectName();
    if (declaration.space == ".reg" && lexer.consume("<")) {
      scopes.declareRange(name, lexer.expectInteger());
      lexer.expect(">");
    } else {
      scopes.declare(name, parseDeclarator(declaration));
    }
    if (lexer.consume("="))
      while (!lexer.at(",") && !lexer.at(";") && !lexer.at(Token::End))
        if (lexer.take().text == "{")
          lexer.skipPast("}");
  } while (lexer.consume(","));
  lexer.expect(";");
}

Parser::Formals Parser::parseFormals(bool isKernel) {
  Formals formals;
  if (!lexer.consume("(") || lexer.consume(")"))
    return formals;
  do {
    Declaration declaration = parseDeclaration();
    if (isKernel)
      declaration.space = ".const";
    StringRef name = lexer.expectName();
    formals.emplace_back(name, parseDeclarator(declaration));
  } while (lexer.consume(","));
  lexer.expect(")");
  return formals;
}

void Parser::parseFunction(bool isKernel) {
  Formals results = parseFormals(isKernel);
  Token name = lexer.peek();
  functionName = lexer.expectName();
  isInKernel = isKernel;
  Formals parameters = parseFormals(isKernel);
  while (lexer.at(Token::Directive) || lexer.at(Token::Number) || lexer.at(","))
    if (!skipAnnotation())
      lexer.take();

  // Calls may come between a prototype and the body, so the body uses the prototype's variables.
  Function declared{program.newLabel(), to_vector(make_second_range(results)),
                    to_vector(make_second_range(parameters)), isKernel};
  Function function = functions.insert({functionName, declared}).first->second;
  scopes.declare(functionName, {});
  if (lexer.consume(";"))
    return;
  if (program.isBound(function.label) || function.results.size() != results.size() ||
      function.parameters.size() != parameters.size())
    return lexer.fail("`" + functionName + "` conflicts with an earlier declaration");

  scopes.open();
  for (auto [formal, symbol] : zip(results, function.results))
    scopes.declare(formal.first, symbol);
  for (auto [formal, symbol] : zip(parameters, function.parameters))
    scopes.declare(formal.first, symbol);
  program.begin({functionName, name.text, name.line});
  if (isKernel)
    program.addEntry();
  program.bind(function.label);
  parseBody();
  program.begin({functionName, name.text, name.line});
  isKernel ? program.stop() : program.returnToCaller();
  if (std::optional<std::string> label = scopes.closeFunction())
    lexer.fail("`" + functionName + "` has no label `" + *label + "`");
}

void Parser::parseBody() {
  lexer.expect("{");
  size_t depth = scopes.depth();
  while (!lexer.at(Token::End) && !(lexer.at("}") && scopes.depth() == depth)) {
    Token first = lexer.peek();
    if (first.kind == Token::Name) {
      lexer.take();
      lexer.consume(":") ? parseLabel(first.text) : parseInstruction(first, first, {});
    } else if (lexer.consume("@")) {
      Guard guard = operands.parseGuard();
      Token opcode = lexer.peek();
      lexer.expectName();
      parseInstruction(first, opcode, guard);
    } else if (lexer.consume("{")) {
      scopes.open();
    } else if (lexer.consume("}")) {
      scopes.close();
    } else if (!lexer.consume(";") && !skipAnnotation()) {
      parseVariables(parseDeclaration());
    }
  }
  lexer.expect("}");
}

void Parser::parseLabel(StringRef name) {
  if (lexer.consume(".callprototype") || lexer.consume(".calltargets"))
    return lexer.skipPast(";");
  if (lexer.consume(".branchtargets")) {
    std::vector<Label> targets;
    do
      targets.push_back(scopes.label(lexer.expectName()));
    while (lexer.consume(","));
    return scopes.declareTargets(name, std::move(targets));
  }
  Label label = scopes.label(name);
  if (program.isBound(label))
    lexer.fail("the label `" + name + "` is defined twice");
  program.bind(label);
}

void Parser::parseInstruction(Token first, Token opcode, Guard guard) {
  Origin origin{functionName, lexer.statementFrom(first), first.line};
  program.begin(origin, guard);
  SmallString<32> text(opcode.text);
  while (lexer.at(Token::Directive))
    text += lexer.take().text;
  auto [entry, isNew] = mnemonics.try_emplace(text);
  if (isNew)
    entry->second = decode(text);

  Instruction instruction{entry->second, {}, carry, isInKernel};
  switch (instruction.mnemonic.kind) {
  case Kind::Unknown:
    program.rejectUnknown();
    return lexer.skipPast(";");
  case Kind::Call:
    return parseCall(origin);
  case Kind::Branch:
    program.jump(scopes.label(lexer.expectName()));
    break;
  case Kind::IndexedBranch:
    parseIndexedBranch();
    break;
  case Kind::Return:
    isInKernel ? program.stop() : program.returnToCaller();
    break;
  default:
    if (!lexer.at(";")) {
      do
        instruction.operands.push_back(operands.parseOperand());
      while (lexer.consume(","));
    }
    if (!instruction.operands.empty())
      operands.noteWritten(instruction.operands.front());
    if (lexer.at(";") && !translate(instruction, program))
      lexer.fail("the operands do not fit `" + text + "`");
  }
  lexer.expect(";");
}

void Parser::parseIndexedBranch() {
  program.require(Use::Branch, operands.parseElement().value);
  lexer.expect(",");
  ArrayRef<Label> targets = scopes.findTargets(lexer.expectName());
  if (targets.empty())
    return lexer.fail("the branch has no list of targets");
  for (Label target : targets.drop_back())
    program.branch(target);
  program.jump(targets.back());
}

SmallVector<Symbol> Parser::parseActuals() {
  SmallVector<Symbol> actuals;
  if (!lexer.consume("(") || lexer.consume(")"))
    return actuals;
  do
    actuals.push_back(lexer.at(Token::Name)
                          ? operands.parseSymbol()
                          : Symbol{Symbol::Value, operands.parseElement().value.reg});
  while (lexer.consume(","));
  lexer.expect(")");
  return actuals;
}

void Parser::parseCall(const Origin &origin) {
  SmallVector<Symbol> results = parseActuals();
  lexer.consume(",");
  auto *callee = functions.find(lexer.expectName());
  if (callee == functions.end()) {
    program.reject("the check cannot tell which function this calls");
    return lexer.skipPast(";");
  }
  lexer.consume(",");
  SmallVector<Symbol> arguments = parseActuals();
  Function &function = callee->second;
  if (arguments.size() != function.parameters.size() || results.size() != function.results.size())
    return lexer.fail("the call does not fit `" + callee->first + "`");
  lexer.expect(";");

  if (!function.firstCall)
    function.firstCall = origin;
  pass(arguments, function.parameters);
  program.call(function.label);
  pass(function.results, results);
  for (Symbol result : results)
    operands.noteWritten({{result.id}});
}

/// Copies arguments or results, each a register or a `.param` variable, across a call.
void Parser::pass(ArrayRef<Symbol> from, ArrayRef<Symbol> to) {
  constexpr uint64_t kWordBytes = 4;
  Register pointer = program.temporary(), word = program.temporary();
  for (auto [source, target] : zip(from, to)) {
    uint64_t bytes = std::max({source.bytes, target.bytes, uint64_t(1)});
    if (bytes > kMaxArgumentBytes)
      return program.reject("an argument is larger than the check can follow");
    bool isArray = source.kind == Symbol::Variable && target.kind == Symbol::Variable;
    uint64_t step = isArray ? kWordBytes : bytes;
    for (uint64_t offset = 0; offset < bytes; offset += step) {
      if (source.kind == Symbol::Variable) {
        program.address(pointer, source.id);
        program.load(word, Space::Private, pointer, offset, step);
      } else {
        program.copy(word, source.id);
      }
      if (target.kind == Symbol::Variable) {
        program.address(pointer, target.id);
        program.store(word, Space::Private, pointer, offset, step);
      } else {
        program.copy(target.id, word);
      }
    }
  }
}

/// Rejects calls that leave the module, and checks uncalled functions with public arguments.
void Parser::finishFunctions() {
  for (const auto &[name, function] : functions) {
    if (function.firstCall && !program.isBound(function.label)) {
      program.begin(*function.firstCall);
      program.reject("the function that this calls is not in the file");
    } else if (!function.firstCall && !function.isKernel && program.isBound(function.label)) {
      program.begin({name, name, 0});
      program.addEntry();
      program.call(function.label);
      program.stop();
    }
  }
}

} // namespace
} // namespace ptx

Verdict checkPtx(StringRef ptx) { return ptx::Parser(ptx).run(); }

} // namespace ringsmith::check
