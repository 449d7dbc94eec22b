"use strict";

// Everything from the run enters the page through make(), as text nodes.
const run = JSON.parse(document.getElementById("run").textContent);

// By a cell's first number. The marks are for those who cannot tell the colours apart.
const statuses = [
  { name: "ok", mark: "", gravity: 1 },
  { name: "changed", mark: "~", gravity: 2 },
  { name: "skipped", mark: "", gravity: 0 },
  { name: "failed", mark: "×", gravity: 6 },
  { name: "unreachable", mark: "?", gravity: 5 },
  { name: "tolerated", mark: "!", gravity: 1 },
  { name: "stopped", gravity: 4 },
  { name: "not reached", gravity: 3 },
];
const [ok, changed] = statuses;
const classOfKind = (name) => name.replace(" ", "-");
const hostsPerPage = 40;
const groupsPerPage = 20;

const byId = (id) => document.getElementById(id);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function duration(micros) {
  if (micros < 1e6) return `${(micros / 1e3).toFixed(micros < 1e4 ? 1 : 0)} ms`;
  if (micros < 6e7) return `${(micros / 1e6).toFixed(1)} s`;
  return `${Math.floor(micros / 6e7)} min ${Math.floor(micros / 1e6) % 60} s`;
}

const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

function textBlock(text, isDiff) {
  const classes = { "+": "added", "-": "removed", "@": "hunk" };
  const classOf = (line) => (/^(--- before|\+\+\+ after)/.test(line) ? "hunk" : classes[line[0]] ?? "");
  const block = make("pre", {});
  for (const line of text.trimEnd().split("\n")) block.append(make("span", { className: isDiff ? classOf(line) : "" }, line));
  return block;
}

// tally counts each status that occurs in a list.
function tally(found) {
  return statuses.map((status) => [status, found.filter((s) => s === status).length]).filter(([, n]) => n > 0);
}

function shares(bar, counts) {
  for (const [status, n] of counts) {
    const share = make("span", { className: classOfKind(status.name), title: `${n} ${status.name}` });
    share.style.flexGrow = n;
    bar.append(share);
  }
  return bar;
}

// Each host with how it ended, gravest first.
const hosts = run.hosts
  .map((name, index) => {
    const { fate, at } = run.endings[index];
    const differs = run.tasks.some((task) => statuses[task.cells[index]?.[0]] === changed);
    const status = statuses.find((s) => s.name === fate) ?? (differs ? changed : ok);
    return { name, index, status, ending: at ? `${fate}: ${at}` : fate };
  })
  .sort((a, b) => b.status.gravity - a.status.gravity || a.index - b.index);

function showHeader() {
  const playbooks = run.playbooks.join(", ");
  document.title = `${playbooks} - playc report`;
  const facts = [playbooks, run.check && "check mode", counted(hosts.length, "host"), counted(run.tasks.length, "task"), run.started, duration(run.micros)];
  byId("about").append(facts.filter(Boolean).join("  ·  "));
  byId("headline").append(run.summary.headline || "No task ran");
  byId("caveat").append(run.summary.caveat);
  const counts = tally(hosts.map((host) => host.status));
  shares(byId("fleet"), counts);
  byId("legend").append(...counts.map(([status, n]) => make("li", { className: classOfKind(status.name) }, `${counted(n, "host")} ${status.name}`)));
}

// Failures come first, so that no number of changes can push one off the page.
const groups = run.summary.groups.toSorted((a, b) => (a.kind === "changed") - (b.kind === "changed"));

function showGroups(from) {
  byId("findings").hidden = groups.length === 0;
  for (const [i, group] of groups.slice(from, from + groupsPerPage).entries()) {
    const few = group.hosts.length <= 3;
    const who = make("span", { className: "quiet" }, few ? group.hosts.join(", ") : counted(group.hosts.length, "host"));
    const title = make("summary", {}, make("span", { className: "badge" }, group.kind), make("strong", {}, group.task), who);
    const card = make("details", { className: classOfKind(group.kind), open: from + i < 5 && group.text !== "" }, title);
    card.classList.toggle("bare", few && !group.text);
    if (!few) card.append(make("p", { className: "quiet" }, group.hosts.join(", ")));
    if (group.text) card.append(textBlock(group.text, group.kind === "changed"));
    byId("groups").append(card);
  }
  const left = groups.length - from - groupsPerPage;
  if (left > 0) {
    const more = make("button", { id: "more", type: "button" }, `Show more (${left} left)`);
    more.onclick = () => {
      more.remove();
      showGroups(from + groupsPerPage);
    };
    byId("groups").append(more);
  }
}

