#include "inject/inject.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>
#include <unordered_set>

#include "base/error.h"
#include "base/progress.h"
#include "base/text.h"
#include "inject/code_mapper.h"
#include "jitdump/gc_pauses.h"
#include "jitdump/summary.h"
#include "perfdata/record_encoder.h"
#include "perfdata/writer.h"
#include "symbols/perf_map.h"

namespace jitprof::inject {
namespace {

/// The output is in time order, so a round may end anywhere. Readers hold two rounds in memory.
constexpr uint64_t kRoundBytes = 256 * 1024;

void check_output_path(const Request& request) {
  struct stat output{};
  const bool exists = stat(request.output.c_str(), &output) == 0;
  if (request.output == "-" || request.output == "/dev/stdout" || (exists && !S_ISREG(output.st_mode))) {
    throw Error(fmt::format("the output {} is not a regular file", request.output),
                "Name a file with -o; the images go in a folder beside it.");
  }
  struct stat input{};
  const int status = request.input == "-" ? fstat(STDIN_FILENO, &input) : stat(request.input.c_str(), &input);
  if (exists && status == 0 && input.st_dev == output.st_dev && input.st_ino == output.st_ino) {
    throw Error(fmt::format("{} is both the input and the output", request.output), "Choose another name with -o.");
  }
}

/// What a pipe sends as records, a file has in its header.
bool is_header_record(uint32_t type) {
  return type == perfdata::kAttrRecord || type == perfdata::kFeatureRecord || type == perfdata::kBuildIdRecord ||
         type == perfdata::kTracingDataRecord;
}

/// The AUXTRACE feature, which lists where the AUXTRACE records lie in the file.
class AuxIndex {
 public:
  explicit AuxIndex(std::endian order) : content_(order) { content_.u64(0); }

  void add(uint64_t offset, Bytes record) {
    content_.patch(0, ++count_);
    content_.u64(offset);
    content_.u64(perfdata::header_of(record, content_.order()).size);
  }

  void store_in(perfdata::Features& features) const {
    if (count_ == 0 && !features.raw.contains(perfdata::kAuxTraceFeature)) return;
    features.raw[perfdata::kAuxTraceFeature].assign(content_.view().begin(), content_.view().end());
  }

 private:
  Encoder content_;
  uint64_t count_ = 0;
};

/// Returns whether the input is cut.
bool copy_records(const perfdata::Recording& input, CodeMapper& mapper, perfdata::Writer& writer) {
  perfdata::OrderedStream stream(input);
  AuxIndex aux_index(input.order());
  Encoder added(input.order());
  uint64_t round_start = writer.offset();
  Progress progress("Copying the recording", input.data().size());
  while (const perfdata::Record* record = stream.next()) {
    progress.reach(stream.position());
    if (input.is_pipe() && is_header_record(record->type)) continue;
    added.clear();
    if (record->time != 0 && writer.offset() - round_start >= kRoundBytes) {
      perfdata::encode_finished_round(added);
      round_start = writer.offset();
    }
    mapper.prepare_for(*record, added);
    writer.append(added.view());
    if (record->type == perfdata::kAuxTraceRecord) aux_index.add(writer.offset(), record->bytes);
    writer.append(record->bytes);
  }
  aux_index.store_in(writer.features());
  return stream.cut();
}

/// An earlier inject may have left entries for the same paths.
void replace_build_ids(std::vector<perfdata::FileBuildId>& known, const std::vector<perfdata::FileBuildId>& images) {
  std::unordered_set<std::string_view> paths;
  for (const perfdata::FileBuildId& image : images) paths.insert(image.path);
  std::erase_if(known, [&](const perfdata::FileBuildId& file) { return paths.contains(file.path); });
  known.insert(known.end(), images.begin(), images.end());
}

void copy_perf_maps(const perfdata::Recording& input, const OutputFolder& folder, std::vector<std::string>& notes) {
  symbols::Notes problems;
  symbols::PerfMaps maps(input, problems);
  for (const auto& [pid, file] : maps.files()) folder.write(std::string(base_name(file.path)), bytes_of(file.text));
  notes.insert(notes.end(), problems.all().begin(), problems.all().end());
}

/// What the recorder or an archive kept of libraries and of the kernel.
void adopt_symbols(const std::string& input_folder, const OutputFolder& folder) {
  for (const std::string& subfolder : {std::string("."), std::string(symbols::kArchivedFolder)}) {
    std::error_code absent;
    for (const auto& entry :
         std::filesystem::directory_iterator(std::filesystem::path(input_folder) / subfolder, absent)) {
      const std::string name = subfolder / entry.path().filename();
      if (!base_name(name).starts_with("library-") && name != symbols::kArchivedKernelSymbols) continue;
      folder.make_folder(subfolder);
      folder.adopt(entry.path(), name);
    }
  }
}

}  // namespace

Outcome inject(const Request& request) {
  check_output_path(request);
  const perfdata::Recording input(request.input);
  OutputFile file(request.output);
  const OutputFolder folder(request.output);
  perfdata::Writer writer(file.descriptor(), request.output, input.metadata());
  symbols::ProcessTable processes(input);
  ImageStore images(folder);
  CodeMapper mapper(input, processes, images);

  Outcome outcome;
  if (copy_records(input, mapper, writer)) outcome.notes.push_back(perfdata::cut_notice(input));
  if (request.all_code) processes.require_all_dumps();
  for (const symbols::JitDump* dump : processes.dumps()) {
    images.add_dump(*dump);
    if (request.all_code) {
      for (const symbols::JitCode& code : dump->code()) images.add_image(code);
    }
    for (std::string& note : dump->notes()) outcome.notes.push_back(std::move(note));
  }
  copy_perf_maps(input, folder, outcome.notes);
  adopt_symbols(jit_folder_of(request.input), folder);
  for (const auto path_in : {jitdump::summary_path, jitdump::pauses_path}) {
    const std::string path = path_in(jit_folder_of(request.input));
    if (access(path.c_str(), F_OK) == 0) folder.adopt(path, path_in("."));
  }

  const std::vector<perfdata::FileBuildId> build_ids = images.write_images();
  replace_build_ids(writer.features().build_ids, build_ids);
  writer.checkpoint();
  folder.commit(file);
  outcome.images = build_ids.size();
  return outcome;
}

}  // namespace jitprof::inject
