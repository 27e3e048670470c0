#include "compiler/tools/Messages.h"
#include "compiler/Target/Schedule.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace ringsmith {
namespace {

// Linking resets every option, so the choice is kept apart from its flag.
bool asJson = false;
cl::opt<bool> jsonFlag("json-messages", cl::desc("Write each error or warning as a line of JSON"),
                       cl::callback([](const bool &given) { asJson = given; }));

struct SourceError : ErrorInfo<SourceError> {
  static inline char ID = 0; // NOLINT(*-identifier-naming)

  SourceError(mlir::FileLineColLoc place, std::string text)
      : file(place.getFilename().str()), line(place.getLine()), column(place.getColumn()),
        text(std::move(text)) {}

  void log(raw_ostream &stream) const override {
    stream << file;
    if (line != 0)
      stream << ':' << line << ':' << column;
    stream << ": " << text;
  }
  std::error_code convertToErrorCode() const override { return inconvertibleErrorCode(); }

  std::string file;
  unsigned line, column;
  std::string text;
};

} // namespace

Error errorOf(mlir::Diagnostic &diagnostic) {
  if (auto place = diagnostic.getLocation()->findInstanceOf<mlir::FileLineColLoc>())
    return make_error<SourceError>(place, diagnostic.str());
  if (diagnostic.getMetadata().empty())
    return createStringError(diagnostic.str());
  Complaint complaint{diagnostic.str(), {}};
  for (const mlir::DiagnosticArgument &key : diagnostic.getMetadata())
    complaint.keys.push_back(cast<mlir::StringAttr>(key.getAsAttribute()).str());
  return make_error<ScheduleError>(complaint);
}

void report(StringRef severity, Error error) {
  if (!asJson) {
    errs() << severity << ": " << toString(std::move(error)) << '\n';
    return;
  }
  auto text = [](StringRef bytes) {
    return json::isUTF8(bytes) ? bytes.str() : json::fixUTF8(bytes);
  };
  json::Object message{{"severity", severity}};
  handleAllErrors(
      std::move(error),
      [&](const SourceError &source) {
        message["text"] = text(source.text);
        message["file"] = text(source.file);
        message["line"] = source.line;
        message["column"] = source.column;
      },
      [&](const ScheduleError &schedule) {
        message["text"] = text(schedule.Complaint::message);
        message["schedule_keys"] = json::Array(schedule.keys);
      },
      [&](const ErrorInfoBase &other) { message["text"] = text(other.message()); });
  errs() << json::Value(std::move(message)) << '\n';
}

} // namespace ringsmith