function showDetail(task, host) {
  const [status, micros, result, diff] = task.cells[host.index];
  const about = [statuses[status].name, duration(micros), task.place].join("  ·  ");
  const body = byId("detail-body");
  body.replaceChildren(make("h3", {}, `${host.name}: ${task.name}`), make("p", { className: "quiet" }, about));
  if (run.texts[diff]) body.append(textBlock(run.texts[diff], true));
  body.append(textBlock(run.texts[result] || "Gathered facts are not kept in the report.", false));
  byId("detail").showModal();
}

// taskRows lays tasks out under the names of their plays.
function taskRows(tasks, columns, cellsOf) {
  return tasks.flatMap((task, i) => {
    const name = task.handler ? `${task.name} (handler)` : task.name;
    const row = make("tr", {}, make("th", { scope: "row", title: `${name}\n${task.place}` }, name), ...cellsOf(task));
    if (i > 0 && tasks[i - 1].play === task.play) return [row];
    return [make("tr", {}, make("th", { scope: "rowgroup", colSpan: columns }, task.play)), row];
  });
}

function gridCell(task, host) {
  const cell = task.cells[host.index];
  if (!cell) return make("td", {});
  const { name, mark } = statuses[cell[0]];
  const title = `${host.name}: ${name}`;
  return make("td", {}, make("button", { type: "button", className: name, title, ariaLabel: title, onclick: () => showDetail(task, host) }, mark));
}

for (const task of run.tasks) task.counts = tally(task.cells.filter(Boolean).map((cell) => statuses[cell[0]]));

// Only one page of hosts is ever in the document, however large the fleet.
function showGrid(from) {
  const wanted = byId("search").value.trim().toLowerCase();
  const matters = (status) => !byId("notable").checked || status.gravity > ok.gravity;
  const matching = hosts.filter((host) => host.name.toLowerCase().includes(wanted) && matters(host.status));
  const shown = matching.slice(from, from + hostsPerPage);
  const tasks = run.tasks.filter((task) => task.counts.some(([status]) => matters(status)));

  const names = shown.map((host) => make("th", { scope: "col", className: classOfKind(host.status.name), title: `${host.name}, ${host.ending}` }, make("span", {}, host.name)));
  const rows = taskRows(tasks, shown.length + 2, (task) => [
    make("td", {}, shares(make("div", { className: "shares" }), task.counts)),
    ...shown.map((host) => gridCell(task, host)),
  ]);
  byId("grid").replaceChildren(make("tr", {}, make("td", {}), make("th", { scope: "col" }, "All hosts"), ...names), ...rows);

  byId("range").textContent = shown.length ? `${from + 1}–${from + shown.length} of ${counted(matching.length, "host")}, gravest first` : "No host matches";
  Object.assign(byId("previous"), { disabled: from === 0, onclick: () => showGrid(from - hostsPerPage) });
  Object.assign(byId("next"), { disabled: from + hostsPerPage >= matching.length, onclick: () => showGrid(from + hostsPerPage) });
}

function showTimeline() {
  const percent = (micros) => `${(100 * micros) / Math.max(run.micros, 1)}%`;
  const rows = taskRows(run.tasks, 3, (task) => {
    const span = make("div", { className: "span" });
    Object.assign(span.style, { marginLeft: percent(task.start), width: percent(task.end - task.start) });
    const times = task.cells.map((cell) => cell?.[1] ?? -1);
    const slowest = times.reduce((best, time, i) => (time > times[best] ? i : best), 0);
    const note = make("span", { className: "quiet" }, hosts.length > 1 ? `, slowest ${run.hosts[slowest]}` : "");
    return [make("td", {}, span), make("td", {}, duration(task.end - task.start), note)];
  });
  byId("timeline").append(...rows);
}

showHeader();
showGroups(0);
showGrid(0);
showTimeline();
byId("search").oninput = byId("notable").onchange = () => showGrid(0);
