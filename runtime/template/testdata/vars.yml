n: 7
zero: 0
neg: -3
big: 123456789012345678901234567890
f: 2.5
yes_: true
nothing: null
word: Hello World
csv: a,b,,c
padded: "  two  words \t"
accents: éÀß straße
lines: "one\ntwo\r\nthree\n"
digits: "042"
empty: ""
l: [3, 1, 2]
words: [pear, Apple, fig]
mixed: [1, two, 3.0, null, true]
nested: [[1, 2], [3], []]
d: {a: 1, b: two, c: [1, 2]}
shadows: {items: 1, keys: 2, update: 3, 0: zero}
users: [{name: ann, uid: 1, groups: [wheel]}, {name: bob, uid: 2, groups: []}, {name: cy, uid: 3, groups: [dev, ops]}]
tree: [{name: a, sub: [{name: b, sub: [{name: c}]}, {name: d}]}, {name: e}]
day: 2024-02-29
moment: 2024-03-09 10:20:30.5
zoned: 2024-03-09 23:00:00+02:00
lazy: "{{ n + 1 }}"
lazy_list: ["{{ n }}", "{{ word | lower }}"]
lazy_dict: {sum: "{{ l | sum }}", own: "{{ lazy_dict.sum * 2 }}", list: "{{ l + [9] }}"}
holey: {good: 1, bad: "{{ missing }}"}
holey_list: [a, "{{ missing }}"]
broken: "{{ 1 / 0 }}"
cycle: "{{ cycle }}"
unsafe: !unsafe "{{ n }}"
