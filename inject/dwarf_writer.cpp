#include "inject/dwarf_writer.h"

#include <dwarf.h>

#include <array>

#include "base/text.h"

namespace jitprof::inject {
namespace {

constexpr uint16_t kDwarfVersion = 4;
constexpr uint16_t kArangesVersion = 2;

enum Abbreviation : uint8_t { kUnit = 1, kAbstractMethod, kFunction, kInlinedCall };

// Special opcodes of the line program advance the address and the line at once.
constexpr int kLineBase = -5;
constexpr int kLineRange = 14;
constexpr std::array<uint8_t, 12> kStandardOperandCounts = {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
constexpr int kFirstSpecialOpcode = kStandardOperandCounts.size() + 1;

void write_uleb(Encoder& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out.u8(value | 0x80);
  out.u8(value);
}

void write_sleb(Encoder& out, int64_t value) {
  for (; value >= 0x40 || value < -0x40; value >>= 7) out.u8(value | 0x80);
  out.u8(value & 0x7F);
}

/// Writes a length field now, and when the scope ends fills in the size of what followed it.
class LengthPrefix {
 public:
  explicit LengthPrefix(Encoder& out) : out_(out), position_(out.size()) { out.u32(0); }
  LengthPrefix(const LengthPrefix&) = delete;
  LengthPrefix& operator=(const LengthPrefix&) = delete;
  ~LengthPrefix() { out_.patch(position_, static_cast<uint32_t>(out_.size() - position_ - sizeof(uint32_t))); }

 private:
  Encoder& out_;
  size_t position_;
};

/// An empty name would end the line table's list of files; addr2line spells an unknown file this way.
std::string_view file_name(std::string_view file) { return file.empty() ? "??" : file; }

class DwarfWriter {
 public:
  DwarfWriter(const DwarfFunction& function, const DebugInfo& info, std::endian order)
      : function_(function),
        info_(info),
        abbreviations_(order),
        entries_(order),
        strings_(order),
        ranges_(order),
        lines_(order),
        address_index_(order) {}

  std::vector<DwarfSection> write() && {
    write_abbreviations();
    write_unit();
    write_lines();
    write_address_index();
    std::vector<DwarfSection> sections;
    for (const auto& [name, content] : {std::pair{".debug_abbrev", &abbreviations_},
                                        {".debug_info", &entries_},
                                        {".debug_str", &strings_},
                                        {".debug_ranges", &ranges_},
                                        {".debug_line", &lines_},
                                        {".debug_aranges", &address_index_}}) {
      if (!content->ok()) throw std::bad_alloc();
      if (content->size() > 0) sections.push_back({name, std::move(*content)});
    }
    return sections;
  }

 private:
  void write_address(Encoder& out, uint64_t address) const {
    function_.address_size == sizeof(uint64_t) ? out.u64(address) : out.u32(address);
  }

  uint32_t add_string(std::string_view text) {
    const uint32_t offset = strings_.size();
    strings_.c_string(printable(text));
    return offset;
  }

  void write_abbreviation(Abbreviation code, uint8_t tag, uint8_t children,
                          std::initializer_list<std::array<uint8_t, 2>> attributes) {
    abbreviations_.bytes(std::array<uint8_t, 3>{code, tag, children});
    for (const auto& attribute : attributes) abbreviations_.bytes(attribute);
    abbreviations_.zeros(2);
  }

  // Without a linkage name, GNU addr2line calls an inlined method by the ELF symbol's name.
  void write_abbreviations() {
    write_abbreviation(kUnit, DW_TAG_compile_unit, DW_CHILDREN_yes,
                       {{DW_AT_name, DW_FORM_strp},
                        {DW_AT_comp_dir, DW_FORM_string},
                        {DW_AT_stmt_list, DW_FORM_sec_offset},
                        {DW_AT_low_pc, DW_FORM_addr},
                        {DW_AT_high_pc, DW_FORM_data4}});
    write_abbreviation(kAbstractMethod, DW_TAG_subprogram, DW_CHILDREN_no,
                       {{DW_AT_name, DW_FORM_strp}, {DW_AT_linkage_name, DW_FORM_strp}, {DW_AT_inline, DW_FORM_data1}});
    write_abbreviation(kFunction, DW_TAG_subprogram, DW_CHILDREN_yes,
                       {{DW_AT_name, DW_FORM_strp},
                        {DW_AT_linkage_name, DW_FORM_strp},
                        {DW_AT_low_pc, DW_FORM_addr},
                        {DW_AT_high_pc, DW_FORM_data4}});
    write_abbreviation(kInlinedCall, DW_TAG_inlined_subroutine, DW_CHILDREN_yes,
                       {{DW_AT_abstract_origin, DW_FORM_ref4},
                        {DW_AT_ranges, DW_FORM_sec_offset},
                        {DW_AT_call_file, DW_FORM_udata},
                        {DW_AT_call_line, DW_FORM_udata}});
    abbreviations_.u8(0);
  }

  void write_names(std::string_view name) {
    const uint32_t offset = add_string(name);
    entries_.u32(offset);
    entries_.u32(offset);
  }

  void write_extent() {
    write_address(entries_, function_.address);
    entries_.u32(function_.size);
  }

  void write_unit() {
    const LengthPrefix length(entries_);
    entries_.u16(kDwarfVersion);
    entries_.u32(0);  // where the abbreviations start
    entries_.u8(function_.address_size);

    entries_.u8(kUnit);
    entries_.u32(add_string(file_name(info_.files.front())));
    entries_.c_string(".");  // Given no folder, eu-addr2line puts "(null)" before each file.
    entries_.u32(0);         // where the line table starts
    write_extent();

    for (const std::string_view method : info_.inlined_methods) {
      method_offsets_.push_back(entries_.size());
      entries_.u8(kAbstractMethod);
      write_names(method);
      entries_.u8(DW_INL_inlined);
    }

    entries_.u8(kFunction);
    write_names(function_.name);
    write_extent();
    write_callees(info_.nodes.front());
    entries_.u8(0);
  }

  void write_callees(const InlineNode& caller) {
    for (const uint32_t index : caller.callees) {
      const InlineNode& node = info_.nodes[index];
      entries_.u8(kInlinedCall);
      entries_.u32(method_offsets_[node.method]);
      entries_.u32(ranges_.size());
      write_uleb(entries_, node.call.file + 1);
      write_uleb(entries_, node.call.line);
      for (const CodeRange range : node.ranges) {
        write_address(ranges_, range.start);
        write_address(ranges_, range.end);
      }
      ranges_.zeros(2 * function_.address_size);
      write_callees(node);
    }
    entries_.u8(0);
  }

  void write_line_header() {
    const LengthPrefix length(lines_);
    constexpr uint8_t kInstructionSize = 1, kOperationsPerInstruction = 1, kRowsAreStatements = 1;
    lines_.bytes(std::array<uint8_t, 6>{kInstructionSize, kOperationsPerInstruction, kRowsAreStatements,
                                        static_cast<uint8_t>(kLineBase), kLineRange, kFirstSpecialOpcode});
    lines_.bytes(kStandardOperandCounts);
    lines_.u8(0);  // no folders
    for (const std::string_view file : info_.files) {
      lines_.c_string(printable(file_name(file)));
      lines_.zeros(3);  // folder, time and size
    }
    lines_.u8(0);
  }

  void write_extended_opcode(uint8_t opcode, uint8_t operand_size) {
    lines_.bytes(std::array<uint8_t, 3>{0, static_cast<uint8_t>(1 + operand_size), opcode});
  }

  void advance_address(uint32_t step) {
    lines_.u8(DW_LNS_advance_pc);
    write_uleb(lines_, step);
  }

  void write_row(const SourceRow& last, const SourceRow& row) {
    if (row.position.file != last.position.file) {
      lines_.u8(DW_LNS_set_file);
      write_uleb(lines_, row.position.file + 1);
    }
    int64_t line_step = int64_t{row.position.line} - last.position.line;
    if (line_step < kLineBase || line_step >= kLineBase + kLineRange) {
      lines_.u8(DW_LNS_advance_line);
      write_sleb(lines_, std::exchange(line_step, 0));
    }
    const int64_t opcode = kFirstSpecialOpcode + line_step - kLineBase;
    int64_t address_step = row.offset - last.offset;
    if (opcode + address_step * kLineRange > UINT8_MAX) advance_address(std::exchange(address_step, 0));
    lines_.u8(opcode + address_step * kLineRange);
  }

  void write_lines() {
    const LengthPrefix length(lines_);
    lines_.u16(kDwarfVersion);
    write_line_header();
    write_extended_opcode(DW_LNE_set_address, function_.address_size);
    write_address(lines_, function_.address);
    SourceRow last{.offset = 0, .position = {.file = 0, .line = 1}};
    for (const SourceRow& row : info_.rows) write_row(std::exchange(last, row), row);
    advance_address(info_.rows_end - last.offset);
    write_extended_opcode(DW_LNE_end_sequence, 0);
  }

  // libdw finds a unit only through this section.
  void write_address_index() {
    const LengthPrefix length(address_index_);
    address_index_.u16(kArangesVersion);
    address_index_.u32(0);  // where the unit starts
    address_index_.u8(function_.address_size);
    address_index_.u8(0);  // no segments
    address_index_.pad(2 * function_.address_size);
    write_address(address_index_, function_.address);
    write_address(address_index_, function_.size);
    address_index_.zeros(2 * function_.address_size);
  }

  const DwarfFunction& function_;
  const DebugInfo& info_;
  Encoder abbreviations_;
  Encoder entries_;
  Encoder strings_;
  Encoder ranges_;
  Encoder lines_;
  Encoder address_index_;
  std::vector<uint32_t> method_offsets_;
};

}  // namespace

std::vector<DwarfSection> write_dwarf(const DwarfFunction& function, const DebugInfo& info, std::endian order) {
  if (info.rows.empty()) return {};
  return DwarfWriter(function, info, order).write();
}

}  // namespace jitprof::inject
