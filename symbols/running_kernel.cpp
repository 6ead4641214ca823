#include "symbols/running_kernel.h"

#include <elf.h>

#include <fstream>

#include "base/cursor.h"
#include "base/file.h"

namespace jitprof::symbols {

// The file holds bare ELF notes, which libelf cannot open.
std::string running_kernel_build_id() {
  const std::string notes = read_file("/sys/kernel/notes").value_or("");
  for (Cursor in(bytes_of(notes)); in.remaining() > 0;) {
    const uint32_t name_size = in.u32();
    const uint32_t content_size = in.u32();
    const uint32_t type = in.u32();
    const std::string_view name = in.padded_string(align_up(name_size, 4));
    const std::string_view content = text_of(in.bytes(align_up(content_size, 4))).substr(0, content_size);
    if (type == NT_GNU_BUILD_ID && name == "GNU") return std::string(content);
  }
  return {};
}

// It comes early in the list, and the kernel takes 50 ms to print all of it.
uint64_t running_kernel_text_address() {
  std::ifstream list("/proc/kallsyms");
  for (std::string line; std::getline(list, line);) {
    if (line.ends_with(" _text")) return std::stoull(line, nullptr, 16);
  }
  return 0;
}

}  // namespace jitprof::symbols
