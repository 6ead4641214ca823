#include "symbols/kallsyms.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "base/file.h"

namespace jitprof::symbols {

// A line is "ADDRESS TYPE NAME", and in a module ends with a tab and "[MODULE]".
Kallsyms::Kallsyms(std::string text) : text_(std::move(text)) {
  // Fresh pages cost more than the parsing, so nothing here grows by steps.
  constexpr size_t kShortestLine = 20;
  symbols_.reserve(text_.size() / kShortestLine);
  for (size_t start = 0, end = 0; start < text_.size(); start = end + 1) {
    end = std::min(text_.find('\n', start), text_.size());
    const std::string_view line(&text_[start], end - start);
    Symbol symbol{.line = line};
    const std::string_view rest(std::from_chars(line.begin(), line.end(), symbol.address, 16).ptr, line.end());
    if (rest.size() < 4 || symbol.address == 0) continue;
    const size_t tab = rest.find('\t', 3);
    if (tab != std::string_view::npos) symbol.module = rest.substr(tab + 1);
    const std::string_view name = rest.substr(0, tab).substr(3);
    const bool is_code = std::string_view("tTwW").find(rest[1]) != std::string_view::npos;
    if (is_code && name != "_etext" && name != "_einittext") symbol.name = name;
    symbols_.push_back(symbol);
  }
  if (!std::ranges::is_sorted(symbols_, {}, &Symbol::address)) std::ranges::stable_sort(symbols_, {}, &Symbol::address);
}

std::string Kallsyms::read_running() {
  constexpr size_t kLargeList = 16 << 20;
  return read_file("/proc/kallsyms", kLargeList).value_or("");
}

const Kallsyms::Symbol* Kallsyms::last_up_to(uint64_t address) const {
  const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
  return after == symbols_.begin() ? nullptr : &after[-1];
}

const Kallsyms::Symbol* Kallsyms::at(uint64_t address) const {
  const Symbol* symbol = last_up_to(address);
  return symbol == nullptr || symbol->name.empty() ? nullptr : symbol;
}

const Kallsyms::Symbol* Kallsyms::named(std::string_view name) const {
  const auto found = std::ranges::find(symbols_, name, &Symbol::name);
  return found == symbols_.end() ? nullptr : &*found;
}

std::string Kallsyms::excerpt(const std::vector<uint64_t>& addresses) const {
  std::set<const Symbol*> kept{named("_text")};
  for (const uint64_t address : addresses) kept.insert(last_up_to(address));
  kept.erase(nullptr);
  std::string text;
  for (const Symbol* symbol : kept) {
    text.append(symbol->line).append("\n");
    // Its end is marked too, or it would give its name to an address that was not asked for.
    const Symbol* next = symbol + 1;
    if (next != std::to_address(symbols_.end()) && next->address != symbol->address && !kept.contains(next)) {
      text.append(next->line.substr(0, next->line.find(' '))).append(" d -\n");
    }
  }
  return text;
}

}  // namespace jitprof::symbols
