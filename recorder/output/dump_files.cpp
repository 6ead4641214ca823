#include "recorder/output/dump_files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include "base/file.h"
#include "jitdump/dump_reader.h"
#include "jitdump/side_format.h"
#include "perfdata/record_encoder.h"

namespace jitprof::recorder {

CreatedDump create_dump_files(const std::string& jit_folder, std::string_view subfolder, uint32_t pid) {
  std::string folder = subfolder.empty() ? jit_folder : fmt::format("{}/{}", jit_folder, subfolder);
  std::string path;
  for (int number = 2; access((path = folder + "/" + jitdump::dump_name(pid)).c_str(), F_OK) == 0; ++number) {
    folder = fmt::format("{}/{}{}", jit_folder, subfolder, number);
  }
  make_private_folder(folder);
  constexpr int kFlags = O_RDWR | O_CREAT | O_EXCL;
  return {{.dump = open_file(path, kFlags), .side = open_file(jitdump::side_path_of(path), kFlags)}, path};
}

void encode_marker(Encoder& out, const perf_event_attr& attr, uint32_t pid, uint64_t time,
                   const std::string& dump_path) {
  const perfdata::Mmap marker{.pid = pid,
                              .tid = pid,
                              .address = jitdump::kReservedStart,
                              .size = kMarkerSize,
                              .protection = PROT_READ | PROT_EXEC,
                              .flags = MAP_PRIVATE,
                              .path = dump_path};
  perfdata::encode_mmap(out, attr, marker, {.pid = pid, .tid = pid, .time = time});
}

}  // namespace jitprof::recorder
