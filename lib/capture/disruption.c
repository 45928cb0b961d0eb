// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/disruption.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/log.h"
#include "base/printable.h"

static struct spool_name name_of(const struct session *session,
				 const struct session_instance *instance)
{
	struct spool_name name;

	snprintf(name.text, sizeof(name.text), "disruptions-%zu",
		 session_index_of(session, instance));
	return name;
}

static void save_and_log(const struct session *session, const struct session_instance *instance,
			 const char *line)
{
	AUTO_CLOSE int fd = spool_open_file(&session->spool, name_of(session, instance).text,
					    O_WRONLY | O_CREAT | O_APPEND);
	bool is_kept = fd >= 0 && dprintf(fd, "%s\n", line) > 0;

	log_warning("%s%s", line, is_kept ? "" : " (the file will not say so)");
}

void disruption_note(const struct session *session, const struct session_instance *instance,
		     const char *format, ...)
{
	struct instance_cut *cut = session_cut_of(session, instance);
	char line[1024];
	int start = snprintf(line, sizeof(line), "%s: ", kernel_label(instance->name).text);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line + start, sizeof(line) - start, format, arguments);
	va_end(arguments);
	blank_controls(line);
	if (cut)
		buffer_printf(&cut->disruptions, "%s\n", line);
	else
		save_and_log(session, instance, line);
}

int disruption_read(const struct session *session, const struct session_instance *instance,
		    struct buffer *lines)
{
	struct instance_cut *cut = session_cut_of(session, instance);

	TRY(spool_read_file(&session->spool, name_of(session, instance).text, lines));
	if (cut)
		buffer_add_text(lines, buffer_text(&cut->disruptions));
	return buffer_check(lines);
}
