// Disassembles the exported functions of a shared object, and translates their control flow.
#include "compiler/ConstantTime/Host.h"

#include "compiler/ConstantTime/Taint.h"
#include "compiler/ConstantTime/Words.h"

#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCInstrAnalysis.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/StringSaver.h"
#include "llvm/Support/TargetSelect.h"

#include <map>

using namespace llvm;

namespace ringsmith::check {
namespace host {
namespace {

struct Function {
  StringRef name;
  uint64_t address;
  ArrayRef<uint8_t> code;
};

Expected<std::vector<Function>> findFunctions(const object::ELFObjectFileBase &file) {
  std::vector<Function> functions;
  for (object::ELFSymbolRef symbol : file.getDynamicSymbolIterators()) {
    Expected<object::section_iterator> section = symbol.getSection();
    if (!section)
      return section.takeError();
    if (*section == file.section_end() || !(*section)->isText())
      continue;

    StringRef name, contents;
    uint64_t address;
    if (Error error = symbol.getName().moveInto(name))
      return error;
    if (Error error = symbol.getAddress().moveInto(address))
      return error;
    if (Error error = (*section)->getContents().moveInto(contents))
      return error;
    StringRef code = contents.substr(address - (*section)->getAddress(), symbol.getSize());
    if (code.empty() || code.size() != symbol.getSize())
      return createStringError("the function " + name + " has no valid size");
    functions.push_back({name, address, arrayRefFromStringRef(code)});
  }
  return functions;
}

const Target *findTarget(const Triple &triple) {
  [[maybe_unused]] static const bool initialized = [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86Disassembler();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64Disassembler();
    return true;
  }();
  std::string ignored;
  return TargetRegistry::lookupTarget(triple, ignored);
}

class Reader {
public:
  Reader(const Target &target, const Triple &triple)
      : registerInfo(target.createMCRegInfo(triple)),
        asmInfo(target.createMCAsmInfo(*registerInfo, triple, MCTargetOptions())),
        subtarget(target.createMCSubtargetInfo(triple, "", triple.isX86() ? "" : "+all")),
        instrInfo(target.createMCInstrInfo()),
        context(triple, asmInfo.get(), registerInfo.get(), subtarget.get()),
        disassembler(target.createMCDisassembler(*subtarget, context)),
        analysis(target.createMCInstrAnalysis(instrInfo.get())),
        // Intel's syntax, variant 1, states the size of every memory operand.
        printer(target.createMCInstPrinter(triple, triple.isX86() ? 1 : 0, *asmInfo, *instrInfo,
                                           *registerInfo)),
        program(Program::Positions::Offsets),
        translator(triple.isX86() ? createX86Translator(program, *registerInfo)
                                  : createAArch64Translator(program, *registerInfo)) {
    printer->setPrintBranchImmAsAddress(true);
  }

  Verdict check(const Function &function);

private:
  struct Decoded {
    MCInst inst;
    std::optional<uint64_t> target = {};
    std::optional<Label> label = {};
  };

  StringRef print(const MCInst &inst, uint64_t address);
  void translate(const Decoded &decoded, StringRef text);

