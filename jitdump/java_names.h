#pragma once

// The one spelling of Java names, whether they come from JVMTI, the VM's memory or another agent's dump.

#include <string_view>

#include "base/pod_vector.h"

namespace jitprof::jitdump {

/// Converts the JVM's modified UTF-8.
void append_utf8(PodVector<char>& out, std::string_view modified_utf8);

/// "java/lang/String" and "length" give "java.lang.String.length". A hidden class loses the address or hash after
/// its name, which differs between launches and between the JVM's own interfaces.
void append_frame_name(PodVector<char>& out, std::string_view class_name, std::string_view method_name);

/// "[Ljava/lang/String;" gives "java.lang.String[]", and "[B" gives "byte[]".
void append_type_name(PodVector<char>& out, std::string_view signature);

/// "java/util/HashMap$Node" and "HashMap.java" give "java/util/HashMap.java"; no file gives nothing.
void append_source_path(PodVector<char>& out, std::string_view class_name, std::string_view source_file);

}  // namespace jitprof::jitdump
