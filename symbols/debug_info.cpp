#include "symbols/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fmt/core.h>
#include <gelf.h>
#include <sys/mman.h>
#include <zlib.h>

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "jitdump/side_reader.h"
#include "symbols/used_file.h"

namespace jitprof::symbols {
namespace {

constexpr std::string_view kDebugRoot = "/usr/lib/debug";

uint32_t checksum_of(const ElfFile& file) {
  const Bytes content = content_of(file);
  return crc32_z(0, content.data(), content.size());
}

template <typename Value>
void assign_ranges(AddressMap<Value>& map, Dwarf_Die* die, const Value& value) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
    // The linker moves the functions that it discards to address 0.
    if (start != 0) map.assign(start, end, value);
  }
}

AddressMap<Dwarf_Die> functions_of(Dwarf_Die* unit) {
  AddressMap<Dwarf_Die> functions;
  const auto add = [](Dwarf_Die* function, void* map) -> int {
    assign_ranges(*static_cast<AddressMap<Dwarf_Die>*>(map), function, *function);
    return DWARF_CB_OK;
  };
  dwarf_getfuncs(unit, add, &functions, 0);
  return functions;
}

/// The inlined calls in `scope` that hold `address`, outermost first.
std::vector<Dwarf_Die> inlined_calls(Dwarf_Die scope, uint64_t address) {
  std::vector<Dwarf_Die> calls;
  bool has_more = dwarf_child(&scope, &scope) == 0;
  while (has_more && calls.size() < jitdump::kMaxInlineDepth) {
    if (dwarf_haspc(&scope, address) == 1) {
      if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) calls.push_back(scope);
      has_more = dwarf_child(&scope, &scope) == 0;
    } else {
      has_more = dwarf_siblingof(&scope, &scope) == 0;
    }
  }
  return calls;
}

std::string_view or_empty(const char* text) { return text == nullptr ? "" : text; }

std::string_view function_name(Dwarf_Die* die) {
  Dwarf_Attribute attribute;
  for (const unsigned name : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
    if (const char* text = dwarf_formstring(dwarf_attr_integrate(die, name, &attribute))) return text;
  }
  return {};
}

SourcePosition position_of_call(Dwarf_Die* unit, Dwarf_Die* call) {
  Dwarf_Attribute attribute;
  Dwarf_Word file = 0;
  Dwarf_Word line = 0;
  Dwarf_Files* files = nullptr;
  SourcePosition position;
  if (dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) == 0) position.line = line;
  if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) == 0 &&
      dwarf_getsrcfiles(unit, &files, nullptr) == 0) {
    position.file = or_empty(dwarf_filesrc(files, file, nullptr, nullptr));
  }
  return position;
}

}  // namespace

Bytes content_of(const ElfFile& file) {
  size_t size = 0;
  const char* bytes = elf_rawfile(file.get(), &size);
  return bytes_of({bytes, size});
}

std::string hex_of(Bytes build_id) {
  std::string digits;
  for (const uint8_t byte : build_id) digits += fmt::format("{:02x}", byte);
  return digits;
}

std::string without_dwarf(const ElfFile& debug_file) {
  const Descriptor memory(memfd_create("symbols", MFD_CLOEXEC));
  if (!memory) throw_system_error("memfd_create");
  const std::unique_ptr<Elf, decltype(&elf_end)> copy(elf_begin(memory.get(), ELF_C_WRITE, nullptr), elf_end);
  GElf_Ehdr header{};
  gelf_getehdr(debug_file.get(), &header);
  header.e_phnum = 0;
  gelf_newehdr(copy.get(), gelf_getclass(debug_file.get()));
  gelf_update_ehdr(copy.get(), &header);
  // Symbols refer to sections by number, so all stay.
  GElf_Shdr about;
  for (Elf_Scn* at = nullptr;
       (at = elf_nextscn(debug_file.get(), at)) != nullptr && gelf_getshdr(at, &about) != nullptr;) {
    if (about.sh_type != SHT_SYMTAB && about.sh_type != SHT_STRTAB && about.sh_type != SHT_NOTE) {
      about.sh_type = SHT_NOBITS;
      about.sh_flags &= SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR;
    }
    Elf_Scn* section = elf_newscn(copy.get());
    gelf_update_shdr(section, &about);
    const Elf_Data* content = elf_getdata(at, nullptr);
    Elf_Data* data = elf_newdata(section);
    if (content == nullptr || data == nullptr) continue;
    *data = *content;
    if (about.sh_type == SHT_NOBITS) data->d_buf = nullptr;
  }
  if (elf_update(copy.get(), ELF_C_WRITE) < 0) {
    throw Error(fmt::format("cannot copy the symbols of the debug file with build id {}: {}",
                            hex_of(debug_file.build_id()), elf_errmsg(-1)),
                "Add --native-lines, which keeps the whole file.");
  }
  return read_file(fmt::format("/proc/self/fd/{}", memory.get())).value_or("");
}

std::optional<ElfFile> open_debug_file(const ElfFile& file, const std::string& path) {
  const Bytes build_id = file.build_id();
  std::vector<std::string> places = {path + std::string(kDebugSuffix)};
  if (!build_id.empty()) {
    places.push_back(fmt::format("{}/.build-id/{}.debug", kDebugRoot, hex_of(build_id).insert(2, "/")));
  }
  GElf_Word checksum = 0;
  if (const char* link = dwelf_elf_gnu_debuglink(file.get(), &checksum)) {
    const std::string folder = path.substr(0, path.rfind('/') + 1);
    places.insert(places.end(), {folder + link, folder + ".debug/" + link, std::string(kDebugRoot) + folder + link});
  }
  for (const std::string& place : places) {
    std::optional<ElfFile> debug = place == path ? std::nullopt : ElfFile::open(place);
    if (!debug) continue;
    if (build_id.empty() ? checksum_of(*debug) == checksum : std::ranges::equal(debug->build_id(), build_id)) {
      return debug;
    }
  }
  return std::nullopt;
}

DebugInfo::DebugInfo(const ElfFile& file)
    : sections_(file), dwarf_(dwarf_begin_elf(file.get(), DWARF_C_READ, nullptr), dwarf_end) {
  // Not dwarf_addrdie, which needs .debug_aranges; clang writes none.
  Dwarf_Die die;
  for (Dwarf_CU* unit = nullptr; dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
    assign_ranges(unit_at_, &die, units_.size());
    units_.push_back({die});
  }
  // The one unit in an image from perf inject does not say which code it covers.
  if (units_.size() == 1 && unit_at_.empty()) unit_at_.assign(0, UINT64_MAX, 0);
}

std::vector<SourcePosition> DebugInfo::positions_at(uint64_t address) {
  std::vector<SourcePosition> positions(1);
  const auto* range = unit_at_.find(address);
  if (range == nullptr) return positions;
  Unit& unit = units_[range->value];
  if (Dwarf_Line* row = dwarf_getsrc_die(&unit.die, address)) {
    int line = 0;
    dwarf_lineno(row, &line);
    positions[0] = {.file = or_empty(dwarf_linesrc(row, nullptr, nullptr)), .line = static_cast<uint32_t>(line)};
  }
  if (!unit.functions) unit.functions = functions_of(&unit.die);
  const auto* function = unit.functions->find(address);
  if (function == nullptr) return positions;
  std::vector<Dwarf_Die> calls = inlined_calls(function->value, address);
  for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
    positions.back().inlined_function = function_name(&*call);
    positions.push_back(position_of_call(&unit.die, &*call));
  }
  return positions;
}

}  // namespace jitprof::symbols
