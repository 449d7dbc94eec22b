"""The values and forms that expressions are made of."""

import re
from typing import Any

# Each sort of value has ordinary members, then awkward ones.
VALUES: dict[str, tuple[list[Any], list[Any]]] = {
    "str": (["web", "Hello World", "a,b,c", " padded ", "db-01.example.com", "key=value", "one\ntwo\n", "42", "yes", ""],
            ["é ß İ ǆ", "it's \"x\"", "a\\b", "\t\r\n", "1e3", "0x1F", "010", "1_000", "null", "~", "a: b", "- x", "#", "日本 😀", "a\x0bb\u2028c", "%s", "<b>&", "a\n\n b \n", "word " * 30, "١٢", "1:30", "\x1b[0m"]),
    "sep": ([",", " ", "-", ".", "\n", "=", "o"], ["", "ab", "\\", "é"]),
    "int": ([0, 1, 2, 3, 10, 80], [-1, -7, 255, True]),
    "num": ([0, 1, 7, 1024, 2.5, 0.1, 100.0, 1536000], [-3, -0.5, 0.5, 2.675, 1e16, 1e-7, 10**20, 2**63, True, -0.0]),
    "numeral": (["1", "42", "3.7", "0", "-5", "abc", ""], [" 7 ", "1e3", "0x1F", "0o17", "010", "1_000", "+1", "1,000", "inf", "١٢", "1.", ".5", "9" * 20, "7\n"]),
    "bool": ([True, False], [0, 1, "yes", "", None]),
    "flag": ([True, False, "yes", "no", "true", "False", 0, 1], ["on", "Y", "t", " yes", "", None, 2, 1.0, "1.0", []]),
    "strs": ([["a", "b", "c"], ["web", "db", "web"], ["B", "a", "C"], [], ["x"]], [["a", "A", "é", "É"], ["10", "9", "1.10", "1.9"], ["", " "], ["a", None], ["a", 1, 1.0, True]]),
    "nums": ([[3, 1, 2], [80, 443, 80], [1.5, 2], []], [[1, True, 1.0], [0.1, 0.2, 0.3], [-1, 10**20], [[1, 2], [1]], [100, 8, 16, 24, -2]]),
    "nested": ([[1, [2, [3]]], [["a", 1], ["b", 2]], [[], ["x"]]], [[None, [None, "null", "None"]], [{"a": [1]}, [[]], "ab"]]),
    "rows": ([[{"name": "b", "n": 2, "on": True, "tags": ["x", "y"]}, {"name": "a", "n": 10, "on": False, "tags": []}], [{"key": "k", "value": 1}], []],
             [[{"name": "a", "n": 1}, {"name": "A"}, {"n": None, "name": ""}], [{"name": {"x": 1}, "tags": "t"}], [{"key": 1, "value": None}, {"key": 1, "value": 2}]]),
    "field": (["name", "n", "on"], ["tags", "tags.0", "name.x", "none", 0]),
    "dict": ([{"b": 1, "a": "x"}, {"a": {"x": [1, 2], "y": None}, "on": True}, {"a": {"x": [2, 3]}}, {}],
             [{"B": 1, "a": 2, "b": 1.0}, {"items": 1, "keys": [], "": {}}, {"é": "a\nb\n", "1": "1", "no": "no", "a b": " x", "t": "2020-01-02"}, {"a": "word " * 30}]),
    "key": (["a", "b", "none"], ["items", "", 0, None]),
    "path": (["/etc/app/app.conf", "a/b.tar.gz", "/var/log/", "file"], ["", "/", "//a//b/../c", ".hidden", "a.", "C:\\x\\y.txt", "..", "~/x"]),
    "regex": (["^(.*)$", r"\d+", r"(\w+)-(\d+)", "[a-c]", r"\s+", "^web", r"\.", "o$", "(?i)hello"],
              ["", "x*", r"(?P<n>\w)(z)?", r"\b", r"(?<=a).", "$", "[[:alpha:]]", r"\W", "(?m)^", r"\Z", ".*?", "a{,2}", "(?s).+", "(a|)+", r"[\w-]+", "(", r"\w++", "(?x) a  # b"]),
    "repl": (["", "X", r"\1", r"<\g<0>>"], [r"\2\1", "$1", r"\n", "\\\\", r"\g<n>", r"\0", r"\.", r"\d", 5]),
    "version": (["1.2.3", "1.10", "2.0", "22.04", "1.2"], ["1.2.0", "v1.2", "1.2.3-rc1", "1.2a1", "1:2.3-4", "", 8, 1.1, "1.2.3+b", "2.0.post1", "1..2"]),
    "op": (["<", ">=", "==", "!=", "gt", "le"], ["=", "<>", "eq"]),
    "json": (['{"a": [1, 2.0, null]}', "[]", '"x"', "5"], ['{"a": 1, "a": 2}', "1e400", "", "{'a': 1}", '"\\ud83d\\ude00"', "12345678901234567890", " [1]\n", "-0", "1E2"]),
    "yaml": (["a: 1\nb: [x, y]", "- a\n- b: yes", "text", "k: |\n  x\n"], ["", "a: 010", "a: 1:30", "a: 1e3", "a: ~", "1: a", "a: &x {b: 1}\nc: {<<: *x}", "a: 1_0", "a: 0o7", "a: >-\n x\n\n y", "a:\tb", "a: =", "a: 2020-01-02", "? a", "a: .5"]),
    "ip": (["192.0.2.1", "192.0.2.5/24", "10.0.0.0/8", "2001:db8::1", "2001:db8::/64", "web", ["192.0.2.1", "x", "::1"]],
           ["192.0.2.0/31", "192.0.2.1/32", "192.0.2.1/255.255.255.0", "010.0.0.1", "10.1", 5, "::ffff:192.0.2.1", "fe80::1%eth0", "", "0.0.0.0/0", "192.0.2.255/24", "2001:DB8:0::1/127", "10/8"]),
    "query": (["address", "network", "netmask", "prefix", "host", "net", "broadcast", "private", "public", "bool", 1],
              ["size", "subnet", "first_usable", "last_usable", "range_usable", "host/prefix", "int", "revdns", "hostmask", "peer", "cidr", "ipv4", "ipv6", "192.0.2.0/24", -1, "address/prefix", "wrap", "type"]),
    "url": (["https://u:p@example.com:8443/a/b?x=1#f", "http://example.com"], ["example.com/a", "http://[::1]:80", "HTTP://Example.COM:/", "file:///a b", "", "//a", "http://a:x/"]),
    "size": (["1K", "10 MB", "1.5G", "512"], ["1Kb", "1 kB", "1KiB", ".5M", "-1", "1Z", 10]),
}  # fmt: skip

