# SPDX-License-Identifier: LGPL-2.1-or-later
"""Print formats with the text that they must give. They are the format fuzzer's seeds too."""
from support import tracegen

FIELDS = ("int i; u32 u; long l; u8 b; short h; char name[8]; u8 mac[6]; u8 ip4[4]; u8 ip6[16];"
          "u8 sa[28]; u32 words[3]; void *fn; const char *str; int zero; __data_loc char[] text;"
          "__data_loc u8[] blob")
IP6 = bytes.fromhex("20010db8000000000000000000000001")
STRING_ADDRESS = 0xc0002000
VALUES = dict(i=-5, u=0xdeadbeef, l=1234567, b=65, h=300, name="comm", mac=b"\1\2\3\xaa\xbb\xcc",
              ip4=bytes([10, 0, 2, 15]), ip6=IP6, words=[1, 0x20, 0x300], fn=0xc0001010,
              str=STRING_ADDRESS, text="dynamic", blob=b"\x0f\x80\x01")
EVERY_FIELD = "i=-5 u=3735928559 l=1234567 b=65 h=300 name=comm mac=ARRAY[01, 02, 03, aa, bb, cc]"

CASES = {
    r'"%d %u %x %ld %hu", REC->i, REC->u, REC->u, REC->l, REC->h':
        "-5 3735928559 deadbeef 1234567 300",
    r'"%+d|%-4d|%05d|%#x|%c|%*d", REC->h, REC->b, REC->i, REC->b, REC->b, 4, REC->b':
        "+300|65  |-0005|0x41|A|  65",
    r'"%s|%6s|%.2s|%.*s", REC->name, REC->name, __get_str(text), 3, __get_str(text)':
        "comm|  comm|dy|dyn",
    r'"a\tb \"q\" 100%%" " joined"': 'a\tb "q" 100% joined',
    '"tab\there µs %d", REC->b': "tab\there µs 65",
    r'"%ps %pS %p %p", REC->fn, REC->fn, REC->fn, (void *)0':
        "tracing_mark_write tracing_mark_write+0x10 0xc0001010 (nil)",
    r'"%s %s", REC->str, REC->fn': "kernel string c0001010",
    r'"%pM %pMR %pm %pI4 %pi4", REC->mac, REC->mac, REC->mac, REC->ip4, REC->ip4':
        "01:02:03:aa:bb:cc cc:bb:aa:03:02:01 010203aabbcc 10.0.2.15 010.000.002.015",
    r'"%pI6c %pI6 %pI4", REC->ip6, REC->ip6, REC->ip6':
        "2001:db8::1 2001:0db8:0000:0000:0000:0000:0000:0001 32.1.13.184",
    r'"%pISpc", REC->sa': "[2001:db8::1]:443",
    r'"%pUb %pUL", &REC->ip6, REC->ip6':
        "20010db8-0000-0000-0000-000000000001 B80D0120-0000-0000-0000-000000000001",
    r'"%*phC %s %s", 2, __get_dynamic_array(blob), __print_hex(REC->mac, 3), '
    r'__print_hex_str(__get_dynamic_array(blob), __get_dynamic_array_len(blob))':
        "0f:80 01 02 03 0f800100",
    r'"%s %s", __print_array(REC->words, 3, sizeof(u32)), __print_u32_array(REC->words, 1)':
        "{0x1,0x20,0x300} {0x1}",
    r'"%s", __print_flags(REC->b, "|", { 1, "A" }, { (1 << 1), "B" })': "A|0x40",
    r'"%s %s", __print_symbolic(REC->b, { 60 + 5, "hit" }, { }), '
    r'__print_symbolic(REC->h, { 1, "x" })':
        "hit 0x12c",
    r'"%s %c%c", REC->zero ? "yes" : "no", REC->b ? ' + "'y' : 'n', 'z'": "no yz",
    r'"%u %u %u", REC->words[1], REC->words[REC->b - 63], (u8)REC->u': "32 768 239",
    r'"%d %d %d", REC->h / 7 + 1, REC->h % 7, (REC->b ^ 1) << 1': "43 6 128",
    r'"%lx", (unsigned long)after_marker + REC->b': "c0001141",
    r'"%s %llu.%09u", yesno(REC->b), __print_ns_to_secs(REC->u), __print_ns_without_secs(REC->u)':
        "yes 3.735928559",
    r'"%s", __print_flags(REC->b & (1 | 2 | 4 | 8), "|", { 1, "M" }, { 2, "D" }, { 4, "P" })': "M",
    r'"%d %ld %s", (s8)REC->u, (long)REC->i / 2, REC->i < 0 ? "below" : "above"': "-17 -2 below",
    r'"%-6s|%4s|", __print_flags(3, "+", { 1, "A" }, { 2, "B" }), __print_symbolic(1, { 2, "" })':
        "A+B   | 0x1|",
    r'"%d", ({ int x = REC->i; u8 y = 7; x < y ? x : y; })': "-5",
    r'"page=%p pfn=%lu", REC->l != -1UL ? (struct page *)vmemmap_base + REC->l : 0, REC->l':
        "page=? pfn=1234567",
    r'"%lu %lu", (jiffies - REC->l) / 250, REC->l': "? 1234567",
    r'"%s %s", __print_dynamic_array(blob, 1), __get_str(text) + 2':
        "{0xf,0x80,0x1,0x0} namic",
    r'"%px %pe %3ph %s", REC->fn, (void *)(long)REC->i, REC->mac, (char *)0':
        "0xc0001010 -5 01 02 03 (null)",
    r'"%d %c % d", REC->ent.pid, "RW"[!REC->zero], REC->b': "1 W  65",
    r'"%x", __le16_to_cpup((__le16 *)__get_dynamic_array(blob))': "800f",
    # Each of these would crash libtraceevent, or have it read outside the record.
    r'"%d %d %d", REC->h / REC->zero, 1 / 0, 5 / 1 / 2 % HZ': "0 0 ?",
    r'"%u %u", REC->words[REC->u], REC->b ? 1 : REC->words[0]': "0 1",
    r'"%.*s|%*s|", REC->i, REC->name, REC->i, REC->name': "comm|comm |",
}

