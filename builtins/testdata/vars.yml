lines: "one\n\n  two\r\nthree\n"
prose: "Look, goof-ball -- use the -b option! A well-known,so-called x-ray--and supercalifragilistic-expialidocious words.\n\n  Indented\tline here."
html: <a href="x">Tom & 'Jo'</a>
nums: [3, 1, 2, 10, 1]
words: [b, A, a, C, B]
users:
  - {name: bob, age: 41, team: Ops, tags: [x, y], home: {city: Bern, rooms: [1, 2]}}
  - {name: Ann, age: 30, team: dev, tags: [], home: {city: Oslo}}
  - {name: cy, age: 30, team: ops, tags: [z], admin: true}
low: {a: 1, b: {x: [1, 2, 2], y: 1}, l: [1, 2, 3]}
high: {b: {x: [2, 3], z: 1}, l: [3, 4], c: null}
holes: [a, "{{ missing }}", c]
partial: {good: 1, bad: "{{ missing }}"}
lazy_users: [{name: b, key: "{{ missing }}", l: [1]}, {name: a, key: k, l: [2]}]
broken: "{{ 1 / 0 }}"
twice: {a: "{{ low }}", b: "{{ low }}"}
day: 2024-03-09
moment: 2024-03-09 10:20:30
windows: ['C:\a\b.txt', 'C:a', 'C:\', '\\srv\share\d\f', '\\srv\share', '\\srv', 'a/b\\c\', '\a', '', '\\?\UNC\s\h\x', '//?/C:/x']
paths: [/a/b.tar.gz, a, /, '', a/, //a//b//, ///a, .bashrc, ../a/./b/.., a.b/c, /a/..b., ...]
addresses: [192.0.2.1, 10.0.0.0/8, 192.168.1.77/24, 192.168.1.255/24, 8.8.8.8/32, 10.0.0.4/31, 10.0.0.5/30, 10.1.0.0/255.255.0.0,
  10.1.2.3/0.0.0.255, 127.0.0.1, 169.254.1.1, 224.0.0.1, 255.255.255.0, '::1', '::ffff:1.2.3.4', '::1.2.3.4', 'FE80::100/10',
  '2a00:1450::/32', '2002:c000:201::1/48', 42540766412265424405338506004571095040, 3232235777, 3232235777/24, host.example, '',
  true, null, 1.2.3, 010.1.1.1, 1.2.3.4/33, 0, 0.0.0.0/0]
networks: [10.0.0.0/8, 192.168.1.77/24, 192.168.1.254/24, 8.8.8.8/32, 10.0.0.4/31, '2001:db8::5/64']
urls: ['http://u:p@WWW.Example.com:9000/d/i.html?q=1#f', 'https://[::1]:80', '//h', /p?a#b?c, 'mailto:a@b', 'file:///x', 'urn:a:b', 'h:80', '', 'http://@h:', '1a://x']
versions: ['1.10', '1.2', 1.2.0, 1.2.1, '1', 2.0.0, '1.02']
nesting: ["{{ nesting }}"]
ring: {next: "{{ ring }}", n: 1}
other_ring: {next: "{{ other_ring }}", n: 1}
