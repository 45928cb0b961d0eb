// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/command.h"

#include "base/log.h"
#include "base/monotonic.h"
#include "capture/exit_status.h"
#include "capture/supervisor.h"
#include <grp.h>
#include <paths.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define GREETING_PATIENCE_NS (4 * NS_PER_SEC)
/* An exec that takes longer, as on a dead file server, is taken to have worked. */
#define EXEC_PATIENCE_NS NS_PER_SEC
#define LEAVING_MARGIN_NS (300 * NS_PER_MS)

struct identity {
	uid_t uid;
	gid_t gid;
	gid_t *groups; /* NULL to stay who we are */
	int group_count;
	struct names environment;
};

struct command {
	char *const *argv;
	char *program;
	struct identity user;
	bool outlives_supervisor;
	const struct placement *placement;
	pid_t pid, supervisor, reaper;
	int64_t end_deadline; /* 0 until the supervisor has been told to leave */
	int channel;	      /* to the supervisor */
	int gate;	      /* to the command, until its exec closes it */
	int status;
	bool lost_supervisor, lost_reaper;
};

static bool can_run(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return false;
	errno = EACCES;
	return S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* Now and not in the exec, so that a mistake is found early and the search is not in the trace. */
static int find_program(struct command *command)
{
	const char *name = command->argv[0];

	if (strchr(name, '/')) {
		if (!can_run(name))
			return fail_errno("cannot run %s", name);
		command->program = string_copy(name);
		return command->program ? 0 : -ENOMEM;
	}
	for (const char *at = getenv("PATH") ?: _PATH_STDPATH, *end = at; *end; at = end + 1) {
		end = strchrnul(at, ':');
		AUTO_FREE char *path =
			string_format("%.*s%s/%s", (int)(end - at), at, end == at ? "." : "", name);

		if (path && can_run(path)) {
			command->program = take(path);
			return 0;
		}
	}
	return fail(ENOENT, "cannot run %s: command not found", name);
}

static int add_variable(struct names *environment, const char *name, const char *value)
{
	AUTO_FREE char *variable = string_format("%s=%s", name, value);

	return variable ? names_add(environment, variable) : -ENOMEM;
}

static int build_environment(struct names *environment, const struct passwd *account)
{
	for (char **variable = environ; *variable; variable++) {
		if (!starts_with(*variable, "HOME=") && !starts_with(*variable, "USER=") &&
		    !starts_with(*variable, "LOGNAME="))
			TRY(names_add(environment, *variable));
	}
	TRY(add_variable(environment, "HOME", account->pw_dir));
	TRY(add_variable(environment, "USER", account->pw_name));
	TRY(add_variable(environment, "LOGNAME", account->pw_name));
	return array_append(&environment->all, NULL);
}

static int find_user(struct identity *user, const char *name)
{
	use_built_in_databases();
	const struct passwd *account = getpwnam(name);

	if (!account && name[0] && !name[strspn(name, "0123456789")])
		account = getpwuid(strtoul(name, NULL, 10));
	if (!account)
		return fail(ENOENT, "--user: there is no user '%s'", name);
	user->uid = account->pw_uid;
	user->gid = account->pw_gid;
	TRY(build_environment(&user->environment, account));
	user->group_count = NGROUPS_MAX;
	user->groups = allocate(NGROUPS_MAX, sizeof(gid_t));
	if (!user->groups)
		return -ENOMEM;
	if (getgrouplist(account->pw_name, user->gid, user->groups, &user->group_count) < 0)
		return fail(E2BIG, "--user: %s is in too many groups", name);
	return 0;
}

struct command *command_prepare(const struct plan *plan, const struct placement *placement,
				bool *cannot_start)
{
	struct command *command = allocate(1, sizeof(*command));

	if (!command)
		return NULL;
	*command = (struct command){ .argv = plan->command,
				     .outlives_supervisor = plan->detach_command,
				     .placement = placement,
				     .channel = -1,
				     .gate = -1,
				     .status = -1 };
	*cannot_start = find_program(command) < 0;
	if (!*cannot_start && (!plan->user || find_user(&command->user, plan->user) == 0))
		return command;
	command_close(command, false);
	return NULL;
}

static bool become(const struct identity *user)
{
	return !user->groups || (!setgroups(user->group_count, user->groups) &&
				 !setgid(user->gid) && !setuid(user->uid));
}

__attribute__((noreturn)) static void run_command(const struct command *command, int gate)
{
	int problem = become(&command->user) ? 0 : errno;
	sigset_t no_signal;
	char go;

	/* For when the supervisor is killed too. A change of user clears it, so it comes after. */
	if (!command->outlives_supervisor)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (read(gate, &go, 1) != 1)
		_exit(EXIT_CANNOT_START);
	placement_leave(command->placement);
	sigemptyset(&no_signal);
	sigprocmask(SIG_SETMASK, &no_signal, NULL);
	if (!problem) {
		execvpe(command->program, command->argv,
			command->user.groups ? command->user.environment.all.items : environ);
		problem = errno;
	}
	send(gate, &problem, sizeof(problem), MSG_NOSIGNAL);
	_exit(EXIT_CANNOT_START);
}

/* Forks a child whose orphans will come to us, and returns as fork() does. */
static pid_t fork_as_subreaper(void)
{
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	pid_t pid = fork();

	if (pid < 0)
		_exit(1);
	return pid;
}

/* @theirs are the far ends of ->channel and ->gate. */
__attribute__((noreturn)) static void run_supervisors(const struct command *command,
						      const int theirs[2], int maps_fd,
						      bool maps_of_children)
{
	sigset_t every_signal;

	sigfillset(&every_signal);
	sigprocmask(SIG_SETMASK, &every_signal, NULL);
	signal(SIGCHLD, SIG_DFL);
	close(command->channel);
	close(command->gate);
	pid_t supervisor = fork_as_subreaper();

	if (supervisor)
		reaper_run(theirs[0], supervisor);
	pid_t pid = fork_as_subreaper();

	if (pid)
		supervisor_run(theirs[0], pid, maps_fd, maps_of_children);
	run_command(command, theirs[1]);
}

static int open_pair(int *ours, int *theirs)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return fail_errno("cannot create a socket pair");
	*ours = ends[0];
	*theirs = ends[1];
	return 0;
}

