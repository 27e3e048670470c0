#ifndef RINGSMITH_SYNTAX_TD
#define RINGSMITH_SYNTAX_TD

include "mlir/IR/AttrTypeBase.td"

// A list of unsigned words in an attribute, written `[1, 2]`.
class WordsParameter<string description> : ArrayRefParameter<"uint64_t", description> {
  let printer = "::ringsmith::printWords($_printer, $_self)";
  let parser = [{
    [&]() -> ::mlir::FailureOr<::ringsmith::Words> {
      ::ringsmith::Words words;
      if (::ringsmith::parseWords($_parser, words))
        return ::mlir::failure();
      return words;
    }()
  }];
}

// A list of small signed numbers in an attribute or a type, written `[1, 2]`.
class NumbersParameter<string description> : ArrayRefParameter<"int64_t", description> {
  let printer = [{
    $_printer << '[';
    ::llvm::interleaveComma($_self, $_printer.getStream());
    $_printer << ']'
  }];
  let parser = [{
    [&]() -> ::mlir::FailureOr<::llvm::SmallVector<int64_t>> {
      ::llvm::SmallVector<int64_t> numbers;
      auto parseOne = [&] { return $_parser.parseInteger(numbers.emplace_back()); };
      if ($_parser.parseCommaSeparatedList(::mlir::AsmParser::Delimiter::Square, parseOne))
        return ::mlir::failure();
      return numbers;
    }()
  }];
}

#endif