# Awkward values that JSON cannot hold, as Jinja, and variables whose values are themselves templates.
EXOTIC = ["nothing", "nothing.x", "[1, nothing]", "{'a': nothing, 'b': 1}", "omit", "[omit, 'a']", "{'a': omit, 'b': 1}", "(1, 'a')", "{1: 'a', 2: 'b'}", "{'a': 1}.keys()",
          "{'a': 1}.items()", "('a: 2020-01-02' | from_yaml).a", "('2020-01-02 03:04:05' | to_datetime)", "lazy_number", "lazy_list", "lazy_dict", "lazy_rows", "lazy_omit"]  # fmt: skip
LAZY = {"lazy_number": "{{ 1 + 1 }}", "lazy_list": ["{{ 'a' }}", "{{ [1] }}", "{{ nothing }}"], "lazy_dict": {"a": "{{ 2 }}", "b": "{{ nothing }}"},
        "lazy_rows": [{"name": "{{ 'a' }}", "n": "{{ 1 }}", "on": "{{ nothing }}"}], "lazy_omit": {"a": "{{ omit }}", "b": ["{{ omit }}", 1]}}  # fmt: skip

# Forms, by the sort of value that each gives. <sort> is a value, or another form of that sort.
FORMS: dict[str, str] = {
    "str": """
        <str> | lower ; <str> | upper ; <str> | trim ; <str> | trim(<sep>) ; <str> | capitalize ; <str> | title ; <any> | string ; <any> | quote
        <strs> | join(<sep>) ; <nums> | join ; <rows> | join(<sep>, attribute=<field>) ; <str> | replace(<sep>, <str>) ; <str> | replace(<sep>, <sep>, <int>)
        <str> | regex_replace(<regex>, <repl>) ; <str> | regex_replace(<regex>, <repl>, multiline=<bool>, ignorecase=<bool>, count=<int>) ; <str> | regex_escape
        <str> | b64encode ; <str> | b64encode | b64decode ; <path> | basename ; <path> | dirname ; [<path>, <path>] | path_join ; <path> | relpath(<path>)
        <path> | win_basename ; <path> | win_dirname ; <path> | realpath ; <any> | to_json ; <any> | to_nice_json ; <any> | to_yaml ; <any> | to_nice_yaml ; <any> | tojson
        <dict> | to_nice_yaml(indent=<int>, width=<int>, sort_keys=<bool>) ; <dict> | to_json(indent=<int>, ensure_ascii=<bool>) ; <any> | type_debug
        <rows> | to_yaml(default_flow_style=<bool>, explicit_start=<bool>) ; <str> | indent(<int>) ; <str> | indent(<int>, <bool>, <bool>) ; <str> | e
        <str> | hash('sha256') ; <any> | hash('md5') ; <any> | checksum ; <str> | to_uuid ; <str> | comment ; <str> | comment('c') ; <str> | comment(decoration=<sep>)
        '%s-%s' | format(<any>, <any>) ; '%05.1f %d %x' | format(<num>, <num>, <int>) ; '%-6s|%r' % (<str>, <any>) ; '{} {:>6}'.format(<any>, <str>) ; '{:,.2f} {:03}'.format(<num>, <num>)
        <any> | urlencode ; <str> | truncate(<int>, <bool>, <sep>, 0) ; <str> | wordwrap(<int>) ; <str> | center(<int>) ; <num> | human_readable ; <num> | filesizeformat(<bool>)
        '%F %T %j %a %-d' | strftime(<num>) ; <str> | password_hash('sha512', 'salt', rounds=1000) ; <any> ~ <any> ; <str> + <str> ; <str> * <int> ; <str>[<int>:] ; <str>[::-1]
        <str>.strip() ; <str>.rstrip(<sep>) ; <str>.lstrip(<str>) ; <str>.replace(<sep>, <str>) ; <sep>.join(<strs>) ; <str>.ljust(<int>) ; <str>.lower() ; <str>.upper()
        <str>.removeprefix(<sep>) ; <numeral>.zfill(<int>) ; <str>.title() ; <str> | reverse ; '52:54:00' | community.general.random_mac(seed=<str>)""",
    "num": """
        <any> | length ; <strs> | count ; <numeral> | int ; <numeral> | int(<int>, 16) ; <num> | int ; <numeral> | float ; <num> | round(<int>) ; <num> | round(<int>, 'ceil')
        <num> | abs ; <nums> | sum ; <nums> | min ; <nums> | max ; <rows> | sum(attribute=<field>) ; <size> | human_to_bytes ; <num> + <num> ; <num> * <num> ; <num> / <num>
        <num> // <num> ; <num> % <num> ; <num> - <num> ; <int> ** <int> ; <str>.find(<sep>) ; <strs>.index(<str>) ; <str>.count(<sep>) ; <num> | random(seed=<str>)""",
    "bool": """
        <flag> | bool ; <any> is defined ; <dict>[<key>] is defined ; <dict>.a.x is undefined ; <any> is string ; <any> is mapping ; <any> is none ; <any> is iterable
        <any> is sequence ; <any> is number ; <any> is boolean ; <any> is integer ; <any> is true ; <any> is false ; <any> is truthy ; <flag> is falsy(convert_bool=true)
        <version> is version(<version>, <op>) ; <version> is version(<version>, <op>, strict=true) ; <version> is version(<version>, <op>, version_type='semver')
        <version> is version(<version>, <op>, version_type='pep440') ; <str> is match(<regex>) ; <str> is search(<regex>) ; <str> is regex(<regex>, ignorecase=<bool>)
        <any> == <any> ; <any> < <any> ; <any> in <any> ; <str> is in <strs> ; <strs> is subset(<strs>) ; <nums> is superset(<nums>) ; <strs> is contains(<str>) ; <nested> is any
        <nums> is all ; <num> is divisibleby(<int>) ; <path> is abs ; <dict> is changed ; <dict> is failed ; <dict> is skipped ; not <any> ; <str>.startswith(<sep>)
        <str>.endswith((<sep>, <str>)) ; <numeral>.isdigit() ; <ip> is ansible.utils.ipv4 ; <ip> is ansible.utils.ipv6 ; <ip> is ansible.utils.ipv4_address""",
    "strs": """
        <str> | split(<sep>) ; <str>.split() ; <str>.split(<sep>, <int>) ; <str>.rsplit(<sep>, 1) ; <str>.splitlines() ; <str>.partition(<sep>) ; <any> | list ; <strs> | unique
        <strs> | sort ; <strs> | sort(reverse=<bool>, case_sensitive=<bool>) ; <strs> | reverse ; <strs> | difference(<strs>) | map('string') | sort(case_sensitive=true)
        <strs> | map('upper') ; <strs> | map('regex_replace', <regex>, <repl>) ; <strs> | select('match', <regex>) ; <strs> | reject('equalto', <str>) ; <strs> | select
        <strs> | select('in', <strs>) ; <rows> | map(attribute=<field>) ; <rows> | map(attribute=<field>, default=<any>) ; <dict>.keys() ; <dict>.keys() | list
        <str> | regex_findall(<regex>) ; <path> | splitext ; <strs> + <strs> ; <strs>[:<int>] ; <strs> | shuffle(seed=<str>) ; [<version>, <version>] | community.general.version_sort""",
    "nums": "<nums> | union(<nums>) ; <nums> | intersect(<nums>) ; <nums> | difference(<nums>) ; <nums> | symmetric_difference(<nums>) ; <nums> | unique ; <nums> | sort ; <strs> | map('int') ; range(<int>, <int>) | list",
    "nested": """
        <nested> | flatten ; <nested> | flatten(<int>, <bool>) ; <strs> | zip(<nums>) ; <strs> | zip_longest(<nums>, fillvalue=<any>) ; <strs> | product(<nums>) ; <strs> | batch(<int>)
        <dict> | dictsort ; <dict>.items() | list ; <dict>.values() | list ; <rows> | subelements('tags', <bool>) ; <rows> | groupby(<field>)""",
    "rows": """
        <dict> | dict2items ; <rows> | selectattr(<field>) ; <rows> | selectattr(<field>, 'defined') ; <rows> | selectattr(<field>, 'equalto', <any>) ; <rows> | rejectattr(<field>, '>', <num>)
        <rows> | selectattr(<field>, 'search', <regex>) ; <rows> | sort(attribute=<field>) ; <rows> | unique(attribute=<field>) ; <rows> | map('combine', <dict>) ; <rows> | union(<rows>)""",
    "dict": """
        <dict> | combine(<dict>) ; <dict> | combine(<dict>, recursive=<bool>, list_merge='append_rp') ; <rows> | combine ; <rows> | items2dict ; dict(<nested>) ; <dict>.copy()
        <rows> | items2dict(key_name=<field>, value_name=<field>) ; <url> | urlsplit ; <any> | community.general.dict_kv(<key>) ; <rows> | rekey_on_member(<field>)""",
    "any": """
        <any> | default(<any>) ; <any> | d(<any>, true) ; <dict>[<key>] | default(<any>) ; <any> | ternary(<any>, <any>) ; <flag> | ternary(1, 2, 3) ; <any> | first ; <any> | last
        <any> | mandatory ; <json> | from_json ; <yaml> | from_yaml ; <str> | from_yaml ; <any> | to_yaml | from_yaml ; <str> | regex_search(<regex>) ; <str> | regex_search(<regex>, <repl>)
        <dict>.get(<key>) ; <dict>.get(<key>, <any>) ; <key> | extract(<dict>) ; <strs>[<int>] ; <any> or <any> ; <any> and <any> ; <any> if <any> else <any> ; <strs> | max
        <strs> | random(seed=<int>) ; <url> | urlsplit('hostname') ; <rows> | max(attribute=<field>) ; <rows> | community.general.json_query('[?on].name')
        <dict> | community.general.json_query('*.x[]') ; <ip> | ansible.utils.ipaddr ; <ip> | ansible.utils.ipaddr(<query>) ; <ip> | ansible.utils.ipv4(<query>) ; <ip> | ansible.utils.ipv6
        <ip> | ansible.utils.ipwrap ; <ip> | ansible.utils.ipmath(<int>) ; <ip> | ansible.utils.ipsubnet(<int>) ; <ip> | ansible.utils.ipsubnet(26, <int>) ; <ip> | ansible.utils.next_nth_usable(<int>)""",
}  # fmt: skip
STATEMENTS = [
    *(f"{{% set l = <strs> %}}{{% set r = l.{call} %}}{{{{ [l, r] }}}}" for call in ("append(<any>)", "extend(<any>)", "pop()", "pop(<int>)", "remove(<str>)", "insert(<int>, <any>)", "sort()")),
    *(f"{{% set d = <dict> %}}{{% set r = d.{call} %}}{{{{ [d, r] }}}}" for call in ("update(<dict>)", "pop(<key>, <any>)", "setdefault(<key>, <any>)", "__setitem__(<key>, <any>)")),
    "{% for x in <any> %}{{ loop.index }}={{ x }}{{ ',' if not loop.last }}{% else %}none{% endfor %}",
    "{% for k, v in <dict>.items() if v %}\n{{ k }}: {{ v }}\n{% endfor %}\n",
    "{% for x in <any> %}{{ x }}{% endfor %}",
    "{% if <any> %}{{ <any> }}{% endif %}",
    "{% set t %}{{ <any> }}{% endset %}{{ t | type_debug }} {{ t }}",
    "{% macro m(a) %}{{ a }}{% endmacro %}{{ m(<any>) }}",
    "{% set n = namespace(v=<any>) %}{% for x in <nums> %}{% set n.v = n.v + x %}{% endfor %}{{ n.v }}",
]  # fmt: skip
FORMS_BY_SORT = {sort: [form.strip() for form in re.split(r" ; |\n", forms.strip())] for sort, forms in FORMS.items()}