static int fork_supervisor(struct command *command, int maps_fd, bool maps_of_children)
{
	AUTO_CLOSE int channel = -1;
	AUTO_CLOSE int gate = -1;

	TRY(open_pair(&command->channel, &channel));
	TRY(open_pair(&command->gate, &gate));
	pid_t reaper = fork();

	if (reaper == 0)
		run_supervisors(command, (int[]){ channel, gate }, maps_fd, maps_of_children);
	if (reaper < 0)
		return fail_errno("cannot start a process");
	command->reaper = reaper;
	return 0;
}

/* As recv(), but -1 if nothing has come by @deadline. */
static ssize_t receive_by(int64_t deadline, int fd, void *into, size_t size)
{
	for (int64_t left; (left = deadline - monotonic_ns()) > 0;) {
		struct timespec time = timespec_of(left);

		if (ppoll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, &time, NULL) > 0)
			break;
	}
	ssize_t got = recv(fd, into, size, MSG_DONTWAIT);

	/* The other end was closed before it had read all that we sent. */
	return got < 0 && errno == ECONNRESET ? 0 : got;
}

int command_spawn(struct command *command, int maps_fd, bool maps_of_children)
{
	struct supervisor_greeting greeting;

	TRY(fork_supervisor(command, maps_fd, maps_of_children));
	if (receive_by(monotonic_ns() + GREETING_PATIENCE_NS, command->channel, &greeting,
		       sizeof(greeting)) != sizeof(greeting))
		return fail(EAGAIN, "cannot start a process");
	command->supervisor = greeting.supervisor;
	if (greeting.command < 0)
		return fail(-greeting.command, "cannot watch over %s: %s", command->argv[0],
			    strerror(-greeting.command));
	command->pid = greeting.command;
	return 0;
}

pid_t command_pid(const struct command *command)
{
	return command ? command->pid : 0;
}

pid_t command_supervisor(const struct command *command)
{
	return command->supervisor;
}

int command_release(struct command *command)
{
	int problem;

	if (send(command->gate, "", 1, MSG_NOSIGNAL) != 1)
		return fail_errno("cannot run %s", command->argv[0]);
	if (receive_by(monotonic_ns() + EXEC_PATIENCE_NS, command->gate, &problem,
		       sizeof(problem)) <= 0)
		return 0;
	return fail(problem, "cannot run %s: %s", command->argv[0], strerror(problem));
}

int command_fd(const struct command *command)
{
	return command ? command->channel : -1;
}

int command_status(struct command *command)
{
	int status = SUPERVISOR_WAS_KILLED;
	ssize_t got =
		command->status < 0 ? receive_by(0, command->channel, &status, sizeof(status)) : -1;

	if (got < 0)
		return command->status;
	command->lost_supervisor = status == SUPERVISOR_WAS_KILLED;
	command->lost_reaper = got == 0;
	/* The supervisor takes the command along. */
	command->status = command->lost_supervisor ? W_EXITCODE(0, SIGKILL) : status;
	return command->status;
}

int command_check(const struct command *command)
{
	if (!command || !command->lost_supervisor)
		return 0;
	return fail(ECHILD, "tt-keeper was killed, which ended %s%s", command->argv[0],
		    command->lost_reaper ? "; so was tt-reaper, and what that started may still run"
					 : " and all that it had started");
}

void command_end(struct command *command, bool leave_running)
{
	if (!command || command->end_deadline)
		return;
	command->end_deadline = monotonic_ns() + SUPERVISOR_PATIENCE_NS + LEAVING_MARGIN_NS;
	if (leave_running)
		send(command->channel, "", 1, MSG_NOSIGNAL);
	close_variable(&command->gate);
	shutdown(command->channel, SHUT_WR);
}

/* Whether the supervisor and the reaper have both gone by @deadline. */
static bool await_supervisors(const struct command *command, int64_t deadline)
{
	ssize_t got;

	for (int ignored;
	     (got = receive_by(deadline, command->channel, &ignored, sizeof(ignored))) > 0;)
		;
	return got == 0;
}

static void wait_for_end(const struct command *command)
{
	if (await_supervisors(command, command->end_deadline)) {
		TEMP_FAILURE_RETRY(waitpid(command->reaper, NULL, 0));
		return;
	}
	/* It may have been stopped. The reaper ends the rest, without our waiting for it. */
	log_warning("tt-keeper does not answer, so %s may run for a moment longer",
		    command->argv[0]);
	kill(command->supervisor ?: command->reaper, SIGKILL);
	kill(command->reaper, SIGCONT);
}

void command_close(struct command *command, bool leave_running)
{
	if (!command)
		return;
	command_end(command, leave_running);
	if (command->reaper)
		wait_for_end(command);
	close_variable(&command->channel);
	names_free(&command->user.environment);
	free(command->user.groups);
	free(command->program);
	free(command);
}
