#include "jitdump/java_names.h"

#include <array>
#include <cstdint>

namespace jitprof::jitdump {
namespace {

// string_view::substr can throw, and the agent has no C++ runtime.
std::string_view prefix(std::string_view text, size_t size) { return {text.begin(), text.begin() + size}; }

/// JVMTI says "Name/1234" up to JDK 14 and "Name.0x7f12" after; the VM's own symbol is "Name+0x7f12".
std::string_view without_hidden_suffix(std::string_view class_name) {
  const size_t separator = class_name.find_last_of("/.+");
  if (separator == std::string_view::npos || separator + 1 == class_name.size()) return class_name;
  std::string_view suffix = class_name;
  suffix.remove_prefix(separator + 1);
  const bool is_address = suffix.size() > 2 && suffix[0] == '0' && suffix[1] == 'x';
  const bool is_hash = suffix.find_first_not_of("0123456789") == std::string_view::npos;
  return is_address || is_hash ? prefix(class_name, separator) : class_name;
}

bool is_surrogate_pair(std::string_view text) {
  const auto byte = [&](size_t index) { return static_cast<uint8_t>(text[index]); };
  return text.size() >= 6 && byte(0) == 0xED && (byte(1) & 0xF0) == 0xA0 && byte(3) == 0xED && (byte(4) & 0xF0) == 0xB0;
}

void append_class_name(PodVector<char>& out, std::string_view class_name) {
  const size_t start = out.size();
  append_utf8(out, without_hidden_suffix(class_name));
  std::replace(out.data() + start, out.data() + out.size(), '/', '.');
}

}  // namespace

void append_utf8(PodVector<char>& out, std::string_view modified_utf8) {
  std::string_view rest = modified_utf8;
  for (size_t at = 0; (at = rest.find('\xED')) != std::string_view::npos;) {
    out.append(prefix(rest, at));
    rest.remove_prefix(at);
    if (!is_surrogate_pair(rest)) {
      out.push_back(rest.front());
      rest.remove_prefix(1);
      continue;
    }
    const auto ten_bits = [&](size_t index) { return (rest[index] & 0x0F) << 6 | (rest[index + 1] & 0x3F); };
    const int code_point = 0x10000 + (ten_bits(1) << 10 | ten_bits(4));
    out.push_back(static_cast<char>(0xF0 | code_point >> 18));
    for (const int shift : {12, 6, 0}) out.push_back(static_cast<char>(0x80 | (code_point >> shift & 0x3F)));
    rest.remove_prefix(6);
  }
  out.append(rest);
}

void append_frame_name(PodVector<char>& out, std::string_view class_name, std::string_view method_name) {
  append_class_name(out, class_name);
  out.push_back('.');
  append_utf8(out, method_name);
}

void append_type_name(PodVector<char>& out, std::string_view signature) {
  constexpr std::string_view kLetters = "BCDFIJSZ";
  constexpr std::array<std::string_view, 8> kPrimitives = {"byte", "char", "double", "float",
                                                           "int",  "long", "short",  "boolean"};
  const size_t dimensions = std::min(signature.find_first_not_of('['), signature.size());
  signature.remove_prefix(dimensions);
  if (signature.size() > 2) {
    append_class_name(out, {signature.begin() + 1, signature.end() - 1});
  } else if (const size_t letter = kLetters.find_first_of(signature); letter != std::string_view::npos) {
    out.append(kPrimitives[letter]);
  }
  for (size_t i = 0; i < dimensions; ++i) out.append(std::string_view("[]"));
}

void append_source_path(PodVector<char>& out, std::string_view class_name, std::string_view source_file) {
  if (source_file.empty()) return;
  const size_t slash = without_hidden_suffix(class_name).rfind('/');
  if (slash != std::string_view::npos) append_utf8(out, prefix(class_name, slash + 1));
  append_utf8(out, source_file);
}

}  // namespace jitprof::jitdump
