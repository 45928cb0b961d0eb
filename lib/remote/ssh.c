// SPDX-License-Identifier: LGPL-2.1-or-later
#include "remote/ssh.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/log.h"
#include "remote/program.h"

#define LINE_LIMIT 100
#define LINE_SIZE 512
#define EXIT_TRIES 50
#define EXIT_PAUSE_US 10000
/* It ends ssh as any other does, but no terminal sends it. */
#define END_SIGNAL SIGALRM

/* ssh hands it to the far shell. A ~/ is left for that to expand. */
static void add_command(struct buffer *command, const char *program)
{
	size_t home = starts_with(program, "~/") ? 2 : 0;

	buffer_printf(command, "%.*s'", (int)home, program);
	for (const char *at = program + home; *at; at++)
		buffer_printf(command, *at == '\'' ? "'\\%c'" : "%c", *at);
	buffer_add_text(command, "' agent --stdio");
}

static pid_t run_ssh(const struct address *address, const char *program, const int streams[3])
{
	const char *arguments[8] = { "ssh", "-T" }, **next = arguments + 2;
	AUTO_BUFFER command = {};
	char port[16];
	sigset_t blocked;

	snprintf(port, sizeof(port), "-p%u", address->port);
	if (address->port)
		*next++ = port;
	add_command(&command, program);
	*next++ = "--";
	*next++ = address->host;
	*next = buffer_text(&command);
	TRY(buffer_check(&command));
	/* It must outlive the Ctrl-C that ends a recording, since the last pages are still to come.
	 */
	sigfillset(&blocked);
	sigdelset(&blocked, END_SIGNAL);
	sigdelset(&blocked, SIGCHLD);
	return program_start((char *const *)arguments, streams, &blocked);
}

int ssh_start(struct ssh *ssh, const struct address *address, const char *program)
{
	int link[2], errors[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link))
		return fail_errno("cannot create a socket");
	if (pipe2(errors, O_CLOEXEC))
		errors[0] = errors[1] = -1;
	pid_t pid = errors[0] < 0
			    ? fail_errno("cannot create a pipe")
			    : run_ssh(address, program, (int[]){ link[1], link[1], errors[1] });

	close(link[1]);
	close_variable(&errors[1]);
	if (pid < 0) {
		close(link[0]);
		close_variable(&errors[0]);
		return pid;
	}
	fcntl(errors[0], F_SETFL, O_NONBLOCK);
	*ssh = (struct ssh){ .pid = pid, .errors = errors[0] };
	return link[0];
}

static void log_line(struct ssh *ssh, const char *name)
{
	if (ssh->line.size && ++ssh->line_count <= LINE_LIMIT)
		log_warning("%s: %s", name, buffer_text(&ssh->line));
	ssh->line.size = 0;
}

void ssh_relay_errors(struct ssh *ssh, const char *name)
{
	char text[8 * LINE_SIZE];
	ssize_t size = ssh->pid ? read(ssh->errors, text, sizeof(text)) : 0;

	for (ssize_t i = 0; i < size; i++) {
		if (text[i] == '\n' || text[i] == '\r')
			log_line(ssh, name);
		else if (ssh->line.size < LINE_SIZE)
			buffer_add_char(&ssh->line, text[i]);
	}
}

static bool has_exited(pid_t pid, int *status)
{
	for (int tries = 0; tries < EXIT_TRIES; tries++) {
		if (waitpid(pid, status, WNOHANG))
			return true;
		usleep(EXIT_PAUSE_US);
	}
	return false;
}

int ssh_end(struct ssh *ssh, const char *name)
{
	int status = -1, ignored;

	if (!ssh->pid)
		return status;
	if (!has_exited(ssh->pid, &status)) {
		kill(ssh->pid, END_SIGNAL);
		if (!has_exited(ssh->pid, &ignored) && kill(ssh->pid, SIGKILL) == 0)
			waitpid(ssh->pid, NULL, 0);
	}
	ssh_relay_errors(ssh, name);
	log_line(ssh, name);
	close(ssh->errors);
	buffer_free(&ssh->line);
	*ssh = (struct ssh){};
	return status;
}
