#pragma once

// Small versioned JSON files. Slow to compile: include it only where one is read or written.

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/file.h"

namespace jitprof {

/// Names from a profile need not be valid UTF-8.
template <typename Json>
void write_json(const std::string& path, const Json& json) {
  OutputFile file(path);
  file.write(json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
  file.commit();
}

inline void write_versioned_json(const std::string& path, int version, nlohmann::json json) {
  json["version"] = version;
  write_json(path, json);
}

/// Nullopt if there is no such file. Throws Error, with `remedy` if it is damaged.
template <typename Content>
std::optional<Content> read_versioned_json(const std::string& path, int known_version, const char* remedy) {
  const std::optional<std::string> text = read_file(path);
  if (!text) return std::nullopt;
  try {
    const nlohmann::json json = nlohmann::json::parse(*text);
    if (const int version = json.at("version"); version != known_version) {
      throw Error(
          fmt::format("{} has format version {}, and this jitprof reads version {}", path, version, known_version),
          "Upgrade jitprof.");
    }
    return json.get<Content>();
  } catch (const nlohmann::json::exception& error) {
    throw Error(fmt::format("{} is damaged: {}", path, error.what()), remedy);
  }
}

}  // namespace jitprof
