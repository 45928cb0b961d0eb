# SPDX-License-Identifier: LGPL-2.1-or-later
"""Snapshots of a guest's tracing settings, and the script that leads back to one."""
import re
import shlex

FUNCTION_LISTS = ("set_ftrace_filter", "set_ftrace_notrace", "set_graph_function",
                  "set_graph_notrace", "stack_trace_filter")
LISTS = (*FUNCTION_LISTS, "set_event", "set_event_pid", "set_event_notrace_pid", "set_ftrace_pid",
         "set_ftrace_notrace_pid", "dynamic_events")


def tidy(path, text):
    if path.endswith("trace_clock"):
        return re.search(r"\[(.*)\]", text)[1]
    # The kernel allocates the top buffer on first use and never goes back: "7 (expanded: 1408)".
    # It also rounds that size up to whole pages only then.
    if path.endswith("buffer_size_kb") and text.endswith("(expanded: 1408)\n"):
        return "1410"
    return text.strip()


def parse_snapshot(printed):
    """{path: text} from the output of tracefs-state."""
    fields = printed.split("\0")
    return {path: tidy(path, text) for path, text in zip(fields[::2], fields[1::2])}


def changed_paths(before, after):
    return sorted(path for path in before.keys() | after.keys()
                  if before.get(path) != after.get(path))


def write(path, text):
    return f"echo {shlex.quote(text)} >> {shlex.quote(path)}"


def remove(path, listed):
    """The kernel lists triggers and function commands with notes that it does not take back."""
    command = re.sub(r":unlimited| \[\w+\]", "", listed).replace(":count=", ":")
    return write(path, "!" + command)


def settings_in(text):
    return [line for line in text.splitlines() if not line.startswith("#")]


def undo(path, wanted, found):
    """Shell commands that take one file from the text `found` back to its text at boot."""
    if path.endswith("/trigger"):
        return [remove(path, trigger) for trigger in reversed(settings_in(found))]
    if path.endswith("/filter"):
        return [write(path, "0")]
    if path == "trace_options":
        return [write(path, option) for option in wanted.split() if option not in found.split()]
    if path in LISTS:
        commands = [line for line in settings_in(found) if path in FUNCTION_LISTS and ":" in line]
        return [remove(path, command) for command in commands] + [f": > {path}"]
    return [write(path, wanted)] if wanted is not None else []


def undo_script(wanted, found):
    def undo_all(paths):
        return [command for path in paths
                for command in undo(path, wanted.get(path), found.get(path, ""))]

    changed = changed_paths(wanted, found)
    triggers = [path for path in changed if path.endswith("/trigger")]
    instances = {path.split("/")[1] for path in changed if path.startswith("instances/")}
    settings = [path for path in changed
                if path not in triggers and not path.startswith("instances/")]
    # A tracer hides others' options, and a dynamic event can go only once nothing uses it.
    settings.sort(key=lambda path: (path == "dynamic_events", path != "current_tracer"))
    # A histogram that another refers to goes at the second try, and till then holds its instance.
    removals = [f"rmdir instances/{shlex.quote(name)}" for name in instances]
    return "\n".join(undo_all(triggers) * 2 + removals + undo_all(settings))
