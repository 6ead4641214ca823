#pragma once

// Encodes single records of dumps and side files, in the encoder's byte order. Needs no C++ runtime.

#include "base/encoder.h"
#include "jitdump/dump_format.h"
#include "jitdump/side_format.h"

namespace jitprof::jitdump {

void write(Encoder& dump, const DumpHeader& header);
void write(Encoder& dump, const CodeLoad& load);
void write(Encoder& dump, const CodeMove& move);
void write(Encoder& dump, const UnwindingInfo& info);
/// Belongs before the load of the code at `address`.
void write_debug_info(Encoder& dump, uint64_t time, uint64_t address, std::span<const LineRow> rows);
void write_close(Encoder& dump, uint64_t time);

void write(Encoder& side, const SideHeader& header);
void write(Encoder& side, const Method& method);
void write(Encoder& side, const CodeDetails& details, std::span<const Scope> scopes,
           std::span<const ScopeRange> ranges);
void write(Encoder& side, const Unload& unload);
void write_restart(Encoder& side);

}  // namespace jitprof::jitdump
