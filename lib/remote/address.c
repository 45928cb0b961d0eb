// SPDX-License-Identifier: LGPL-2.1-or-later
#include "remote/address.h"

#include <ctype.h>
#include <stdio.h>

#include "base/parse.h"
#include "base/span.h"
#include "remote/libvirt.h"

#define SSH_PREFIX "ssh://"
#define HOST_CID 2

static bool is_number(const char *text)
{
	return text[0] && !text[strspn(text, "0123456789")];
}

static int parse_number(const char *what, const char *text, uint32_t least, uint32_t most,
			uint32_t *value)
{
	int64_t number = strtoll(text, NULL, 10);

	*value = number;
	return is_number(text) && number >= least && number <= most
		       ? 0
		       : fail(EINVAL, "'%s' is not a %s from %u to %u", text, what, least, most);
}

/* Sets ->host, and returns the port's text or NULL. A bare IPv6 address has no port. */
static const char *split_port(struct address *address, char *text)
{
	char *open = strchr(text, '['), *close = open ? strchr(open, ']') : NULL;
	char *colon = strchr(close ?: text, ':');

	if (colon && strchr(colon + 1, ':'))
		colon = NULL;
	if (colon)
		*colon = 0;
	if (close && !close[1]) {
		*close = 0;
		memmove(open, open + 1, strlen(open));
	}
	snprintf(address->host, sizeof(address->host), "%s", text);
	return colon ? colon + 1 : NULL;
}

static int copy_trimmed(char into[HOST_NAME_SIZE], const char *text)
{
	struct span trimmed = span_trimmed(span_of_string(text));

	if (!trimmed.size || trimmed.size >= HOST_NAME_SIZE)
		return fail(EINVAL, "an address has 1 to %d characters", HOST_NAME_SIZE - 1);
	snprintf(into, HOST_NAME_SIZE, "%.*s", (int)trimmed.size, trimmed.data);
	return 0;
}

/* A host's name may have characters that a machine's may not. */
static void suggest_name(struct address *address, const char *text)
{
	snprintf(address->name, sizeof(address->name), "%.*s", MACHINE_NAME_LIMIT, text);
	for (char *at = address->name; *at; at++) {
		if (machine_name_check((char[]){ *at, 0 }) < 0)
			*at = '_';
	}
}

static int check_host(const char *host)
{
	bool is_plain = host[0] && host[0] != '-';

	for (const char *at = host; *at; at++)
		is_plain &= isalnum((unsigned char)*at) || strchr("._-:%@+", *at);
	return is_plain ? 0 : fail(EINVAL, "'%s' is not the name or the address of a host", host);
}

static int parse_ssh(struct address *address, char *text)
{
	size_t length = strlen(text);

	if (length && text[length - 1] == '/')
		text[length - 1] = 0;
	const char *port = split_port(address, text), *at = strrchr(address->host, '@');

	address->transport = OVER_SSH;
	TRY(check_host(address->host));
	TRY(check_host(at ? at + 1 : address->host));
	suggest_name(address, at ? at + 1 : address->host);
	return port ? parse_number("port", port, 1, UINT16_MAX, &address->port) : 0;
}

static int parse_guest(struct address *address)
{
	char *at = strrchr(address->host, '@');

	address->transport = OVER_VSOCK;
	if (at && !is_number(at + 1))
		return fail(EINVAL, "'%s' is not NAME@CID; to log in there, write " SSH_PREFIX "%s",
			    address->host, address->host);
	TRY(parse_number("CID", at ? at + 1 : address->host, 1, UINT32_MAX - 1, &address->cid));
	if (!at || at == address->host)
		return 0;
	*at = 0;
	suggest_name(address, address->host);
	return 0;
}

static int parse_host_or_domain(struct address *address)
{
	TRY(check_host(address->host));
	suggest_name(address, address->host);
	if (strpbrk(address->host, ".:"))
		return 0;
	int status = libvirt_find_cid(address->host, &address->cid);

	address->transport = status == 0 ? OVER_VSOCK : OVER_TCP;
	return status == -ENXIO ? status : 0;
}

int address_parse_agent(struct address *address, const char *text)
{
	char typed[HOST_NAME_SIZE];

	*address = (struct address){};
	TRY(copy_trimmed(typed, text));
	if (!strncasecmp(typed, SSH_PREFIX, strlen(SSH_PREFIX)))
		return parse_ssh(address, typed + strlen(SSH_PREFIX));
	if (strstr(typed, "://"))
		return fail(EINVAL, "'%s' is not " SSH_PREFIX "HOST, HOST:PORT or NAME@CID", typed);
	const char *port = split_port(address, typed);

	TRY(strchr(address->host, '@') || is_number(address->host) ? parse_guest(address)
								   : parse_host_or_domain(address));
	address->port = AGENT_PORT;
	return port ? parse_number("port", port, 1,
				   address->transport == OVER_VSOCK ? UINT32_MAX - 1 : UINT16_MAX,
				   &address->port)
		    : 0;
}

int address_parse_listener(struct address *address, const char *text, enum transport transport)
{
	char typed[HOST_NAME_SIZE];

	*address = (struct address){ .transport = transport, .cid = HOST_CID, .host = "localhost" };
	TRY(copy_trimmed(typed, text));
	const char *port = is_number(typed) ? typed : split_port(address, typed);

	if (!port)
		return fail(EINVAL, "'%s' has no port; write %s:PORT", typed,
			    transport == OVER_VSOCK ? "CID" : "HOST");
	if (transport == OVER_TCP) {
		TRY(check_host(address->host));
		return parse_number("port", port, 1, UINT16_MAX, &address->port);
	}
	if (port != typed)
		TRY(parse_number("CID", address->host + (address->host[0] == '@'), 1,
				 UINT32_MAX - 1, &address->cid));
	return parse_number("port", port, 1, UINT32_MAX - 1, &address->port);
}
