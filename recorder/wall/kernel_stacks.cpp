#include "recorder/wall/kernel_stacks.h"

#include <linux/perf_event.h>
#include <unistd.h>

#include <cstring>

#include "base/text.h"
#include "recorder/process/proc_files.h"
#include "symbols/kallsyms.h"
#include "symbols/running_kernel.h"

namespace jitprof::recorder {

KernelStacks::KernelStacks(bool are_wanted) {
  if (are_wanted && !read_proc_file(getpid(), "stack").empty() && symbols::running_kernel_text_address() != 0) {
    symbols_ = symbols::Kallsyms::read_running();
  }
}

// `place` is "NAME+0xOFFSET/0xSIZE", with " [MODULE]" after it in a module. A line of the list is "ADDRESS TYPE NAME",
// with a tab before any module.
uint64_t KernelStacks::address_of(std::string_view place) {
  constexpr size_t kNameColumn = 18;
  const size_t plus = place.find('+');
  if (plus == std::string_view::npos) return 0;
  const std::string name = " " + std::string(place.substr(0, plus)) + (place.ends_with(']') ? '\t' : '\n');
  const char* end = symbols_.data() + symbols_.size();
  const auto find_from = [&](const char* from) {
    return from < end ? static_cast<const char*>(memmem(from, end - from, name.data(), name.size())) : nullptr;
  };
  const char* found = find_from(symbols_.data() + kNameColumn);
  if (found == nullptr) return 0;
  // Of static functions with one name, any gives the right name, but the offset may lie beyond its end.
  const uint64_t offset = find_from(found + 1) == nullptr ? std::strtoull(&place[plus + 1], nullptr, 16) : 1;
  return std::strtoull(found - kNameColumn, nullptr, 16) + offset;
}

void KernelStacks::append(std::string_view text, std::vector<uint64_t>& chain) {
  const size_t size = chain.size();
  for (const std::string_view line : split(text, "\n")) {
    const std::string_view place = line.substr(line.find(' ') + 1);
    auto known = addresses_.find(place);
    if (known == addresses_.end()) known = addresses_.emplace(place, address_of(place)).first;
    if (known->second == 0) return chain.resize(size);
    if (chain.size() == size) chain.push_back(PERF_CONTEXT_KERNEL);
    chain.push_back(known->second);
  }
}

}  // namespace jitprof::recorder
