// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/instance_watch.h"

#include <pthread.h>
#include <sys/inotify.h>

#include "base/human.h"
#include "base/log.h"
#include "base/monotonic.h"
#include "capture/disruption.h"
#include "setup/chosen_tasks.h"
#include "tracefs/cpu_buffer.h"
#include "tracefs/setting.h"

#define CLEARED "cleared the buffer"
#define REDIRECTED "changed what is traced"

enum {
	FILE_TRACE,
	FILE_TRACING_ON,
	FILE_SNAPSHOT,
	FILE_PAUSE
};

static const struct watched_file {
	const char *name;
	const char *deed;      /* of the program that wrote to it */
	enum watch_stage last; /* after this, a write is ours or does no harm */
} files[] = {
	[FILE_TRACE] = { "trace", CLEARED, WATCH_DRAINING },
	[FILE_TRACING_ON] = { "tracing_on", "switched tracing off or on", WATCH_TRACING },
	[FILE_SNAPSHOT] = { "snapshot", WROTE_SNAPSHOT, WATCH_STOPPED },
	[FILE_PAUSE] = { "trace", "paused tracing by reading with pause-on-trace", WATCH_TRACING },
	{ "trace_clock", CLEARED, WATCH_DRAINING },
	{ "buffer_subbuf_size_kb", CLEARED, WATCH_DRAINING },
	{ "tracing_cpumask", REDIRECTED, WATCH_TRACING },
	{ "set_event", REDIRECTED, WATCH_TRACING },
	{ "events/enable", REDIRECTED, WATCH_TRACING },
	{ "set_event_pid", REDIRECTED, WATCH_TRACING },
	{ "set_event_notrace_pid", REDIRECTED, WATCH_TRACING },
	{ "set_ftrace_pid", REDIRECTED, WATCH_TRACING },
	{ "set_ftrace_notrace", REDIRECTED, WATCH_TRACING },
};

struct mark {
	int descriptor;
	uint32_t mask;
	uint32_t instance, file;
};

struct watched_instance {
	unsigned noted; /* a bit for each of files[] */
	bool was_off;
};

struct instance_watch {
	const struct session *session;
	const struct plan *plan;
	pthread_mutex_t lock;
	int fd, top_markers[2];
	pid_t lone_command; /* only its first thread is traced */
	int64_t start;
	enum watch_stage stage;
	ARRAY(struct mark) marks;
	struct watched_instance instances[];
};

static int add_mark(struct instance_watch *watch, uint32_t instance, uint32_t file,
		    const char *name)
{
	struct kernel_path path =
		kernel_path(watch->session->instances.items[instance].name, "%s", name);
	uint32_t mask = file == FILE_PAUSE ? IN_OPEN : IN_MODIFY;
	int descriptor = inotify_add_watch(watch->fd, path.text, mask | IN_MASK_ADD);

	if (descriptor < 0)
		return errno == ENOENT ? 0 : fail_errno("inotify");
	struct mark mark = {
		.descriptor = descriptor, .mask = mask, .instance = instance, .file = file
	};

	return array_append(&watch->marks, mark);
}

static bool wants_top_markers(const struct session *session)
{
	bool has_named = false;

	array_for_each(instance, &session->instances) {
		if (!instance->name[0])
			return false;
		has_named = has_named || !starts_with(instance->name, PRIVATE_INSTANCE_PREFIX);
	}
	return has_named && journal_check_idle("") == 0;
}

static int add_marks(struct instance_watch *watch)
{
	static const char *const markers[] = { "trace_marker", "trace_marker_raw" };
	const struct session *session = watch->session;

	watch->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (watch->fd < 0)
		return fail_errno("inotify");
	/* For one event only, so that a program which writes many pays nothing. */
	for (size_t i = 0; i < ARRAY_SIZE(markers) && wants_top_markers(session); i++)
		watch->top_markers[i] =
			inotify_add_watch(watch->fd, kernel_path("", "%s", markers[i]).text,
					  IN_OPEN | IN_MODIFY | IN_ONESHOT);
	for (uint32_t i = 0; i < session->instances.count; i++) {
		bool pauses = setting_number(session->instances.items[i].name,
					     "options/pause-on-trace") != 0;

		for (uint32_t file = 0; file < ARRAY_SIZE(files); file++) {
			if (file != FILE_PAUSE || pauses)
				TRY(add_mark(watch, i, file, files[file].name));
		}
		for (int cpu = 0; cpu < session->state.cpu_count; cpu++)
			TRY(add_mark(watch, i, FILE_TRACE, cpu_file(cpu, "trace").text));
	}
	return 0;
}