  std::unique_ptr<MCRegisterInfo> registerInfo;
  std::unique_ptr<MCAsmInfo> asmInfo;
  std::unique_ptr<MCSubtargetInfo> subtarget;
  std::unique_ptr<MCInstrInfo> instrInfo;
  MCContext context;
  std::unique_ptr<MCDisassembler> disassembler;
  std::unique_ptr<MCInstrAnalysis> analysis;
  std::unique_ptr<MCInstPrinter> printer;
  BumpPtrAllocator allocator;
  Program program;
  std::unique_ptr<Translator> translator;
  /// The function's instructions, by their offset from its start.
  std::map<uint64_t, Decoded> code;
};

StringRef Reader::print(const MCInst &inst, uint64_t address) {
  SmallString<64> text;
  raw_svector_ostream stream(text);
  printer->printInst(&inst, address, "", *subtarget, stream);
  return StringSaver(allocator).save(text.str().trim());
}

Verdict Reader::check(const Function &function) {
  for (uint64_t offset = 0, size = 0; offset < function.code.size(); offset += size) {
    Decoded &decoded = code[offset];
    if (disassembler->getInstruction(decoded.inst, size, function.code.drop_front(offset), offset,
                                     nulls()) != MCDisassembler::Success)
      return Leak{function.name.str(), "offset 0x" + utohexstr(offset, /*LowerCase=*/true),
                  toHex(function.code.drop_front(offset).take_front(4), /*LowerCase=*/true),
                  "these bytes are not an instruction"};
    if (uint64_t target; analysis->isBranch(decoded.inst) &&
                         analysis->evaluateBranch(decoded.inst, offset, size, target))
      decoded.target = target;
  }
  for (const auto &[offset, decoded] : code)
    if (decoded.target && code.contains(*decoded.target))
      code[*decoded.target].label = program.newLabel();

  program.addEntry();
  program.begin({function.name, "", 0});
  translator->enter();
  for (auto next = code.begin(); next != code.end();) {
    const auto &[offset, decoded] = *next++;
    if (decoded.label)
      program.bind(*decoded.label);
    // x86 prints a target relative to the end of the instruction.
    uint64_t end = next == code.end() ? function.code.size() : next->first;
    StringRef text = print(decoded.inst, subtarget->getTargetTriple().isX86() ? end : offset);
    program.begin({function.name, text, offset});
    translate(decoded, text);
  }
  // Whatever follows the function has not been checked.
  program.returnToCaller();
  return findLeak(program);
}

void Reader::translate(const Decoded &decoded, StringRef text) {
  const MCInstrDesc &description = instrInfo->get(decoded.inst.getOpcode());
  auto [mnemonic, operandText] = getToken(text);
  if (isOneOf(mnemonic, "{vex} {evex}"))
    std::tie(mnemonic, operandText) = getToken(operandText);
  Instruction instruction{decoded.inst, description, mnemonic, operandText.trim()};

  if (description.isCall())
    return program.reject("the check does not follow calls in host code");
  if (text == "ret" || isOneOf(mnemonic, "ud2 int3 brk udf"))
    return program.stop();
  if (!description.isBranch()) {
    if (description.isReturn() || !translator->translate(instruction))
      program.rejectUnknown();
    return;
  }

  auto target = decoded.target ? code.find(*decoded.target) : code.end();
  if (target == code.end())
    return program.reject("the check cannot tell where this goes");
  if (description.isUnconditionalBranch())
    return program.jump(*target->second.label);
  program.require(Use::Branch, translator->conditionOf(instruction));
  program.branch(*target->second.label);
}

} // namespace
} // namespace host

Verdict checkSharedObject(StringRef object) {
  if (!object.starts_with("\177ELF"))
    return createStringError("the code is not an ELF file");
  auto file = object::ObjectFile::createELFObjectFile(MemoryBufferRef(object, "the shared object"));
  if (!file)
    return file.takeError();
  Triple::ArchType architecture = (*file)->getArch();
  if (architecture != Triple::x86_64 && architecture != Triple::aarch64)
    return createStringError("the code is for neither x86-64 nor AArch64");
  Triple triple(Triple::getArchTypeName(architecture), "unknown", "linux");

  auto functions = host::findFunctions(cast<object::ELFObjectFileBase>(**file));
  if (!functions)
    return functions.takeError();
  if (functions->empty())
    return createStringError("there is no kernel to check");
  for (const host::Function &function : *functions) {
    Verdict verdict = host::Reader(*host::findTarget(triple), triple).check(function);
    if (!verdict || *verdict)
      return verdict;
  }
  return std::nullopt;
}

} // namespace ringsmith::check
