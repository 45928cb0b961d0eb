// SPDX-License-Identifier: LGPL-2.1-or-later
/* Bursts of pings to a ticktrace, each of which gives one bracket. */
#pragma once

#include "remote/channel.h"
#include "remote/kvm.h"

#define DEFAULT_PING_INTERVAL_MS 100

/* Set the first two. The rest starts as zeroes. */
struct pinger {
	struct channel *channel;
	int64_t interval_ns;	     /* between bursts; 0 for none but the long ones */
	struct link_bracket best;    /* of the last burst */
	struct cycle_bracket cycles; /* the narrowest of it */

	int64_t due;
	unsigned left, answered;
	bool in_flight;
	uint64_t number, sent, sent_cycles;
};

/* The first and the last carry the most weight. The periodic ones follow the first. */
void pinger_start_long_burst(struct pinger *pinger);

/* Sends a ping if one is due, and brings *@until forward to when the next will be. */
MUST_CHECK int pinger_run(struct pinger *pinger, int64_t *until);

/* Returns whether that has ended a burst. */
bool pinger_take_pong(struct pinger *pinger, const struct message *pong);

/* The other side's part. */
MUST_CHECK int ping_answer(struct channel *channel, const struct message *ping);

/* Keeps a long run's file small: of the brackets in each stretch of time, only the narrowest. */
struct bracket_thinner {
	struct link_bracket narrowest;
	uint64_t start, stretch_start;
	bool has_one;
};

/* Returns whether ->narrowest is to be kept now. */
bool bracket_thinner_add(struct bracket_thinner *thinner, const struct link_bracket *bracket,
			 bool is_last);
