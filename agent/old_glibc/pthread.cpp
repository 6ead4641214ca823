// Stands in for libpthread when the agent is linked. glibc 2.32 and 2.34 moved these functions into libc and gave them
// new versions, which an older glibc lacks. Linked against this file, the agent asks for them with no version and for
// the library that used to hold them, which every glibc still has.
//
// A name with no version binds to the oldest one, so list no function whose interface has changed, such as
// timer_create.

extern "C" {
void pthread_attr_getstack() {}
void pthread_create() {}
void pthread_detach() {}
void pthread_getattr_np() {}
void pthread_getspecific() {}
void pthread_key_create() {}
void pthread_mutex_trylock() {}
void pthread_setname_np() {}
void pthread_setspecific() {}
void pthread_sigmask() {}
}
