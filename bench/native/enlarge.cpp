// Usage: enlarge SOURCE OUTPUT SAMPLES PIECES THREADS DEPTH [SAMPLED_PIECES]
//
// Makes a large recording from the busiest process of a real one. Its JIT code is copied, with renamed classes, until
// there are PIECES. Each thread runs one copy, and draws its samples from kStacksPerThread of the real ones. One sample
// in kOneDeepIn repeats its callers until it has DEPTH. With SAMPLED_PIECES, it ends once that many have been on a
// stack. Both paths must be absolute.

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <filesystem>
#include <random>

#include "base/error.h"
#include "base/text.h"
#include "jitdump/code_writer.h"
#include "perfdata/record_encoder.h"
#include "perfdata/writer.h"
#include "symbols/callchain.h"
#include "symbols/process_table.h"

namespace jitprof {
namespace {

constexpr size_t kStacksPerThread = 500;
constexpr size_t kOneDeepIn = 1000;
constexpr size_t kSamplesPerRound = 500;
constexpr uint64_t kNsBetweenSamples = 50'000;
constexpr uint64_t kCodeStart = 0x1000'0000'0000;
constexpr uint32_t kFirstTid = 5'000'000;

struct Size {
  size_t samples;
  size_t pieces;
  size_t threads;
  size_t depth;
  size_t sampled_pieces;
};

/// An entry of a callchain. In JIT code, the value is an offset.
struct Entry {
  uint64_t value;
  const symbols::JitCode* code = nullptr;
};

struct RealSample {
  perfdata::Sample fields;
  std::vector<Entry> chain;  ///< a context marker, the leaf, and the rest
};

class Enlarger {
 public:
  Enlarger(const std::string& source, const std::string& output, Size size)
      : source_(source),
        attr_(source_.events().front().attr),
        size_(size),
        folder_(jit_folder_of(output)),
        file_(output),
        writer_(file_.descriptor(), output, source_.metadata()) {}

  void run() {
    read_source();
    std::filesystem::copy(jit_folder_of(source_.path()), folder_, std::filesystem::copy_options::recursive);
    if (dump_ != nullptr) write_code();
    write_threads();
    write_samples();
    writer_.checkpoint();
    file_.commit();
  }

 private:
  void flush() {
    writer_.append(records_.view());
    records_.clear();
  }

  perfdata::SampleId next_id() { return {.pid = pid_, .tid = pid_, .time = ++time_, .id = source_.events()[0].ids[0]}; }

  void read_source() {
    std::map<uint32_t, std::vector<RealSample>> by_pid;
    perfdata::OrderedStream stream(source_);
    while (const perfdata::Record* record = stream.next()) {
      table_.apply(*record);
      time_ = std::max(time_, record->time);
      if (record->type == PERF_RECORD_SAMPLE) {
        const perfdata::Sample sample = perfdata::decode_sample(record->bytes, attr_).value();
        if (sample.callchain.size() > 2) by_pid[sample.pid].push_back(real_sample_of(sample));
      } else if (record->type == PERF_RECORD_MMAP2) {
        copy_mapping(record->bytes);
      } else if (record->type != PERF_RECORD_EXIT) {
        records_.bytes(record->bytes);
      }
    }
    const auto busiest = std::ranges::max_element(by_pid, {}, [](const auto& one) { return one.second.size(); });
    if (busiest == by_pid.end()) throw Error(source_.path() + " has no stacks", "Record for longer.");
    std::tie(pid_, real_) = *busiest;
  }

  RealSample real_sample_of(const perfdata::Sample& sample) {
    RealSample real{sample};
    for (const uint64_t value : sample.callchain) {
      // Above these lie the recorder's own addresses, the kernel and the markers.
      const bool is_caller = real.chain.size() > 1;
      const symbols::JitHit hit = value < jitdump::kReservedStart
                                      ? table_.jit_code_at(sample.pid, sample.time, value - (is_caller ? 1 : 0))
                                      : symbols::JitHit();
      real.chain.push_back({value - hit.start, hit.code});
      if (hit.code != nullptr) dump_ = hit.code->dump;
    }
    return real;
  }

  /// The peers find a dump by its stored path.
  void copy_mapping(Bytes record) {
    perfdata::Mmap mmap = perfdata::decode_mmap(record).value();
    const std::string old_folder = jit_folder_of(source_.path());
    std::string path(mmap.path);
    if (path.starts_with(old_folder)) path.replace(0, old_folder.size(), folder_);
    mmap.path = path;
    perfdata::encode_mmap(records_, attr_, mmap, perfdata::decode_sample_id(record, attr_).value());
  }

  void add_methods(jitdump::CodeWriter& writer, size_t copy) const {
    for (const jitdump::Method& method : dump_->side()->methods) {
      const size_t dot = method.name.rfind('.');
      std::string class_name = fmt::format("copy{}.{}", copy, method.name.substr(0, dot));
      std::ranges::replace(class_name, '.', '/');
      writer.add_method({class_name, method.name.substr(dot + 1), method.signature, base_name(method.source)});
    }
  }

