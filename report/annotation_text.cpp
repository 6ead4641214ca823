#include "report/annotation_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "arch/disassembly.h"
#include "base/text.h"
#include "report/table.h"

namespace jitprof::report {
namespace {

constexpr size_t kContext = 3;
constexpr size_t kNamedCallees = 3;
constexpr size_t kMnemonicWidth = 7;

/// Widens what is hot by its context, and by gaps too short to be worth folding.
std::vector<bool> with_context(const std::vector<bool>& is_hot) {
  std::vector<bool> is_shown(is_hot.size());
  size_t shown_until = 0;
  for (size_t i = 0; i < is_hot.size(); ++i) {
    if (!is_hot[i]) continue;
    const size_t start = i <= shown_until + 2 * kContext ? shown_until : i - kContext;
    shown_until = std::min(i + kContext + 1, is_hot.size());
    std::fill(is_shown.begin() + start, is_shown.begin() + shown_until, true);
  }
  return is_shown;
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string_view without_package(const symbols::Frame& frame) {
  const size_t method = frame.name.rfind('.');
  if (!is_jit(frame.kind) || method == std::string_view::npos || method == 0) return frame.name;
  return frame.name.substr(frame.name.rfind('.', method - 1) + 1);
}

class Printer {
 public:
  Printer(const Annotation& annotation, const profile::Profile& profile)
      : annotation_(annotation),
        frames_(profile.frames),
        labels_(profile.frames),
        all_(profile.events[annotation.event].total.weight),
        whole_(annotation.method ? annotation.cost.total() : all_) {}

  std::string text() {
    add_title();
    for (const AnnotatedSource& source : annotation_.sources) add_source(source);
    bool follows_rows = true;
    for (const Listing& listing : annotation_.listings) {
      if (std::exchange(follows_rows, !listing.instructions.empty()) || follows_rows) comment("");
      add_listing(listing);
    }
    if (annotation_.unsampled_compilations > 0) {
      comment(
          fmt::format("No sample is in {} of it.", counted(annotation_.unsampled_compilations, "other compilation")));
    }
    comment("");
    return std::move(text_);
  }

 private:
  void comment(std::string_view line) { text_ += line.empty() ? "#\n" : fmt::format("# {}\n", printable(line)); }
  void heading(std::string_view rest) { text_ += fmt::format("#   Self  Callees  {}\n", rest); }

  void row(Cost cost, std::string_view place, std::string_view content) {
    const auto share = [&](uint64_t weight) { return weight == 0 ? "" : percent_text(weight, whole_); };
    text_ += fmt::format("{:>8} {:>8}  {:>7}  {}", share(cost.self), share(cost.callees), place, printable(content));
    text_.erase(text_.find_last_not_of(' ') + 1) += '\n';
  }

  std::string label(symbols::FrameId frame) const { return labels_.label_of(frames_[frame], SortKey::kMethod); }

  void add_title() {
    if (annotation_.method) {
      comment(fmt::format("{} has {} of all samples, and {} with its callees. Shares below are of the latter.",
                          label(*annotation_.method), percent_text(annotation_.cost.self, all_),
                          percent_text(whole_, all_)));
    } else {
      comment(fmt::format("The hottest regions. Shares are of all samples; {} are in machine code that can be shown.",
                          percent_text(annotation_.cost.self, all_)));
    }
  }

  void add_source(const AnnotatedSource& source) {
    const uint32_t last = source.lines.rbegin()->first;
    if (last == 0 && annotation_.sources.size() == 1) return;
    comment("");
    const size_t length = source.text == nullptr ? 0 : source.text->lines.size();
    if (source.text != nullptr) {
      comment(source.text->origin + (last <= length ? "" : " is too short to be the file that was compiled."));
    } else if (source.file.empty()) {
      comment("Code with no line information");
    } else {
      comment(fmt::format("{} was not found. Give its folder or source jar with --source-path.", source.file));
    }
    heading("   Line");
    std::vector<bool> is_sampled(length + 1);
    for (const auto& [number, cost] : source.lines) {
      if (number != 0 && number <= length) is_sampled[number] = true;
    }
    const std::vector<bool> is_shown = with_context(is_sampled);
    std::map<uint32_t, Cost> lines = source.lines;
    for (uint32_t number = 1; number <= length; ++number) {
      if (is_shown[number]) lines.try_emplace(number);
    }
    uint32_t previous = 0;
    for (const auto& [number, cost] : lines) {
      if (previous != 0 && number != previous + 1 && length != 0) row({}, "...", "");
      row(cost, number == 0 ? "?" : std::to_string(number), length == 0 ? "" : source.text->line(number));
      previous = number;
    }
  }

  std::string description_of(const Listing& listing) const {
    const symbols::Frame& frame = frames_[listing.frame];
    if (frame.kind == symbols::FrameKind::kInterpreted) return "interpreted";
    std::string text = frame.kind == symbols::FrameKind::kNative
                           ? fmt::format("{} in {}", label(listing.frame), base_name(frame.library))
                           : fmt::format("{} code of {}", name_of(frame.kind), label(listing.frame));
    if (listing.machine.bytes.empty()) return text + ", whose instructions are not in the recording";
    if (const std::optional<Compilation>& compilation = listing.compilation) {
      const jitdump::CodeDetails& details = *compilation->code->details;
      if (details.tier != jitdump::kUnknownTier)
        text += fmt::format(", tier {}, id {}", details.tier, details.compile_id);
      if (compilation->is_osr()) text += ", OSR";
      if (compilation->is_superseded) text += ", superseded";
      if (compilation->is_unloaded) text += ", unloaded";
    }
    const symbols::MachineCode& machine = listing.machine;
    return text + fmt::format(", {} bytes at {:#x}", machine.bytes.size(),
                              machine.jit != nullptr ? machine.address : machine.linked_address);
  }

  std::string chain_of(const AnnotatedInstruction& instruction) const {
    const std::vector<symbols::FrameId>& chain = instruction.frames;
    if (chain.empty()) return "";
    std::string text;
    for (const symbols::FrameId id : chain) {
      text += fmt::format("{}{}", text.empty() ? "" : " < ", without_package(frames_[id]));
      if (frames_[id].line != 0) text += fmt::format(":{}", frames_[id].line);
    }
    if ((frames_[chain.front()].marks & symbols::kRepaired) != 0) text += " (repaired)";
    const std::string_view source = instruction.source;
    if (!source.empty()) text += fmt::format("  |  {}", source.substr(source.find_first_not_of(' ')));
    return text;
  }

  static std::string text_of(const AnnotatedInstruction& instruction) {
    std::string text = instruction.text;
    const size_t space = text.find(' ');
    const bool has_operands = space != std::string::npos;
    text.insert(std::min(space, text.size()), kMnemonicWidth - 1 - std::min({space, text.size(), kMnemonicWidth - 1}),
                ' ');
    if (const std::optional<uint64_t> target = instruction.inner_target) {
      text += fmt::format(" {:x} {}", *target, *target <= instruction.offset ? "^" : "v");
    } else if (!instruction.outer_target.empty()) {
      text += fmt::format("{}{}", has_operands ? "  ; " : " ", instruction.outer_target);
    }
    const auto& callees = instruction.callees;
    if (callees.size() == 1 && callees[0].first == instruction.outer_target) return text;
    for (size_t i = 0; i < std::min(callees.size(), kNamedCallees); ++i) {
      text += fmt::format("{}{}", i == 0 ? "  -> " : ", ", callees[i].first);
    }
    return callees.size() > kNamedCallees ? fmt::format("{} and {} more", text, callees.size() - kNamedCallees) : text;
  }

  void add_listing(const Listing& listing) {
    comment(fmt::format("{:>6}  {}", percent_text(listing.cost.total(), whole_), description_of(listing)));
    const std::vector<AnnotatedInstruction>& instructions = listing.instructions;
    if (instructions.empty()) return;
    if (!arch::can_disassemble(listing.machine.elf_machine)) {
      comment("Only x86-64 code is disassembled, so these are the sampled offsets without their instructions.");
    }
    if ((frames_[listing.frame].marks & symbols::kCoarse) != 0) {
      comment("It was compiled before the agent came, so its lines are exact only at calls.");
    }
    heading(" Offset");
    std::vector<bool> is_hot;
    is_hot.reserve(instructions.size());
    for (const AnnotatedInstruction& one : instructions) is_hot.push_back(one.cost.total() >= listing.hot_weight);
    const std::vector<bool> is_shown = with_context(is_hot);
    std::string chain;
    for (size_t i = 0; i < instructions.size();) {
      if (is_shown[i]) {
        const AnnotatedInstruction& instruction = instructions[i++];
        if (std::exchange(chain, chain_of(instruction)) != chain) row({}, "", "; " + chain);
        row(instruction.cost, fmt::format("{:x}:", instruction.offset), "    " + text_of(instruction));
        continue;
      }
      Cost folded;
      const size_t first = i;
      for (; i < instructions.size() && !is_shown[i]; ++i) folded += instructions[i].cost;
      row(folded, "...", "    " + counted(i - first, "instruction"));
      chain.clear();
    }
  }

  const Annotation& annotation_;
  const symbols::FrameTable& frames_;
  FrameLabels labels_;
  uint64_t all_;
  uint64_t whole_;
  std::string text_;
};

}  // namespace

std::string annotation_text(const Annotation& annotation, const profile::Profile& profile) {
  return Printer(annotation, profile).text();
}

std::string skid_notice(const perfdata::Event& event) {
  constexpr unsigned kNoSkid = 2;
  const perf_event_attr& attr = event.attr;
  if (attr.type == PERF_TYPE_SOFTWARE) {
    if (attr.config != PERF_COUNT_SW_CPU_CLOCK && attr.config != PERF_COUNT_SW_TASK_CLOCK) return "";
    return "# This event has skid: a timer's sample usually lands on the instruction after the one that took the "
           "time.\n";
  }
  if (attr.type == PERF_TYPE_TRACEPOINT || attr.precise_ip >= kNoSkid) return "";
  return "# This event has skid: a sample can land many instructions after its cause. Events with :pp have none.\n";
}

}  // namespace jitprof::report
