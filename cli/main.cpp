#include "cli/verbs.h"

int main(int argc, char** argv) {
  using namespace jitprof::cli;
  const std::vector<Verb> verbs = {
      record_verb(), top_verb(),      ps_verb(),     doctor_verb(),

      stat_verb(),   list_verb(),     evlist_verb(),

      inject_verb(),

      report_verb(), annotate_verb(), flame_verb(),  export_verb(), script_verb(), archive_verb(), buildid_list_verb(),

      diff_verb(),   gate_verb(),
  };
  return run_command_line(verbs, argc, argv);
}
