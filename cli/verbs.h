#pragma once

#include "cli/verb.h"

namespace jitprof::cli {

Verb record_verb();
Verb top_verb();
Verb ps_verb();
Verb doctor_verb();
Verb gate_verb();
Verb stat_verb();
Verb list_verb();
Verb evlist_verb();
Verb inject_verb();
Verb report_verb();
Verb flame_verb();
Verb annotate_verb();
Verb diff_verb();
Verb export_verb();
Verb script_verb();
Verb archive_verb();
Verb buildid_list_verb();

}  // namespace jitprof::cli
