#include "symbols/kallsyms.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "base/file.h"

namespace jitprof::symbols {

// A line is "ADDRESS TYPE NAME", and in a module ends with a tab and "[MODULE]".
Kallsyms::Kallsyms(std::string text) : text_(std::move(text)) {
  constexpr size_t kShortestLine = 20;
  lines_.reserve(text_.size() / kShortestLine);
  for (size_t start = 0, end = 0; start < std::min<size_t>(text_.size(), UINT32_MAX); start = end + 1) {
    end = std::min(text_.find('\n', start), text_.size());
    Line line{.address = 0, .start = static_cast<uint32_t>(start), .size = static_cast<uint32_t>(end - start)};
    const char* rest = std::from_chars(&text_[start], &text_[end], line.address, 16).ptr;
    if (&text_[end] - rest >= 4 && *rest == ' ' && line.address != 0) lines_.push_back(line);
  }
  if (!std::ranges::is_sorted(lines_, {}, &Line::address)) std::ranges::stable_sort(lines_, {}, &Line::address);
}

Kallsyms::Symbol Kallsyms::symbol_on(const Line& line) const {
  Symbol symbol{.address = line.address, .line = std::string_view(text_).substr(line.start, line.size)};
  const std::string_view rest = symbol.line.substr(symbol.line.find(' '));
  const size_t tab = rest.find('\t', 3);
  if (tab != std::string_view::npos) symbol.module = rest.substr(tab + 1);
  const std::string_view name = rest.substr(0, tab).substr(3);
  const bool is_code = std::string_view("tTwW").find(rest[1]) != std::string_view::npos;
  if (is_code && name != "_etext" && name != "_einittext") symbol.name = name;
  return symbol;
}

std::string Kallsyms::read_running() {
  constexpr size_t kLargeList = 16 << 20;
  return read_file("/proc/kallsyms", kLargeList).value_or("");
}

const Kallsyms::Line* Kallsyms::last_up_to(uint64_t address) const {
  const auto after = std::ranges::upper_bound(lines_, address, {}, &Line::address);
  return after == lines_.begin() ? nullptr : &after[-1];
}

const Kallsyms::Line* Kallsyms::line_of(std::string_view name) const {
  const auto found = std::ranges::find(lines_, name, [&](const Line& line) { return symbol_on(line).name; });
  return found == lines_.end() ? nullptr : &*found;
}

std::optional<Kallsyms::Symbol> Kallsyms::at(uint64_t address) const {
  const Line* line = last_up_to(address);
  return line == nullptr || symbol_on(*line).name.empty() ? std::nullopt : std::optional(symbol_on(*line));
}

std::optional<Kallsyms::Symbol> Kallsyms::named(std::string_view name) const {
  const Line* line = line_of(name);
  return line == nullptr ? std::nullopt : std::optional(symbol_on(*line));
}

std::string Kallsyms::excerpt(const std::vector<uint64_t>& addresses) const {
  std::set<const Line*> kept{line_of("_text")};
  for (const uint64_t address : addresses) kept.insert(last_up_to(address));
  kept.erase(nullptr);
  std::string text;
  for (const Line* line : kept) {
    text.append(text_, line->start, line->size).append("\n");
    // Its end is marked too, or it would give its name to an address that was not asked for.
    const Line* next = line + 1;
    if (next != std::to_address(lines_.end()) && next->address != line->address && !kept.contains(next)) {
      text.append(text_, next->start, text_.find(' ', next->start) - next->start).append(" d -\n");
    }
  }
  return text;
}

}  // namespace jitprof::symbols
