// SPDX-License-Identifier: LGPL-2.1-or-later
#include "remote/server.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/log.h"
#include "capture/recording.h"

#define ANY_CID UINT32_MAX
/* After a failure such as too many open files, which the next try would only repeat. */
#define PAUSE_US 100000

struct children {
	pid_t pids[CONNECTION_LIMIT];
	size_t count;
};

int server_listen(const struct server_options *options)
{
	AUTO_ENDPOINTS own = {};

	if (options->transport == OVER_VSOCK)
		return socket_listen(endpoint_of_cid(ANY_CID), options->port, SOCK_STREAM);
	TRY(endpoints_resolve(&own, options->bind ?: "::"));
	int fd = socket_listen(own.all.items[0], options->port, SOCK_STREAM);

	if (fd != -EAFNOSUPPORT || options->bind)
		return fd;
	return socket_listen((struct endpoint){ .storage.ss_family = AF_INET }, options->port,
			     SOCK_STREAM);
}

static void log_recovery(pid_t pid, const struct recording_result *result, void *context)
{
	log_warning("%s: %s%s", (const char *)context,
		    result->path[0] ? "what had arrived is in " : "the kernel is as it was",
		    result->path);
}

/* So that poll() also returns when a child ends. */
static int watch_children(void)
{
	sigset_t child_ended;

	sigemptyset(&child_ended);
	sigaddset(&child_ended, SIGCHLD);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &child_ended, NULL);
	int fd = signalfd(-1, &child_ended, SFD_CLOEXEC | SFD_NONBLOCK);

	return fd < 0 ? fail_errno("cannot watch for signals") : fd;
}

static bool take_signal(const struct pollfd *wait)
{
	struct signalfd_siginfo info;

	return wait->revents && read(wait->fd, &info, sizeof(info)) > 0;
}

static int await_child(pid_t child, int signals, int endings)
{
	struct pollfd waits[] = { { .fd = signals, .events = POLLIN },
				  { .fd = endings, .events = POLLIN } };
	int status = 0;

	while (!waitpid(child, &status, WNOHANG)) {
		poll(waits, ARRAY_SIZE(waits), -1);
		take_signal(&waits[1]);
		if (take_signal(&waits[0]))
			kill(child, SIGTERM);
	}
	return status;
}

__attribute__((noreturn)) static void exit_with(int status, const char *name)
{
	if (status < 0)
		log_error("%s: %s", name, error_message());
	fflush(NULL);
	_exit(status < 0 ? 1 : status);
}

int serve_guarded(int connection, const char *name, const struct server_options *options)
{
	AUTO_CLOSE int endings = watch_children();

	TRY(endings);
	pid_t child = fork();

	if (child < 0)
		return fail_errno("cannot start a process");
	if (!child)
		exit_with(options->serve(connection, options->context), name);
	/* The other side is to notice the child's end at once. */
	close(connection);
	if (connection == STDIN_FILENO)
		close(STDOUT_FILENO);
	/* Not "ticktrace", or `pkill -9 ticktrace` would take away the one who cleans up. */
	prctl(PR_SET_NAME, "tt-guard");
	int status = await_child(child, options->signals, endings);

	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status);
	log_error("%s: its process was ended by signal %d", name, WTERMSIG(status));
	TRY(recording_recover(&(struct recovery_options){
		.owner = child, .recovered = log_recovery, .context = (void *)name }));
	return 1;
}

static void forget_ended(struct children *children, int flags)
{
	for (size_t i = children->count; i--;) {
		if (waitpid(children->pids[i], NULL, flags))
			children->pids[i] = children->pids[--children->count];
	}
}

static bool is_allowed(const struct server_options *options, const struct endpoint *peer)
{
	array_for_each(allowed, &options->allowed.all) {
		if (endpoint_has_host(allowed, peer))
			return true;
	}
	return !options->allowed.all.count;
}

static int admit(int listener, const struct server_options *options, struct children *children)
{
	AUTO_CLOSE int connection = socket_accept(listener, options->timeout_ns);
	struct endpoint peer = socket_far_end(connection);
	struct endpoint_text name = endpoint_text(&peer);

	TRY(connection == -EAGAIN || connection == -ECONNABORTED ? 0 : connection);
	if (!peer.storage.ss_family)
		return 0;
	if (!is_allowed(options, &peer) || children->count == CONNECTION_LIMIT) {
		log_warning("%s is turned away: %s", name.text,
			    is_allowed(options, &peer) ? "there are too many connections"
						       : "its address is not allowed");
		return 0;
	}
	pid_t child = fork();

	if (!child) {
		close(listener);
		exit_with(serve_guarded(connection, name.text, options), name.text);
	}
	if (child > 0)
		children->pids[children->count++] = child;
	return child < 0 ? fail_errno("cannot start a process") : 0;
}

int server_run(int listener, const struct server_options *options)
{
	AUTO_CLOSE int endings = watch_children();
	struct pollfd waits[] = { { .fd = listener, .events = POLLIN },
				  { .fd = options->signals, .events = POLLIN },
				  { .fd = endings, .events = POLLIN } };
	struct children children = {};

	TRY(endings);
	while (!take_signal(&waits[1])) {
		poll(waits, ARRAY_SIZE(waits), -1);
		take_signal(&waits[2]);
		forget_ended(&children, WNOHANG);
		if (waits[0].revents && admit(listener, options, &children) < 0) {
			log_error("%s", error_message());
			usleep(PAUSE_US);
		}
	}
	for (size_t i = 0; i < children.count; i++)
		kill(children.pids[i], SIGTERM);
	forget_ended(&children, 0);
	return 0;
}
