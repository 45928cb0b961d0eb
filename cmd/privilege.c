// SPDX-License-Identifier: LGPL-2.1-or-later
#include "privilege.h"

#include <linux/capability.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

#include "tracefs/kernel.h"

/* Others, such as CAP_SYSLOG for the kernel's symbols, open no file to a user. */
static bool has_file_capability_to_override_permissions(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	return getauxval(AT_SECURE) && getuid() != 0 && syscall(SYS_capget, &header, sets) == 0 &&
	       sets[0].permitted &
		       (CAP_TO_MASK(CAP_DAC_OVERRIDE) | CAP_TO_MASK(CAP_DAC_READ_SEARCH));
}

int refuse_borrowed_privilege(void)
{
	bool is_set_id = getuid() != geteuid() || getgid() != getegid();

	if (!is_set_id && !has_file_capability_to_override_permissions())
		return 0;
	return fail(
		EPERM,
		"this program %s, which would let any user read and write files with its rights; undo that with '%s', and use sudo, or give tracefs to a group: " GROUP_ADVICE,
		is_set_id ? "is setuid or setgid" : "has a capability to override file permissions",
		is_set_id ? "chmod ug-s" : "setcap -r");
}