  void add_code(jitdump::CodeWriter& writer, const symbols::JitCode& code, size_t copy) {
    const uint32_t first_method = copy * dump_->side()->methods.size();
    const jitdump::ScopeTable* scopes = dump_->scopes_of(code);
    jitdump::ScopeTable table = scopes != nullptr ? *scopes : jitdump::ScopeTable();
    for (jitdump::Scope& scope : table.scopes) scope.method += first_method;
    jitdump::CodeDetails details = *code.details;
    if (details.method != jitdump::kNone) details.method += first_method;
    if (details.compile_id != 0) details.compile_id += copy * dump_->code().size();
    writer.add_code({++time_, pid_, address_of({0, &code}, copy), code.load->code, code.load->name, details,
                     table.scopes, table.ranges});
  }

  void write_code() {
    for (const symbols::JitCode& code : dump_->code()) {
      offsets_.push_back(std::exchange(copy_size_, copy_size_ + align_up(code.load->code.size() + 1, 64)));
    }
    copies_ = (size_.pieces + offsets_.size() - 1) / offsets_.size();
    perfdata::encode_mmap(records_, attr_,
                          {.pid = pid_,
                           .tid = pid_,
                           .address = kCodeStart,
                           .size = copies_ * copy_size_,
                           .protection = PROT_READ | PROT_EXEC,
                           .flags = MAP_PRIVATE,
                           .path = "//anon"},
                          next_id());
    const std::string path = folder_ + "/" + jitdump::dump_name(pid_);
    OutputFile dump(path);
    OutputFile side(jitdump::side_path_of(path));
    jitdump::CodeWriter writer(pid_, dump_->dump().header.time);
    for (size_t copy = 0; copy < copies_; ++copy) {
      add_methods(writer, copy);
      for (const symbols::JitCode& code : dump_->code()) add_code(writer, code, copy);
      for (const auto& [file, encoded] : {std::pair(&dump, &writer.dump()), std::pair(&side, &writer.side())}) {
        file->write(text_of(encoded->view()));
        encoded->clear();
      }
    }
    dump.commit();
    side.commit();
  }

  uint64_t address_of(const Entry& entry, size_t copy) const {
    if (entry.code == nullptr) return entry.value;
    return kCodeStart + copy * copy_size_ + offsets_.at(entry.code - dump_->code().data()) + entry.value;
  }

  void write_threads() {
    for (uint32_t thread = 0; thread < size_.threads; ++thread) {
      const perfdata::SampleId id = next_id();
      perfdata::encode_fork(records_, attr_, {pid_, pid_, kFirstTid + thread, pid_, id.time}, id);
      perfdata::encode_comm(records_, attr_, {pid_, kFirstTid + thread, fmt::format("worker-{}", thread)}, next_id());
    }
  }

  void write_samples() {
    std::mt19937_64 random(1);
    std::vector<const RealSample*> drawn(size_.threads * kStacksPerThread);
    for (const RealSample*& sample : drawn) sample = &real_[random() % real_.size()];
    std::set<std::pair<size_t, const symbols::JitCode*>> sampled;
    std::vector<uint64_t> chain;
    for (size_t count = 1; count <= size_.samples && sampled.size() < size_.sampled_pieces; ++count) {
      const size_t number = random() % drawn.size();
      const size_t thread = number % size_.threads;
      chain.clear();
      for (const Entry& entry : drawn[number]->chain) {
        chain.push_back(address_of(entry, thread % copies_));
        if (size_.sampled_pieces != SIZE_MAX && entry.code != nullptr) sampled.emplace(thread % copies_, entry.code);
      }
      perfdata::Sample sample = drawn[number]->fields;
      if (count % kOneDeepIn == 0) deepen(chain);
      sample.ip = chain[1];
      sample.tid = kFirstTid + thread;
      sample.time = time_ += kNsBetweenSamples;
      sample.callchain = perfdata::Words(chain);
      perfdata::encode_sample(records_, attr_, sample);
      if (count % kSamplesPerRound == 0) perfdata::encode_finished_round(records_);
      flush();
    }
  }

  void deepen(std::vector<uint64_t>& chain) const {
    const size_t user_leaf = std::ranges::find(chain, PERF_CONTEXT_USER) - chain.begin() + 1;
    for (size_t next = user_leaf + 1; next < chain.size() && chain.size() <= size_.depth; ++next) {
      chain.push_back(chain[next]);
    }
  }

  perfdata::Recording source_;
  perf_event_attr attr_;
  Size size_;
  std::string folder_;
  OutputFile file_;
  perfdata::Writer writer_;
  Encoder records_;
  symbols::ProcessTable table_{source_};
  std::vector<RealSample> real_;
  uint32_t pid_ = 0;
  uint64_t time_ = 0;
  const symbols::JitDump* dump_ = nullptr;
  std::vector<uint64_t> offsets_;  ///< of each piece in a copy
  uint64_t copy_size_ = 0;
  size_t copies_ = 1;
};

}  // namespace
}  // namespace jitprof

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv, argv + argc);
  try {
    const auto number = [&](size_t index) { return std::stoul(words.at(index)); };
    jitprof::Enlarger(words.at(1), words.at(2),
                      {number(3), number(4), number(5), number(6), argc > 7 ? number(7) : SIZE_MAX})
        .run();
  } catch (const std::exception& error) {
    fmt::print(stderr, "enlarge: {}\n", error.what());
    return 1;
  }
  return 0;
}
