// SPDX-License-Identifier: LGPL-2.1-or-later
#include "daemon.h"

#include <fcntl.h>
#include <paths.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/io.h"
#include "base/log.h"

/* trace-cmd's, since scripts stop the recording through it. */
#define PID_FILE _PATH_VARRUN "trace-cmd-record.pid"

int daemon_begin(void)
{
	int ends[2], status;
	char ready;

	if (pipe2(ends, O_CLOEXEC))
		return fail_errno("cannot create a pipe");
	pid_t child = fork();

	if (child < 0)
		return fail_errno("cannot start a process");
	close(ends[child ? 1 : 0]);
	if (!child) {
		setsid();
		return ends[1];
	}
	if (read(ends[0], &ready, 1) == 1)
		_exit(0);
	/* It has failed, and has said why. */
	_exit(waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}

void daemon_remove_pid_file(void)
{
	AUTO_BUFFER text = {};

	if (access(PID_FILE, F_OK) || read_file(PID_FILE, &text) < 0)
		return;
	pid_t pid = (pid_t)strtol(buffer_text(&text), NULL, 10);

	if (pid == getpid() || (pid > 0 && kill(pid, 0) && errno == ESRCH))
		unlink(PID_FILE);
}

static void write_pid_file(void)
{
	daemon_remove_pid_file();
	AUTO_CLOSE int fd = open(PID_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

	if (fd < 0 || dprintf(fd, "%d\n", getpid()) < 0)
		log_warning("pid %d is not in %s: %s", getpid(), PID_FILE,
			    errno == EEXIST ? "another recording has it" : strerror(errno));
}

/* A caller that reads a pipe waits for its end. Losses can still go to a terminal or a file. */
static void let_go_of_pipes(void)
{
	AUTO_CLOSE int null = open(_PATH_DEVNULL, O_RDWR | O_CLOEXEC);
	struct stat status;

	for (int fd = STDIN_FILENO; null >= 0 && fd <= STDERR_FILENO; fd++) {
		if (fd == STDIN_FILENO || (fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode)))
			dup2(null, fd);
	}
}

void daemon_ready(int ready_fd, FILE *announce_to)
{
	write_pid_file();
	if (announce_to) {
		fprintf(announce_to, "Send SIGINT to pid %d to stop recording\n", getpid());
		fflush(announce_to);
	}
	let_go_of_pipes();
	IGNORE_FAILURE(write_all(ready_fd, "", 1, "a pipe"));
	close(ready_fd);
}
