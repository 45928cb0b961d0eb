// SPDX-License-Identifier: LGPL-2.1-or-later
#include "capture/command.h"

#include <grp.h>
#include <paths.h>
#include <pwd.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "capture/keeper.h"

#define EXIT_CANNOT_START 127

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
	bool outlives_keeper;
	pid_t pid, keeper;
	int channel; /* to the keeper */
	int gate;    /* to the command, until its exec closes it */
	int status;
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

struct command *command_prepare(const struct plan *plan, bool *cannot_start)
{
	struct command *command = allocate(1, sizeof(*command));

	if (!command)
		return NULL;
	*command = (struct command){ plan->command, .outlives_keeper = plan->detach_command,
				     .channel = -1, .gate = -1, .status = -1 };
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

	/* For when the keeper is killed too. A change of user clears it, so it comes after. */
	if (!command->outlives_keeper)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (read(gate, &go, 1) != 1)
		_exit(EXIT_CANNOT_START);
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

/* @theirs are the far ends of ->channel and ->gate. */
__attribute__((noreturn)) static void run_keeper(const struct command *command, const int theirs[2],
						 int maps_fd, bool maps_of_children)
{
	sigset_t every_signal;

	sigfillset(&every_signal);
	sigprocmask(SIG_SETMASK, &every_signal, NULL);
	signal(SIGCHLD, SIG_DFL);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	close(command->channel);
	close(command->gate);
	pid_t pid = fork();

	if (pid == 0)
		run_command(command, theirs[1]);
	if (pid < 0)
		_exit(1);
	keeper_run(theirs[0], pid, maps_fd, maps_of_children);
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

static int fork_keeper(struct command *command, int maps_fd, bool maps_of_children)
{
	AUTO_CLOSE int channel = -1;
	AUTO_CLOSE int gate = -1;

	TRY(open_pair(&command->channel, &channel));
	TRY(open_pair(&command->gate, &gate));
	pid_t keeper = fork();

	if (keeper == 0)
		run_keeper(command, (int[]){ channel, gate }, maps_fd, maps_of_children);
	if (keeper < 0)
		return fail_errno("cannot start a process");
	command->keeper = keeper;
	return 0;
}

int command_spawn(struct command *command, int maps_fd, bool maps_of_children)
{
	TRY(fork_keeper(command, maps_fd, maps_of_children));
	if (TEMP_FAILURE_RETRY(read(command->channel, &command->pid, sizeof(pid_t))) <= 0)
		return fail(EAGAIN, "cannot start a process");
	if (command->pid < 0)
		return fail(-command->pid, "cannot watch over %s: %s", command->argv[0],
			    strerror(-command->pid));
	return 0;
}

pid_t command_pid(const struct command *command)
{
	return command ? command->pid : 0;
}

pid_t command_keeper(const struct command *command)
{
	return command->keeper;
}

int command_release(struct command *command)
{
	int problem;

	if (send(command->gate, "", 1, MSG_NOSIGNAL) != 1)
		return fail_errno("cannot run %s", command->argv[0]);
	if (TEMP_FAILURE_RETRY(read(command->gate, &problem, sizeof(problem))) <= 0)
		return 0;
	return fail(problem, "cannot run %s: %s", command->argv[0], strerror(problem));
}

int command_fd(const struct command *command)
{
	return command ? command->channel : -1;
}

int command_status(struct command *command)
{
	/* With the keeper gone and nothing said, it was killed, and took the command along. */
	if (command->status < 0 &&
	    recv(command->channel, &command->status, sizeof(int), MSG_DONTWAIT) == 0)
		command->status = W_EXITCODE(0, SIGKILL);
	return command->status;
}

void command_close(struct command *command, bool leave_running)
{
	if (!command)
		return;
	if (leave_running)
		send(command->channel, "", 1, MSG_NOSIGNAL);
	close_variable(&command->gate);
	if (command->keeper) {
		shutdown(command->channel, SHUT_WR);
		TEMP_FAILURE_RETRY(waitpid(command->keeper, NULL, 0));
	}
	close_variable(&command->channel);
	names_free(&command->user.environment);
	free(command->user.groups);
	free(command->program);
	free(command);
}