# These cannot be followed, so their events are shown field by field.
BEYOND_REACH = [
    r'"%s", kernel_function(REC->i)', r'"%d", ({ int x = REC->i; x++; })', r'"%d %d", REC->i',
    r'"%u", jiffies_to_msecs(REC->h)', r'"%d", REC->i / sizeof(struct page)',
    r'"%s", REC->i == UNKNOWN ? "yes" : "no"', r'"%pI4", REC->fn',
    r'"%d", __le16_to_cpup(REC->l)', r'"%99999999d", REC->i', r'"%ls", REC->name', '"unclosed',
    r'"%s", __print_hex(REC->l, 5)', r'"%s", __get_str(i)', r'"%d", REC->words[0][1]', "",
    '"%d", ' + "(" * 5000 + "1" + ")" * 5000, '"%d", 1' + " + REC->i" * 5000,
]


def trace_of(print_formats, **layout):
    """One event of each, in order."""
    trace = tracegen.Trace(**layout)
    trace.printk[STRING_ADDRESS] = r"kernel string\n"
    socket = trace.uint(10, 2) + (443).to_bytes(2, "big") + bytes(4) + IP6
    for number, print_format in enumerate(print_formats):
        trace.define("demo", f"e{number}", FIELDS, print_format)
        trace.top.add(0, 1000 * number, f"e{number}", sa=socket, **VALUES)
    return trace


LEAVES = ["0", "1", "7", "0x40UL", "HZ", "after_marker", "'c'", '"s"', "REC->i", "REC->b",
          "REC->zero", "REC->name", "REC->fn", "REC->words", "(REC)->u", "sizeof(u16)",
          "__get_str(text)", "__get_dynamic_array_len(blob)", "__get_bitmask(blob)",
          "__get_cpumask(blob)"]
SHAPES = ["(@)", "@ ? @ : @", "-@", "!@", "~@", "(u8)@", "(unsigned int)@", "(u16 *)@",
          "REC->words[@]", "(@)[@]", "__builtin_expect(@, 0)", "__print_hex(REC->mac, @)",
          "jiffies_to_msecs(@)", '__print_flags(@, "|", { @, "A" }, { 2, @ })',
          '__print_symbolic(@, { @, "A" })', "yesno(@)",
          *(f"@ {sign} @" for sign in "+ - * / % & | << >> < >= == != && ||".split())]


def random_expression(rng, depth):
    if depth <= 0:
        return rng.choice(LEAVES)
    first, *rest = rng.choice(SHAPES).split("@")
    return first + "".join(random_expression(rng, depth - rng.randint(1, 3)) + part
                           for part in rest)


def random_print_format(rng):
    conversion = rng.choice(["%d", "%lx", "%s", "%5s", "%p", "%pS", "%pM", "%*d", "%.*s", "%*ph"])
    arguments = [random_expression(rng, rng.randrange(6)) for _ in range(1 + conversion.count("*"))]
    return f'"<{conversion}>", ' + ", ".join(arguments)
