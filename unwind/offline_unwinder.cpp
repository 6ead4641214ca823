#include "unwind/offline_unwinder.h"

#include <fmt/core.h>

#include <set>

#include "unwind/walker.h"
#include "unwind/x86_64_steps.h"

namespace jitprof::unwind {
namespace {

using hotspot::BlobKind;

/// Stray numbers on a stack get steps too.
constexpr size_t kMaxSteps = 400'000;
constexpr uint32_t kLargestCopy = 65528;

BlobKind kind_of(const symbols::JitCode& code) {
  // perf's agent writes no side file, and spells a method "Lpkg/Class;name(I)V".
  const bool is_method =
      code.details != nullptr ? code.details->kind != jitdump::CodeKind::kStub : code.load->name.starts_with('L');
  return is_method ? BlobKind::kCompiled : hotspot::blob_kind_of(code.load->name);
}

}  // namespace

/// What is known of one process's code for as long as its mappings stay the same.
class OfflineUnwinder::Process final : public FrameNamer, StepSource, hotspot::Memory {
 public:
  Process(OfflineUnwinder& owner, uint32_t pid)
      : owner_(owner), pid_(pid), recorded_(owner.resolver_.processes().process(pid)), version_(recorded_.version) {
    code_.set_memory(this);
    code_.set_source(this);
  }

  bool is_jvm() const { return recorded_.is_jvm; }
  bool is_usable() const { return version_ == recorded_.version && code_.step_count() < kMaxSteps; }

  CodeMap& code_at(uint64_t time) {
    time_ = time;
    for (; !expiries_.empty() && expiries_.begin()->first <= time; expiries_.erase(expiries_.begin())) {
      code_.forget_steps_at(expiries_.begin()->second);
    }
    return code_;
  }

 private:
  // A Method* means nothing once the process is gone, so the frame is the interpreter's own.
  uint64_t interpreted(const InterpretedFrame&) override { return interpreter_ + 1; }
  uint64_t marker(std::string_view name) override { return owner_.resolver_.address_of_marker(name); }

  bool read(uint64_t address, void* out, size_t size) override {
    for (size_t i = 0; i < size; ++i) {
      const uint64_t offset = address + i - bytes_start_;
      static_cast<uint8_t*>(out)[i] = offset < bytes_.size() ? bytes_[offset] : 0;
    }
    return address - bytes_start_ < bytes_.size() || address + size - 1 - bytes_start_ < bytes_.size();
  }

  std::optional<Step> step_at(uint64_t pc, bool interrupted) override {
    if (recorded_.file_at(pc) != nullptr) return step_in_file(*recorded_.mappings.find(pc));
    const symbols::JitHit hit = owner_.resolver_.processes().jit_code_at(pid_, time_, pc - (interrupted ? 0 : 1));
    if (hit.holds_until != symbols::kForever) expiries_.emplace(hit.holds_until, pc);
    if (hit.code != nullptr && is_jvm()) return step_in_jvm(hit, {*this, pc, interrupted});
    const bool may_be_code =
        hit.code != nullptr || recorded_.mappings.find(pc) != nullptr || recorded_.images.find(pc) != nullptr;
    return Step{.kind = may_be_code ? Step::Kind::kFramePointer : Step::Kind::kInvalid};
  }

  std::optional<Step> step_in_file(const symbols::AddressMap<symbols::Mapping>::Range& range) {
    const CallFrameTable* table = owner_.table_of(range.value);
    // The frame is real, and its name says that the file is missing.
    if (table == nullptr) return Step{.kind = Step::Kind::kByPath, .path = std::make_unique<arch::ExitPath>()};
    if (mapped_.insert(range.start).second) {
      code_.map_file(range.start, range.end - range.start, range.value.file_offset_of(range.start), table);
    }
    size_t size = 0;
    const char* content = elf_rawfile(table->file().get(), &size);
    bytes_ = bytes_of({content, size});
    bytes_start_ = range.value.address - range.value.file_offset;
    return std::nullopt;
  }

