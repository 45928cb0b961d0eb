// SPDX-License-Identifier: LGPL-2.1-or-later
#include "remote/libvirt.h"

#include <sys/mman.h>
#include <sys/wait.h>

#include "base/io.h"
#include "base/parse.h"
#include "base/printable.h"
#include "remote/program.h"

static int run_virsh(const char *const *arguments, struct span input, struct buffer *output)
{
	AUTO_CLOSE int in = memfd_create("input", MFD_CLOEXEC);
	AUTO_CLOSE int out = memfd_create("output", MFD_CLOEXEC);
	sigset_t none;
	int status;

	if (in < 0 || out < 0)
		return fail_errno("cannot create a file in memory");
	TRY(write_all(in, input.data, input.size, "virsh's input"));
	lseek(in, 0, SEEK_SET);
	sigemptyset(&none);
	pid_t pid = program_start((char *const *)arguments, (int[]){ in, out, out }, &none);

	TRY(pid);
	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return fail_errno("cannot wait for virsh");
	lseek(out, 0, SEEK_SET);
	TRY(read_all(out, output, "virsh's output"));
	return status ? fail(ECHILD, "virsh %s has failed: %s", arguments[1], buffer_text(output))
		      : 0;
}

int libvirt_find_cid(const char *domain, uint32_t *cid)
{
	const char *const arguments[] = { "virsh", "dumpxml", "--domain", domain, NULL };
	AUTO_BUFFER xml = {};

	TRY(run_virsh(arguments, (struct span){}, &xml));
	const char *element = strstr(buffer_text(&xml), "<cid ");
	const char *value = element ? strstr(element, "address=") : NULL;

	if (!value || value > strchrnul(element, '>'))
		return fail(ENXIO, "the domain %s has no vsock device, or is not running", domain);
	*cid = strtoul(value + strlen("address='"), NULL, 10);
	return 0;
}

int libvirt_count_cpus(const char *domain, int64_t *count)
{
	const char *const arguments[] = { "virsh",    "vcpucount", "--maximum", "--config",
					  "--domain", domain,	   NULL };
	AUTO_BUFFER text = {};

	TRY(run_virsh(arguments, (struct span){}, &text));
	return parse_integer(buffer_text(&text), 1, CPU_LIMIT, count);
}

int libvirt_attach_pipe(const char *domain, const char *path, const char *port)
{
	const char *const arguments[] = { "virsh", "attach-device", "--config",	  "--domain",
					  domain,  "--file",	    "/dev/stdin", NULL };
	AUTO_BUFFER xml = {};
	AUTO_BUFFER said = {};

	buffer_add_text(&xml, "<channel type=\"pipe\"><source path=\"");
	add_html_text(&xml, path);
	buffer_printf(&xml, "\"/><target type=\"virtio\" name=\"%s\"/></channel>\n", port);
	TRY(buffer_check(&xml));
	return run_virsh(arguments, buffer_span(&xml), &said);
}
