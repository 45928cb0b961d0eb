// SPDX-License-Identifier: LGPL-2.1-or-later
/* Makes the kernel emit many kinds of event. It is for a throwaway guest only. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/io_uring.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOBODY 65534
#define LAST_SYSTEM_CALL 480

static const char bytes[] = "two\nlines\0and \xff more";

static void talk(int family, int type)
{
	struct sockaddr_in6 six = { .sin6_family = AF_INET6,
				    .sin6_port = htons(7000),
				    .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	struct sockaddr_in four = { .sin_family = AF_INET,
				    .sin_port = htons(7001),
				    .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr *address = family == AF_INET ? (void *)&four : (void *)&six;
	socklen_t size = family == AF_INET ? sizeof(four) : sizeof(six);
	int server = socket(family, type | SOCK_NONBLOCK, 0), client = socket(family, type, 0);
	char got[64];

	if (bind(server, address, size) || (type == SOCK_STREAM && listen(server, 1)) ||
	    connect(client, address, size))
		return;
	send(client, bytes, sizeof(bytes), 0);
	recv(type == SOCK_STREAM ? accept(server, NULL, NULL) : server, got, sizeof(got),
	     MSG_DONTWAIT);
	close(server);
	send(client, bytes, sizeof(bytes), MSG_NOSIGNAL);
	close(client);
}

static void use_memory(void)
{
	size_t size = 4 << 20;
	char *area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memset(area, 1, 16 << 10);
	mlock(area, 4096);
	madvise(area + 8192, 8192, MADV_PAGEOUT);
	munmap(mremap(area + size / 2, size / 2, size, MREMAP_MAYMOVE), size);
}

static void use_files(void)
{
	int fd = open("exercised", O_RDWR | O_CREAT | O_TRUNC, 0640);
	struct io_uring_params ring = {};

	if (write(fd, bytes, sizeof(bytes)) < 0 || fallocate(fd, 0, 0, 65536) || fsync(fd))
		return;
	flock(fd, LOCK_EX);
	fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_WRLCK, .l_len = 5 });
	fcntl(fd, F_SETLEASE, F_WRLCK);
	close((int)syscall(SYS_io_uring_setup, 4, &ring));
	close(fd);
	unlink("exercised");
}

static void use_timers(void)
{
	struct timespec soon = { .tv_nsec = 1000000 };
	int word = 0;

	signal(SIGALRM, SIG_IGN);
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 500 }, NULL);
	timerfd_settime(timerfd_create(CLOCK_REALTIME_ALARM, 0), 0,
			&(struct itimerspec){ .it_value = soon }, NULL);
	syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &soon, NULL, 0);
	usleep(3000);
}

/* Without privileges, and with arguments that nearly all of them refuse. */
static void call_from(long *next)
{
	if (setuid(NOBODY))
		_exit(1);
	signal(SIGALRM, SIG_DFL);
	for (pid_t own = getpid(); *next <= LAST_SYSTEM_CALL && getpid() == own;) {
		setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 200000 }, NULL);
		syscall((*next)++, -77777L, -2L, -3L, -4L, -5L, -6L);
	}
	_exit(0);
}

static void call_everything(void)
{
	long *next = mmap(NULL, sizeof(*next), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			  -1, 0);

	while (*next <= LAST_SYSTEM_CALL) {
		if (fork() == 0)
			call_from(next);
		wait(NULL);
	}
}

int main(int argc, char **argv)
{
	for (int type = SOCK_STREAM; type <= SOCK_DGRAM; type++) {
		talk(AF_INET, type);
		talk(AF_INET6, type);
	}
	use_memory();
	use_files();
	use_timers();
	if (argc > 1)
		call_everything();
	return 0;
}
