// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Process 1 of a test guest. It takes its root from the host, then answers requests on a virtio
 * port. A request and its reply are three frames each; a frame is a 32-bit length and the bytes.
 */
#include <err.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define FOLDER "/run/test"

/* What a request prints. They are files, so a command's background jobs cannot hold up a reply. */
static int output, errors;
static int port;

static void load_modules(void)
{
	glob_t found;

	if (glob("/*.ko", 0, NULL, &found))
		errx(1, "no modules");
	for (size_t i = 0; i < found.gl_pathc; i++) {
		int module = open(found.gl_pathv[i], O_RDONLY);

		if (syscall(SYS_finit_module, module, "", 0))
			err(1, "%s", found.gl_pathv[i]);
		close(module);
	}
	globfree(&found);
}

static void must_mount(const char *type, const char *at, const char *options)
{
	if (mount(type, at, type, 0, options))
		err(1, "mount %s", at);
}

static void mount_share(const char *tag, const char *at)
{
	mkdir(at, 0755);
	if (mount(tag, at, "9p", MS_RDONLY, "trans=virtio,cache=loose,msize=512000"))
		err(1, "mount %s", tag);
}

static void enter_root(void)
{
	mount_share("root", "/new");
	if (chdir("/new") || mount(".", "/", NULL, MS_MOVE, NULL) || chroot("."))
		err(1, "change root");
	must_mount("devtmpfs", "/dev", NULL);
	must_mount("proc", "/proc", NULL);
	must_mount("sysfs", "/sys", NULL);
	must_mount("tmpfs", "/run", "mode=755");
	mount_share("host", "/run/host");
	mkdir(FOLDER, 0755);
}

/* The port appears a moment after its driver is loaded. */
static int open_port(void)
{
	glob_t found;

	while (glob("/dev/vport*p1", 0, NULL, &found))
		usleep(1000);
	int opened = open(found.gl_pathv[0], O_RDWR | O_CLOEXEC);

	globfree(&found);
	return opened;
}

static void receive(void *into, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = read(port, (char *)into + done, size - done);

		if (got < 0)
			err(1, "read the port");
		done += got;
	}
}

static char *receive_frame(uint32_t *size)
{
	receive(size, sizeof(*size));
	char *bytes = calloc(*size + 1, 1);

	if (!bytes)
		err(1, "receive a frame");
	receive(bytes, *size);
	return bytes;
}

static void write_all(int to, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t put = write(to, (const char *)bytes + done, size - done);

		if (put < 0)
			err(1, "write");
		done += put;
	}
}

static void send_frame(const void *bytes, uint32_t size)
{
	write_all(port, &size, sizeof(size));
	write_all(port, bytes, size);
}

/* Reads rather than maps: a background job may be changing the file. */
static void send_and_close(int file)
{
	struct stat about = {};

	fstat(file, &about);
	char *bytes = malloc(about.st_size + 1);
	ssize_t size = bytes ? pread(file, bytes, about.st_size, 0) : -1;

	send_frame(bytes, size < 0 ? 0 : size);
	free(bytes);
	close(file);
}

/* Returns the status as a shell gives it. Orphans that end meanwhile are reaped too. */
static int run_script(const char *script)
{
	bool has_bash = access("/bin/bash", X_OK) == 0;
	pid_t child = fork();
	int status = 0;

	if (child == 0) {
		setsid();
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
		dup2(output, STDOUT_FILENO);
		dup2(errors, STDERR_FILENO);
		if (chdir(FOLDER) == 0)
			execl(has_bash ? "/bin/bash" : "/bin/busybox", has_bash ? "bash" : "sh",
			      "-ec", script, NULL);
		err(127, "the shell");
	}
	for (pid_t ended = 0; ended != child;)
		ended = wait(&status);
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* Prints a stamp that changes whenever the file does, a space, the path and a NUL. */
static int list_file(const char *path, const struct stat *about, int type, struct FTW *walk)
{
	if (type == FTW_F && S_ISREG(about->st_mode))
		dprintf(output, "%ju:%jd:%jd.%ld %s%c", (uintmax_t)about->st_ino,
			(intmax_t)about->st_size, (intmax_t)about->st_ctim.tv_sec,
			about->st_ctim.tv_nsec, path + sizeof(FOLDER), 0);
	return 0;
}

static int store_file(const char *path, const char *bytes, size_t size)
{
	int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0755);

	if (file < 0)
		return 1;
	write_all(file, bytes, size);
	return close(file);
}

static int kill_everything(void)
{
	kill(-1, SIGKILL);
	while (wait(NULL) > 0)
		;
	return 0;
}

static int perform(const char *action, const char *argument, const char *bytes, size_t size)
{
	if (!strcmp(action, "run"))
		return run_script(argument);
	if (!strcmp(action, "kill"))
		return kill_everything();
	if (!strcmp(action, "reboot"))
		return 0;
	if (!strcmp(action, "list"))
		return nftw(FOLDER, list_file, 16, FTW_PHYS);
	if (!strcmp(action, "put"))
		return store_file(argument, bytes, size);
	close(output);
	output = open(argument, O_RDONLY | O_CLOEXEC);
	return output < 0;
}

static void answer_request(void)
{
	uint32_t size;
	char *action = receive_frame(&size);
	char *argument = receive_frame(&size);
	char *bytes = receive_frame(&size);

	output = memfd_create("output", MFD_CLOEXEC);
	errors = memfd_create("errors", MFD_CLOEXEC);
	int32_t status = perform(action, argument, bytes, size);

	send_frame(&status, sizeof(status));
	send_and_close(output);
	send_and_close(errors);
	if (!strcmp(action, "reboot"))
		reboot(RB_AUTOBOOT);
	free(action);
	free(argument);
	free(bytes);
}

int main(void)
{
	load_modules();
	enter_root();
	port = open_port();
	warnx("init is ready");
	clearenv();
	setenv("PATH", "/run/bin:/usr/bin:/usr/sbin:/bin:/sbin", 1);
	setenv("HOME", "/tmp", 1);
	setenv("T", "/sys/kernel/tracing", 1);
	for (;;)
		answer_request();
}
