// SPDX-License-Identifier: LGPL-2.1-or-later
#include "remote/pinger.h"

#include "base/monotonic.h"
#include "clock/host_clocks.h"
#include "remote/raw_clock.h"

#define LONG_BURST 32
#define SHORT_BURST 4
/* So that a long burst over a slow link does not hold the recording up. */
#define BURST_TIME_LIMIT_NS NS_PER_SEC
#define UNTHINNED_NS (10 * NS_PER_SEC)
#define LONGEST_STRETCH_NS (10 * NS_PER_SEC)

static void start_burst(struct pinger *pinger, unsigned count)
{
	pinger->left = count;
	pinger->answered = 0;
	pinger->due = monotonic_ns();
}

void pinger_start_long_burst(struct pinger *pinger)
{
	start_burst(pinger, LONG_BURST);
}

int pinger_run(struct pinger *pinger, int64_t *until)
{
	bool is_periodic = pinger->due && pinger->interval_ns;

	if (!pinger->left && is_periodic && monotonic_ns() >= pinger->due + pinger->interval_ns)
		start_burst(pinger, SHORT_BURST);
	if (!pinger->left && is_periodic)
		*until = MIN(*until, pinger->due + pinger->interval_ns);
	if (!pinger->left || pinger->in_flight)
		return 0;
	if (!pinger->number)
		arrival_stamps_enable(pinger->channel->in);
	pinger->in_flight = true;
	pinger->sent_cycles = host_read_counter();
	pinger->sent = raw_clock_least();
	/* As long as the pong, so that a slow link delays both alike. */
	return channel_send(pinger->channel, MSG_PING,
			    NUMBERS(++pinger->number, pinger->sent_cycles, 0, 0), NO_DATA);
}

int ping_answer(struct channel *channel, const struct message *ping)
{
	if (message_number(ping, 0) == 1)
		arrival_stamps_enable(channel->in);
	return channel_send(channel, MSG_PONG,
			    NUMBERS(message_number(ping, 0), host_read_counter(),
				    channel->read_time, raw_clock_least()),
			    NO_DATA);
}

/* The quickest way there and the quickest way back need not be those of one ping. */
static void keep_quickest(struct link_bracket *best, const struct link_bracket *trip)
{
	if ((int64_t)((trip->heard - trip->sent) - (best->heard - best->sent)) < 0) {
		best->sent = trip->sent;
		best->heard = trip->heard;
	}
	if ((int64_t)((trip->returned - trip->answered) - (best->returned - best->answered)) < 0) {
		best->answered = trip->answered;
		best->returned = trip->returned;
	}
}

bool pinger_take_pong(struct pinger *pinger, const struct message *pong)
{
	struct cycle_bracket cycles = { .before = pinger->sent_cycles,
					.guest = message_number(pong, 1),
					.after = host_read_counter() };
	struct link_bracket trip = { .sent = pinger->sent,
				     .heard = message_number(pong, 2),
				     .answered = message_number(pong, 3),
				     .returned = pinger->channel->read_time,
				     .cpu = ANY_CPU };

	if (!pinger->in_flight || message_number(pong, 0) != pinger->number)
		return false;
	pinger->in_flight = false;
	if (!pinger->answered)
		pinger->best = trip;
	keep_quickest(&pinger->best, &trip);
	if (!pinger->answered++ ||
	    cycles.after - cycles.before < pinger->cycles.after - pinger->cycles.before)
		pinger->cycles = cycles;
	if (pinger->answered >= SHORT_BURST && monotonic_ns() - pinger->due > BURST_TIME_LIMIT_NS)
		pinger->left = 1;
	return !--pinger->left;
}

bool bracket_thinner_add(struct bracket_thinner *thinner, const struct link_bracket *bracket,
			 bool is_last)
{
	thinner->start = thinner->start ?: bracket->sent;
	int64_t elapsed = (int64_t)(bracket->sent - thinner->start);
	int64_t stretch = MIN(MAX(elapsed / 3600, NS_PER_SEC), LONGEST_STRETCH_NS);

	if (!thinner->has_one || is_last ||
	    link_bracket_width(bracket) < link_bracket_width(&thinner->narrowest))
		thinner->narrowest = *bracket;
	thinner->has_one = !is_last && elapsed >= UNTHINNED_NS &&
			   (int64_t)(bracket->sent - thinner->stretch_start) < stretch;
	if (!thinner->has_one)
		thinner->stretch_start = bracket->sent;
	return !thinner->has_one;
}