struct instance_watch *instance_watch_open(const struct session *session, const struct plan *plan,
					   pid_t command)
{
	struct instance_watch *watch = allocate(
		1, sizeof(*watch) + session->instances.count * sizeof(struct watched_instance));

	if (!watch)
		return NULL;
	*watch =
		(struct instance_watch){ .session = session,
					 .plan = plan,
					 .lock = PTHREAD_MUTEX_INITIALIZER,
					 .lone_command =
						 chosen_tasks_leave_out_threads(plan) ? command : 0,
					 .start = monotonic_ns() };
	if (add_marks(watch) < 0)
		log_warning("events that another program clears may be lost unnoticed: %s",
			    error_message());
	return watch;
}

static struct short_text elapsed(const struct instance_watch *watch)
{
	return human_duration(monotonic_ns() - watch->start);
}

static void note_write(struct instance_watch *watch, const struct mark *mark)
{
	const struct watched_file *file = &files[mark->file];
	unsigned *noted = &watch->instances[mark->instance].noted;

	if (watch->stage > file->last || *noted & 1U << mark->file)
		return;
	*noted |= 1U << mark->file;
	disruption_note(watch->session, &watch->session->instances.items[mark->instance],
			"another program %s (%s) about %s into the recording; " COUNT_UNKNOWN,
			file->deed, file->name, elapsed(watch).text);
}

static void hint_at_top_markers(struct instance_watch *watch)
{
	watch->top_markers[0] = watch->top_markers[1] = 0;
	log_warning(
		"markers went to the top level, which is not being recorded; put -p nop before the first -B, or write them to instances/%s/trace_marker",
		watch->session->instances.items->name);
}

static void read_events(struct instance_watch *watch)
{
	/* Those of a file carry no name, so they all have this size. */
	struct inotify_event event;

	while (read(watch->fd, &event, sizeof(event)) == sizeof(event)) {
		if (event.wd > 0 &&
		    (event.wd == watch->top_markers[0] || event.wd == watch->top_markers[1]))
			hint_at_top_markers(watch);
		array_for_each(mark, &watch->marks) {
			if (mark->descriptor == event.wd && mark->mask & event.mask)
				note_write(watch, mark);
		}
	}
}

static void add_planned_stops(const struct plan_instance *instance, struct buffer *cause)
{
	array_for_each(event, &instance->events) {
		array_for_each(trigger, &event->triggers.all) {
			if (starts_with(*trigger, "traceoff"))
				buffer_printf(cause, "%sthe trigger '%s' of %s",
					      cause->size ? " or " : "", *trigger, event->pattern);
		}
	}
	array_for_each(function, &instance->functions.all) {
		if (strstr(*function, ":traceoff"))
			buffer_printf(cause, "%sthe command '%s'", cause->size ? " or " : "",
				      *function);
	}
}

static void check_tracing_on(struct instance_watch *watch, size_t index)
{
	const struct session_instance *instance = &watch->session->instances.items[index];
	struct watched_instance *watched = &watch->instances[index];
	AUTO_BUFFER cause = {};

	if (watched->was_off || setting_number(instance->name, "tracing_on") != 0)
		return;
	watched->was_off = true;
	/* The write that did it may have come just now. */
	read_events(watch);
	if (watched->noted & 1U << FILE_TRACING_ON)
		buffer_add_text(&cause, "that program");
	array_for_each(planned, &watch->plan->instances) {
		if (streq(planned->name, instance->name))
			add_planned_stops(planned, &cause);
	}
	disruption_note(watch->session, instance,
			"tracing was stopped about %s into the recording, by %s; " COUNT_UNKNOWN,
			elapsed(watch).text,
			cause.size ? buffer_text(&cause)
				   : "a trigger, a tracer's limit or a kernel warning");
}

void instance_watch_check(struct instance_watch *watch, enum watch_stage next)
{
	if (!watch)
		return;
	pthread_mutex_lock(&watch->lock);
	/* Once we are to stop it, a thread that is late would take our write for another's. */
	if (watch->stage == WATCH_TRACING || next != WATCH_TRACING) {
		read_events(watch);
		for (size_t i = 0;
		     watch->stage == WATCH_TRACING && i < watch->session->instances.count; i++)
			check_tracing_on(watch, i);
		if (watch->lone_command && chosen_tasks_warn_of_command(watch->lone_command))
			watch->lone_command = 0;
		watch->stage = next;
	}
	pthread_mutex_unlock(&watch->lock);
}

void instance_watch_close(struct instance_watch *watch)
{
	if (!watch)
		return;
	close_variable(&watch->fd);
	array_free(&watch->marks);
	pthread_mutex_destroy(&watch->lock);
	free(watch);
}
