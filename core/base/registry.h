#pragma once

/*
 * Lists that the linker builds, so that an applet, a CPU or a format joins by being linked.
 * REGISTRY(struct applet, applets) declares one; REGISTER(applets, object) adds to it;
 * registry_each(applets, each) walks it, with *each pointing to an object, in no fixed order.
 */
#define REGISTRY(type, list)                                                                       \
	extern const type *const __start_reg_##list[] __attribute__((weak, visibility("hidden"))); \
	extern const type *const __stop_reg_##list[] __attribute__((weak, visibility("hidden")))

#define REGISTER(list, object)                                                                     \
	static const void *const registered_##list##_##object                                      \
		__attribute__((used, section("reg_" #list))) = &(object)

#define registry_each(list, each)                                                                  \
	for (__typeof__(&__start_reg_##list[0]) each = __start_reg_##list;                         \
	     each != __stop_reg_##list; each++)
