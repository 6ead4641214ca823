#include "recorder/events/vendor_events.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>

namespace jitprof::recorder {
namespace {

// Its tables take 41,000 relocations, which would double the time that every verb takes to start.
void* library() {
  static void* const handle = [] {
    void* loaded = dlopen("libpfm.so.4", RTLD_LAZY);
    auto* initialize = loaded != nullptr ? dlsym(loaded, "pfm_initialize") : nullptr;
    return initialize != nullptr && reinterpret_cast<decltype(&pfm_initialize)>(initialize)() == PFM_SUCCESS ? loaded
                                                                                                             : nullptr;
  }();
  return handle;
}

#define PFM(function) reinterpret_cast<decltype(&(function))>(dlsym(library(), #function))

void add_event(int index, const std::string& prefix, std::vector<VendorEvent>& events) {
  pfm_event_info_t event{.size = sizeof(event)};
  if (PFM(pfm_get_event_info)(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS) return;
  const size_t before = events.size();
  for (int i = 0; i < event.nattrs; ++i) {
    pfm_event_attr_info_t mask{.size = sizeof(mask)};
    if (PFM(pfm_get_event_attr_info)(index, i, PFM_OS_PERF_EVENT, &mask) == PFM_SUCCESS &&
        mask.type == PFM_ATTR_UMASK) {
      events.push_back({prefix + event.name + "." + mask.name, mask.desc != nullptr ? mask.desc : ""});
    }
  }
  if (events.size() == before) events.push_back({prefix + event.name, event.desc != nullptr ? event.desc : ""});
}

}  // namespace

bool has_vendor_library() { return library() != nullptr; }

std::optional<EventSpec> vendor_event_named(const std::string& name) {
  perf_event_attr attr{.size = sizeof(attr)};
  pfm_perf_encode_arg_t request{.attr = &attr, .size = sizeof(request)};
  if (!has_vendor_library() ||
      PFM(pfm_get_os_event_encoding)(name.c_str(), PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request) != PFM_SUCCESS) {
    return std::nullopt;
  }
  // It knows tracepoints too, but a recording needs their formats.
  if (attr.type == PERF_TYPE_TRACEPOINT) return std::nullopt;
  return EventSpec{.name = name,
                   .type = attr.type,
                   .config = attr.config,
                   .config1 = attr.config1,
                   .config2 = attr.config2,
                   .only_user = attr.exclude_kernel != 0,
                   .only_kernel = attr.exclude_user != 0};
}

std::vector<VendorEvent> vendor_events() {
  std::vector<VendorEvent> events;
  for (int number = PFM_PMU_NONE; has_vendor_library() && number < PFM_PMU_MAX; ++number) {
    pfm_pmu_info_t pmu{.size = sizeof(pmu)};
    if (PFM(pfm_get_pmu_info)(static_cast<pfm_pmu_t>(number), &pmu) != PFM_SUCCESS || !pmu.is_present ||
        pmu.type == PFM_PMU_TYPE_OS_GENERIC) {
      continue;
    }
    const std::string prefix = pmu.is_dfl ? "" : pmu.name + std::string("::");
    for (int index = pmu.first_event; index != -1; index = PFM(pfm_get_event_next)(index))
      add_event(index, prefix, events);
  }
  return events;
}

}  // namespace jitprof::recorder
