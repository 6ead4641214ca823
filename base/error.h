#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace jitprof {

/// A failure that the user can act on. The message names the file or value and the cause.
class Error : public std::runtime_error {
 public:
  Error(const std::string& message, std::string remedy) : std::runtime_error(message), remedy_(std::move(remedy)) {}

  const std::string& remedy() const { return remedy_; }

 private:
  std::string remedy_;
};

/// "cannot ACTION PATH: REASON", with the usual remedy for that errno value.
Error file_error(std::string_view action, std::string_view path, int error_number);

/// Throws for a call that fails only when the machine is out of some resource.
[[noreturn]] void throw_system_error(std::string_view call);

}  // namespace jitprof
