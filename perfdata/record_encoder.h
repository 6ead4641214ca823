#pragma once

// Each function appends one record, in the encoder's byte order and with the fields that `attr` asks for.

#include "base/encoder.h"
#include "perfdata/records.h"

namespace jitprof::perfdata {

/// Throws Error if the record would pass kMaxRecordSize, which leaves room for about 8,180 frames.
/// `raw` is padded as the kernel pads it.
void encode_sample(Encoder& out, const perf_event_attr& attr, const Sample& sample);

// Text that would not fit in a record is cut.

/// Always MMAP2.
void encode_mmap(Encoder& out, const perf_event_attr& attr, const Mmap& mmap, const SampleId& id);
void encode_comm(Encoder& out, const perf_event_attr& attr, const Comm& comm, const SampleId& id);
void encode_fork(Encoder& out, const perf_event_attr& attr, const Task& task, const SampleId& id);
void encode_exit(Encoder& out, const perf_event_attr& attr, const Task& task, const SampleId& id);
void encode_lost(Encoder& out, const perf_event_attr& attr, const Lost& lost, const SampleId& id);
void encode_lost_samples(Encoder& out, const perf_event_attr& attr, const LostSamples& lost, const SampleId& id);

/// Promises that no later record is older than any record before the previous round's end.
void encode_finished_round(Encoder& out);

}  // namespace jitprof::perfdata
