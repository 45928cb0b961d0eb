// SPDX-License-Identifier: LGPL-2.1-or-later
#include "recorder.h"
#include "remote/listener.h"
#include "serving.h"

struct settings {
	struct serving serving;
	struct listener_options options;
	bool over_vsock;
};

static const struct flag listen_flags[] = {
	{ 'V', NULL, NULL, "listen on vsock, instead of TCP",
	  SETS_TRUE(struct settings, over_vsock) },
	{ 'o', NULL, "NAME", "start the files' names with this, instead of trace",
	  SETS_TEXT(struct settings, options.prefix) },
	{ 'd', NULL, "DIR", "write the files in this folder",
	  SETS_TEXT(struct settings, options.directory) },
	{ 'l', NULL, "FILE", "append all messages to this file",
	  SETS_TEXT(struct settings, serving.log_path) },
	{ 0, "allow", "HOST", "take traces only from this host; may be repeated", serving_allow },
	{},
};

static int receive(int connection, void *context)
{
	struct settings *settings = context;
	struct recorder recorder = {};

	settings->options.cancel_fd = settings->serving.server.signals;
	settings->options.timeout_ns = settings->serving.server.timeout_ns;
	TRY(listener_receive(connection, &settings->options, &recorder.result));
	recorder_announce(&recorder, &recorder.result);
	return 0;
}

static void settings_free(struct settings *settings)
{
	serving_free(&settings->serving);
}

static int run_listen(const struct verb *verb, int argc, char **argv)
{
	CLEANUP(settings_free)
	struct settings settings = { .options = { .directory = ".", .prefix = "trace" } };
	struct server_options *server = &settings.serving.server;

	TRY(parse_flags(verb, argc, argv, &settings));
	if (!server->port)
		return fail(EINVAL, "listen needs a port: ticktrace listen -p PORT");
	if (settings.over_vsock && server->allowed.all.count)
		return fail(EINVAL, "--allow is for TCP, and -V listens on vsock");
	AUTO_FREE char *example = listener_path(&settings.options, "HOST:PORT");

	TRY(example ? destination_check(&(struct destination){ .path = example }) : -ENOMEM);
	server->transport = settings.over_vsock ? OVER_VSOCK : OVER_TCP;
	server->serve = receive;
	server->context = &settings;
	return serving_run(&settings.serving);
}

VERB(listen) = {
	.name = "listen",
	.topic = TOPIC_RECORD,
	.summary = "receive the traces that other machines send with record -N",
	.description =
		"Writes the trace of each sender, ticktrace or trace-cmd, to trace.HOST:PORT.dat, until a signal comes. If a sender or the link dies, what has arrived is kept.\n\n"
		"The protocol has no authentication, so use --bind and --allow on a network that is not yours alone.",
	.example =
		"ticktrace listen -p 8800 -d /var/tmp --allow board\nticktrace record -N collector:8800 -t -e sched",
	.groups = { { serving_flags }, { listen_flags } },
	.run = run_listen,
};
