// SPDX-License-Identifier: LGPL-2.1-or-later
#include "tracefs/kernel_pids.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/wait.h>

#include "base/parse.h"
#include "base/saved_error.h"
#include "clock/scratch.h"
#include "file/format.h"
#include "tracefs/kernel_tasks.h"

#define WAIT_EVENT "events/sched/sched_process_wait/"
#define COMMON_SIZE 8

struct lesson {
	struct scratch_instance scratch;
	struct buffer format;
	struct event_type type;
	const struct field *waited_for;
	int cpu_count;
	uint64_t mark;
	int32_t own_pid, answer; /* negative until they are known */
};

static void lesson_free(struct lesson *lesson)
{
	scratch_close(&lesson->scratch);
	event_type_free(&lesson->type);
	buffer_free(&lesson->format);
}

static int look_at(const struct page_event *event, void *context)
{
	struct lesson *lesson = context;
	struct span record = { event->data, event->size };
	int32_t pid = record_pid(record, HOST_BIG_ENDIAN);

	if (record.size < COMMON_SIZE + sizeof(lesson->mark))
		return 0;
	if (!memcmp(record.data + COMMON_SIZE, &lesson->mark, sizeof(lesson->mark)))
		lesson->answer = lesson->own_pid = pid;
	else if (pid == lesson->own_pid &&
		 load_u16(record.data, HOST_BIG_ENDIAN) == lesson->type.id)
		lesson->answer = (int32_t)field_integer(lesson->waited_for, record);
	return 0;
}

/* It is nearly always on the CPU that we are on. */
static int await_answer(struct lesson *lesson)
{
	int first = MAX(sched_getcpu(), 0);

	lesson->answer = -1;
	for (int i = 0; i < lesson->cpu_count && lesson->answer < 0; i++) {
		AUTO_CLOSE int fd =
			scratch_open_cpu(&lesson->scratch, (first + i) % lesson->cpu_count);

		TRY(fd);
		IGNORE_FAILURE(scratch_read(&lesson->scratch, fd, look_at, lesson));
	}
	return lesson->answer < 0 ? fail(ENODATA, "the kernel did not record our question") : 0;
}

static int begin(struct lesson *lesson, const char *instance)
{
	AUTO_CLOSE int marker = kernel_open(instance, "trace_marker_raw", O_WRONLY);

	TRY(marker);
	TRY(lesson->cpu_count = kernel_cpu_count());
	TRY(kernel_read("", WAIT_EVENT "format", &lesson->format));
	TRY(event_type_init(&lesson->type, "sched", buffer_span(&lesson->format)));
	TRY(event_type_parse(&lesson->type, sizeof(long), HOST_BIG_ENDIAN));
	lesson->waited_for = event_type_field(&lesson->type, "pid");
	TRY(scratch_open(&lesson->scratch, kernel_path(instance, ".").text));
	if (write(marker, &lesson->mark, sizeof(lesson->mark)) < 0)
		return fail_errno("cannot write a marker");
	return await_answer(lesson);
}

static int ask_about(struct kernel_pids *pids, const char *instance, const struct names *wanted)
{
	CLEANUP(lesson_free) struct lesson lesson = { .mark = random_number(), .own_pid = -1 };
	siginfo_t ignored;

	TRY(begin(&lesson, instance));
	array_for_each(word, &wanted->all) {
		pid_t pid = (pid_t)strtol(*word, NULL, 10);
		pid_t *known = map_get_or_create(&pids->known, pid, sizeof(*known));

		if (!known)
			return -ENOMEM;
		waitid(P_PID, pid, &ignored, WEXITED | WNOHANG | WNOWAIT);
		TRY(await_answer(&lesson));
		*known = lesson.answer ?: -1;
	}
	return 0;
}

/* The set-up that follows replaces all of this, and the journal has what was there before. */
static int prepare_borrowed(struct journal *journal, const char *instance)
{
	TRY(journal_claim_instance(journal, instance));
	TRY(journal_set(journal, instance, "set_event_pid", ""));
	TRY(journal_set(journal, instance, "set_event", ""));
	return journal_set(journal, instance, "tracing_on", "1");
}

static int learn_in(struct kernel_pids *pids, const char *instance, const struct names *wanted)
{
	struct saved_error first = {};

	TRY(journal_write(pids->journal, instance, WAIT_EVENT "enable", "1"));
	error_keep_first(&first, ask_about(pids, instance, wanted));
	error_keep_first(&first, journal_write(pids->journal, instance, WAIT_EVENT "enable", "0"));
	return error_restore(&first);
}

static int learn(struct kernel_pids *pids, const struct names *wanted)
{
	struct journal *journal = pids->journal;
	struct kernel_label name = journal_scratch_name(journal, "pids");

	if (!kernel_allows_new_instances()) {
		TRY(prepare_borrowed(journal, pids->borrowed));
		TRY(journal_save(journal, pids->borrowed, "set_event"));
		return learn_in(pids, pids->borrowed, wanted);
	}
	journal_set_temporary(journal, true);
	int result =
		journal_created(journal, name.text) ? 0 : journal_make_scratch(journal, name.text);

	journal_set_temporary(journal, false);
	return result ?: learn_in(pids, name.text, wanted);
}

bool kernel_pids_can_learn(const struct kernel_pids *pids)
{
	return sees_kernel_pids() || pids->borrowed || kernel_allows_new_instances();
}

int kernel_pids_learn(struct kernel_pids *pids, const char *words)
{
	AUTO_NAMES all = {};
	AUTO_NAMES wanted = {};

	if (sees_kernel_pids() || journal_is_dry(pids->journal))
		return 0;
	TRY(names_split(&all, words, " "));
	array_for_each(word, &all.all) {
		long pid = strtol(*word, NULL, 10);

		if (pid > 0 && !map_get(&pids->known, pid))
			TRY(names_add(&wanted, *word));
	}
	if (!wanted.all.count)
		return 0;
	if (!kernel_pids_can_learn(pids))
		return fail(
			EACCES,
			"in a pid namespace, only root can choose tasks while keeping what an instance holds");
	return learn(pids, &wanted) < 0
		       ? fail_within("cannot learn the kernel's pids for this pid namespace")
		       : 0;
}

pid_t kernel_pid_of(const struct kernel_pids *pids, pid_t pid)
{
	if (!pid || sees_kernel_pids())
		return pid;
	const pid_t *known = map_get(&pids->known, pid);

	return known ? *known : -1;
}

int kernel_pids_translate(struct kernel_pids *pids, const char *words, struct buffer *translated)
{
	AUTO_NAMES all = {};

	if (sees_kernel_pids()) {
		buffer_add_text(translated, words);
		return buffer_check(translated);
	}
	if (kernel_pids_can_learn(pids))
		TRY(kernel_pids_learn(pids, words));
	TRY(names_split(&all, words, " "));
	array_for_each(word, &all.all) {
		pid_t pid = kernel_pid_of(pids, (pid_t)strtol(*word, NULL, 10));

		if (journal_is_dry(pids->journal))
			buffer_printf(translated, "KERNEL-%s%s ",
				      isdigit((unsigned char)**word) ? "PID-OF-" : "", *word);
		else if (pid >= 0)
			buffer_printf(translated, "%d ", pid);
	}
	return buffer_check(translated);
}

void kernel_pids_free(struct kernel_pids *pids)
{
	map_free(&pids->known, free);
}
