// SPDX-License-Identifier: LGPL-2.1-or-later
#include "remote/address.h"
#include "unit.h"

TEST(an_agent_is_named_in_any_of_trace_cmds_ways_or_by_ssh)
{
	static const struct {
		const char *text;
		struct address meant;
	} cases[] = {
		{ "ssh://db", { OVER_SSH, "db", 0, 0, "db" } },
		{ " SSH://root@db.example.org:2222/\r\n",
		  { OVER_SSH, "root@db.example.org", 0, 2222, "db.example.org" } },
		{ "ssh://me@[2001:db8::1]:22",
		  { OVER_SSH, "me@2001:db8::1", 0, 22, "2001:db8::1" } },
		{ "192.0.2.2", { OVER_TCP, "192.0.2.2", 0, AGENT_PORT, "192.0.2.2" } },
		{ "db.example.org:900", { OVER_TCP, "db.example.org", 0, 900, "db.example.org" } },
		{ "2001:db8::1", { OVER_TCP, "2001:db8::1", 0, AGENT_PORT, "2001:db8::1" } },
		{ "[fe80::1%eth0]:900", { OVER_TCP, "fe80::1%eth0", 0, 900, "fe80::1_eth0" } },
		{ "3", { OVER_VSOCK, "", 3, AGENT_PORT, "" } },
		{ "@3:70000", { OVER_VSOCK, "", 3, 70000, "" } },
		{ "my guest@4", { OVER_VSOCK, "", 4, AGENT_PORT, "my_guest" } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct address *meant = &cases[i].meant;
		struct address found;

		MUST_SUCCEED(address_parse_agent(&found, cases[i].text));
		CHECK_EQUAL(found.transport, meant->transport);
		CHECK_TEXT(found.transport == OVER_VSOCK ? "" : found.host, meant->host);
		CHECK_EQUAL(found.cid, meant->cid);
		CHECK_EQUAL(found.port, meant->port);
		CHECK_TEXT(found.name, meant->name);
	}
}

TEST(what_is_no_address_is_refused_with_the_reason)
{
	static const char *const cases[][2] = {
		{ "", "1 to 255 characters" },
		{ "ssh://", "not the name or the address of a host" },
		{ "ssh://-oProxyCommand=x", "not the name or the address of a host" },
		{ "ssh://me@-x", "not the name or the address of a host" },
		{ "ssh://db;reboot", "not the name or the address of a host" },
		{ "ssh://db:0", "not a port from 1 to 65535" },
		{ "db.example.org:65536", "not a port from 1 to 65535" },
		{ "db.example.org:http", "not a port" },
		{ "root@db", "to log in there, write ssh://root@db" },
		{ "tcp://db", "is not ssh://HOST" },
		{ "@99999999999999999999", "not a CID" },
	};
	struct address address;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CHECK_EQUAL(address_parse_agent(&address, cases[i][0]), -EINVAL);
		CHECK_CONTAINS(error_message(), cases[i][1]);
	}
}