  Step step_in_jvm(const symbols::JitHit& hit, const CodePoint& point) {
    bytes_ = hit.code->load->code;
    bytes_start_ = hit.start;
    const auto [blob, is_new] = blobs_.try_emplace({hit.code, hit.start});
    if (is_new) blob->second = blob_of_dumped_code(kind_of(*hit.code), hit.start, bytes_);
    if (blob->second.kind == BlobKind::kInterpreter) interpreter_ = hit.start;
    Step step = step_in_dumped_code(point, blob->second);
    step.blob = &blob->second;
    return step;
  }

  OfflineUnwinder& owner_;
  uint32_t pid_;
  const symbols::Process& recorded_;
  uint32_t version_;
  uint64_t time_ = 0;
  CodeMap code_;
  std::set<uint64_t> mapped_;
  std::map<std::pair<const symbols::JitCode*, uint64_t>, hotspot::Blob> blobs_;
  /// When other code may take an address, and the address.
  std::set<std::pair<uint64_t, uint64_t>> expiries_;
  uint64_t interpreter_ = 0;
  // The file or piece of code in which a step is being worked out.
  Bytes bytes_;
  uint64_t bytes_start_ = 0;
};

OfflineUnwinder::OfflineUnwinder(const perfdata::Recording& recording, symbols::Resolver& resolver)
    : recording_(recording), resolver_(resolver), walker_(std::make_unique<Walker>()) {}

OfflineUnwinder::~OfflineUnwinder() = default;

const CallFrameTable* OfflineUnwinder::table_of(const symbols::Mapping& mapping) {
  const auto [table, is_new] = tables_.try_emplace(mapping.file);
  if (auto file = is_new ? resolver_.open_file(mapping) : std::nullopt) {
    table->second = std::make_unique<CallFrameTable>(std::move(*file));
  }
  return table->second.get();
}

std::string_view OfflineUnwinder::walk(const perfdata::Sample& sample, const perf_event_attr& attr) {
  if (recording_.features().arch != "x86_64" || sample.user_registers.abi != PERF_SAMPLE_REGS_ABI_64) {
    if (symbols::space_of_cpu_mode(sample.misc) == symbols::AddressSpace::kUser) chain_.push_back(sample.ip);
    return "[incomplete: not x86-64]";
  }
  std::unique_ptr<Process>& process = processes_[sample.pid];
  if (process == nullptr || !process->is_usable()) process = std::make_unique<Process>(*this, sample.pid);
  const Registers registers = registers_of_sample(sample.user_registers.values, attr.sample_regs_user);
  const StackCopy copy(registers.sp(), sample.user_stack);
  const size_t first = chain_.size();
  const Ending ending = walker_->walk(process->code_at(sample.time), *process, registers, copy, chain_);
  if (chain_.size() == first) chain_.push_back(registers.pc);

  // A JVM's compiled code need not keep frame pointers, so a walk along them can skip frames unawares.
  if (process->is_jvm() && walker_->used_frame_pointers()) return "[incomplete: JVM code with no dump]";
  if (ending == Ending::kWhole) return {};
  const bool is_full = is_full_copy(sample.user_stack.size(), attr.sample_stack_user);
  if (ending == Ending::kCopyEnded && is_full) outgrown_size_ = attr.sample_stack_user;
  return root_of(ending, is_full);
}

bool OfflineUnwinder::complete(perfdata::Sample& sample, const perf_event_attr& attr) {
  if ((attr.sample_type & PERF_SAMPLE_STACK_USER) == 0 || sample.user_registers.values.empty()) return false;
  chain_.clear();
  for (const uint64_t entry : sample.callchain) {
    if (entry == PERF_CONTEXT_USER) return false;
    chain_.push_back(entry);
  }
  chain_.push_back(PERF_CONTEXT_USER);
  if (const std::string_view root = walk(sample, attr); !root.empty()) {
    chain_.push_back(resolver_.address_of_marker(root));
  }
  sample.callchain = perfdata::Words(chain_);
  return true;
}

std::string OfflineUnwinder::advice() const {
  if (outgrown_size_ == 0 || outgrown_size_ >= kLargestCopy) return {};
  return fmt::format("Some stacks are deeper than the {} bytes that were copied. Record with --call-graph dwarf,{}.",
                     outgrown_size_, kLargestCopy);
}

}  // namespace jitprof::unwind
