#include "base/error.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>

namespace jitprof {
namespace {

const char* remedy_for(int error_number) {
  switch (error_number) {
    case ENOENT:
    case ENOTDIR:
      return "Check the path.";
    case EISDIR:
      return "Name a file, not a folder.";
    case EACCES:
    case EPERM:
      return "Run as the owner, or choose a path that you have access to.";
    case EROFS:
      return "Choose a path on a writable file system.";
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      return "Free some space, or choose a path on another file system.";
    case EMFILE:
      return "Raise the limit on open files: ulimit -n 65536";
    default:
      return "Check the machine's limits (ulimit -a) and its kernel log.";
  }
}

}  // namespace

Error file_error(std::string_view action, std::string_view path, int error_number) {
  return {fmt::format("cannot {} {}: {}", action, path, std::strerror(error_number)), remedy_for(error_number)};
}

void throw_system_error(std::string_view call) { throw file_error("call", call, errno); }

}  // namespace jitprof
