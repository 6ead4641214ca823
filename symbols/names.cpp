#include "symbols/names.h"

#include <cxxabi.h>
#include <fmt/core.h>

#include <array>
#include <memory>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "jitdump/java_names.h"

namespace jitprof::symbols {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

std::optional<FunctionName> parse_perf_agent_symbol(std::string_view symbol) {
  const size_t class_end = symbol.find(';');
  const size_t name_end = symbol.rfind('(');
  if (!symbol.starts_with('L') || name_end == kNowhere || class_end >= name_end) return std::nullopt;
  PodVector<char> text;
  jitdump::append_frame_name(text, symbol.substr(1, class_end - 1), symbol.substr(0, name_end).substr(class_end + 1));
  const size_t name_size = text.size();
  jitdump::append_utf8(text, symbol.substr(name_end));
  return FunctionName{{text.data(), name_size}, {text.data() + name_size, text.size() - name_size}};
}

/// The last `wanted` in `text` that no brackets enclose.
size_t last_outside_brackets(std::string_view text, char wanted, std::string_view opening, std::string_view closing) {
  int depth = 0;
  for (size_t at = text.size(); at-- > 0;) {
    if (closing.find(text[at]) != kNowhere) ++depth;
    if (opening.find(text[at]) != kNowhere) --depth;
    if (depth == 0 && text[at] == wanted) return at;
  }
  return kNowhere;
}

FunctionName split_demangled(std::string_view text) {
  const size_t parameters = last_outside_brackets(text, '(', "(", ")");
  if (parameters == kNowhere || parameters == 0) return {std::string(text), ""};
  std::string_view name = text.substr(0, parameters);
  // Only a template's name starts with its return type. An operator's own brackets and spaces would mislead.
  if (name.ends_with('>')) {
    name.remove_prefix(last_outside_brackets(name.substr(0, name.rfind("operator")), ' ', "(<{[", ")>}]") + 1);
  }
  return {std::string(name), std::string(text.substr(parameters))};
}

std::optional<FunctionName> parse_mangled_symbol(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) return std::nullopt;
  // After a dot comes the compiler's name for a part or copy of the function, such as ".cold" or ".isra.0".
  const std::string mangled(symbol.substr(0, symbol.find_first_of(".@")));
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), std::free);
  if (text == nullptr) return std::nullopt;
  FunctionName function = split_demangled(text.get());
  if (symbol.ends_with("@plt")) function.name += "@plt";
  return function;
}

/// Takes one type from the start of `rest`.
std::optional<std::string> take_java_type(std::string_view& rest, bool in_full) {
  constexpr std::string_view kLetters = "BCDFIJSZV";
  constexpr std::array kPrimitives = {"byte", "char", "double", "float", "int", "long", "short", "boolean", "void"};
  const size_t dimensions = rest.find_first_not_of('[');
  if (dimensions == kNowhere) return std::nullopt;
  rest.remove_prefix(dimensions);
  std::string type;
  if (const size_t primitive = kLetters.find(rest.front()); primitive != kNowhere) {
    type = kPrimitives[primitive];
    rest.remove_prefix(1);
  } else if (const size_t end = rest.find(';'); rest.front() == 'L' && end != kNowhere) {
    type = in_full ? rest.substr(1, end - 1) : base_name(rest.substr(1, end - 1));
    std::ranges::replace(type, '/', '.');
    rest.remove_prefix(end + 1);
  } else {
    return std::nullopt;
  }
  for (size_t i = 0; i < dimensions; ++i) type += "[]";
  return type;
}

}  // namespace

void check_name_size(std::string_view name, std::string_view path) {
  if (name.size() <= kMaxNameSize) return;
  throw Error(fmt::format("{} has a name of {} bytes, and the limit is {}", path, name.size(), kMaxNameSize),
              "The file is most likely damaged. Restore it from a copy, or record again.");
}

FunctionName parse_symbol(std::string_view symbol) {
  if (auto function = parse_perf_agent_symbol(symbol)) return *function;
  if (auto function = parse_mangled_symbol(symbol)) return *function;
  return {std::string(symbol), ""};
}

FunctionName parse_jvm_map_symbol(std::string_view symbol) {
  const size_t space = symbol.find(' ');
  const size_t parameters = symbol.find('(');
  if (!symbol.ends_with(')') || space >= parameters || parameters == kNowhere) return parse_symbol(symbol);
  const std::string_view name = symbol.substr(space + 1, parameters - space - 1);
  if (name.find('.') == kNowhere) return parse_symbol(symbol);
  return {std::string(name), std::string(symbol.substr(parameters))};
}

std::string readable_signature(std::string_view signature, bool in_full) {
  if (!signature.starts_with('(')) return std::string(signature);
  std::string_view rest = signature.substr(1);
  std::string text = "(";
  while (!rest.starts_with(')')) {
    const std::optional<std::string> type = take_java_type(rest, in_full);
    if (!type) return std::string(signature);
    text += text.size() > 1 ? ", " + *type : *type;
  }
  rest.remove_prefix(1);
  const std::optional<std::string> result = take_java_type(rest, in_full);
  if (!result || !rest.empty()) return std::string(signature);
  return in_full ? text + ") " + *result : text + ")";
}

bool is_of_jdk(std::string_view method) {
  return method.starts_with("java.") || method.starts_with("javax.") || method.starts_with("jdk.") ||
         method.starts_with("sun.");
}

}  // namespace jitprof::symbols
