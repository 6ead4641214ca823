#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace jitprof::symbols {

/// A list of kernel symbols in the format of /proc/kallsyms.
class Kallsyms {
 public:
  struct Symbol {
    uint64_t address;
    std::string_view name;    ///< empty where code ends
    std::string_view module;  ///< in brackets; empty in the kernel itself
    std::string_view line;
  };

  explicit Kallsyms(std::string text);
  Kallsyms(const Kallsyms&) = delete;

  /// The running kernel's list, which it takes some 50 ms to print.
  static std::string read_running();

  bool empty() const { return lines_.empty(); }
  /// Nullopt outside code.
  std::optional<Symbol> at(uint64_t address) const;
  std::optional<Symbol> named(std::string_view name) const;

  /// A list that gives the same answers for these addresses, and for the name _text.
  std::string excerpt(const std::vector<uint64_t>& addresses) const;

 private:
  /// Small, since fresh pages for 100,000 of them cost more than the parsing.
  struct Line {
    uint64_t address;
    uint32_t start;
    uint32_t size;
  };

  Symbol symbol_on(const Line& line) const;
  const Line* last_up_to(uint64_t address) const;
  const Line* line_of(std::string_view name) const;

  std::string text_;
  std::vector<Line> lines_;  ///< by address
};

}  // namespace jitprof::symbols
