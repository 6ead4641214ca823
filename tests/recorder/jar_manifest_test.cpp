#include "recorder/process/jar_manifest.h"

#include <doctest/doctest.h>

#include <array>
#include <random>

namespace jitprof::recorder {
namespace {

TEST_CASE("a manifest gives its classes wherever its lines are wrapped, and however they end") {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const char* line_end = std::array{"\n", "\r\n", "\r"}[round % 3];
    std::string manifest;
    const auto add = [&](const std::string& name, std::string_view value) {
      manifest += name + ": ";
      for (const char letter : value) manifest += (random() % 8 == 0 ? std::string(line_end) + " " : "") + letter;
      manifest += line_end;
    };
    add("Manifest-Version", "1.0");
    add("Main-Class", "org.example.Launcher");
    add("Class-Path", "a.jar Main-Class: b.jar");
    add("Start-Class", "com.example.Shop");
    CHECK(main_classes_in_manifest(manifest) == std::vector<std::string>{"org.example.Launcher", "com.example.Shop"});
  }
  CHECK(main_classes_in_manifest(" no header\nMain-Class").empty());
}

}  // namespace
}  // namespace jitprof::recorder
