// Stands in for libdl when the agent is linked. See pthread.cpp.

extern "C" {
void dladdr() {}
void dlopen() {}
void dlsym() {}
}
