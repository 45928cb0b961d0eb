# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash disable=SC2154
# Completion for ticktrace. The verbs and flags come from `ticktrace describe`; events, tracers and
# instances come from the kernel, if this user may read tracefs.

# Offers the lines of standard input that start with the word. They are never evaluated.
_ticktrace_offer() {
	local line
	while IFS= read -r line; do
		[[ $line && $line == "$cur"* ]] && COMPREPLY+=("$line")
	done
	return 0
}

_ticktrace_events() {
	local events
	events=$("$1" list -e 2>/dev/null) || return 0
	if [[ $cur == *:* ]]; then
		_ticktrace_offer <<<"$events"
		__ltrim_colon_completions "$cur"
	else
		_ticktrace_offer < <(tr : '\n' <<<"all:$events" | sort -u)
	fi
}

# $2 is a flag, and $3 the name of its value.
_ticktrace_value() {
	case $2:$3 in
	*'|'*) _ticktrace_offer < <(tr '|' '\n' <<<"$3") ;;
	*:EVENT) _ticktrace_events "$1" ;;
	*:TRACER) _ticktrace_offer < <("$1" list -t 2>/dev/null | tr ' ' '\n') ;;
	*:FUNCTION) _ticktrace_offer < <("$1" list -f"^$cur" 2>/dev/null | cut -d' ' -f1) ;;
	-B:*) _ticktrace_offer < <("$1" list -B 2>/dev/null | grep -v ' ') ;;
	*:DIRECTORY) _filedir -d ;;
	*:FILE | *:OUT) _filedir ;;
	esac
}

# The index of the first word after the verb that is neither a flag nor a flag's value.
_ticktrace_first_operand() {
	local at=2
	while ((at < cword)) && [[ ${words[at]} == -* ]]; do
		[[ ${values[${words[at]}]-} == [^[]* && ${words[at]} != -- ]] && ((at++))
		((at++))
	done
	echo "$at"
}

_ticktrace() {
	local cur prev words cword split flag value operand
	local -A values
	_init_completion -s -n : || return
	local program=${words[0]/#\~/$HOME}

	if ((cword == 1)) || [[ ${words[1]} == help ]]; then
		_ticktrace_offer < <("$program" describe 2>/dev/null; echo help)
		return
	fi
	while IFS=$'\t' read -r flag value; do
		values[$flag]=$value
	done < <("$program" describe -- "${words[1]}" 2>/dev/null)
	operand=$(_ticktrace_first_operand)

	if [[ ${values[--]-} && ${words[operand]-} != -* ]] && ((operand <= cword)) && ! $split; then
		if ((operand == cword)); then
			_ticktrace_offer < <(compgen -c -- "$cur")
		else
			_filedir
		fi
	elif [[ $prev == -?* && $prev != -- && ${values[$prev]-} == [^[]* ]]; then
		_ticktrace_value "$program" "$prev" "${values[$prev]}"
	elif [[ $cur == -* ]]; then
		unset 'values[--]'
		_ticktrace_offer < <(printf '%s\n' "${!values[@]}")
	else
		_filedir
	fi
}

complete -F _ticktrace ticktrace
# A real trace-cmd keeps its own completion.
if [[ ${BASH_SOURCE[0]} == */trace-cmd || $(readlink -f "$(type -P trace-cmd)") == */ticktrace ]]; then
	complete -F _ticktrace trace-cmd
fi
