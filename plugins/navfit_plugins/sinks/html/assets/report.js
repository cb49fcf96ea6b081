// The task tables, and the address that holds their state.

const FIRST_ROWS = 25;
const MORE_ROWS = 200;
const LONG_ID = 60;

function shown(value, isCount) {
  if (value == null) return "–";
  return Math.abs(value) >= 10 || isCount
    ? value.toLocaleString("en", { maximumFractionDigits: 2 })
    : value.toFixed(4);
}

function unpack(script) {
  const letters = atob(script.textContent);
  const bytes = new Uint8Array(letters.length).map((_, index) => letters.charCodeAt(index));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}

/** Unavailable values come last in either direction. */
function sorted(tasks, value, sign) {
  const collator = new Intl.Collator("en", { numeric: true });
  return tasks.sort((first, second) => {
    const [a, b] = [value(first), value(second)];
    if (a == null || b == null) return (a == null) - (b == null);
    return sign * (typeof a === "string" ? collator.compare(a, b) : a - b);
  });
}

function taskTable(card) {
  const { tasks, packSize } = JSON.parse(card.querySelector("script.entries").textContent);
  const [form, body, more, count] = ["form", "tbody", ".more", "output"].map((s) => card.querySelector(s));
  const fields = [...form.querySelectorAll("input, select")];
  const labels = fields.map((field) => field.name).filter((name) => name.startsWith("label."));
  const headings = card.querySelectorAll("thead th");
  const columns = [...card.querySelectorAll("th.measure")].map((heading) => heading.dataset.name);
  const counts = columns.map((_, index) => tasks.every((task) => Number.isInteger(task.values?.[index] ?? 0)));
  const packs = [...card.querySelectorAll("script.pack")];
  const drawings = new Map([...card.querySelectorAll("template")].map((each) => [Number(each.dataset.at), each]));
  const { suite } = card.dataset;
  const unpacked = [];
  let opened = new Set();
  let indexed = null;
  let matches = tasks;
  let drawn = 0;
  let turn = 0;
  let typing = false;

  /** Search reads the evidence too, so the first search unpacks it all. */
  async function index() {
    const words = await Promise.all(packs.map(async (pack) => (await unpack(pack)).map(wordsOf)));
    for (const task of tasks) {
      const evidence = words[Math.floor(task.at / packSize)]?.[task.at % packSize];
      const drawing = drawings.get(task.at)?.content.textContent;
      const state = [task.status, task.change, task.change?.replace("_", " "), task.slow ? "slow" : ""];
      task.words = [task.id, task.title, ...state, task.reason, task.labels?.flat().join("\n"), evidence, drawing].join("\n").toLowerCase();
    }
  }

  function holds(task, name, value) {
    if (labels.includes(name)) return task.labels?.[labels.indexOf(name)].includes(value);
    if (name === "change") return (task.change ?? "same") === value;
    if (name === "kind") return task.kinds?.includes(value);
    return { "fails the run": task.failsRun, slow: task.slow, [task.status]: true }[value];
  }

  function sortKey(key) {
    const column = columns.indexOf(key.slice(key.indexOf(".") + 1));
    if (key.startsWith("measure.")) return (task) => task.values?.[column];
    if (key.startsWith("change.")) return (task) => task.moves?.[column]?.[0];
    return (task) => (key === "task" ? (task.title ?? task.id) : task.status);
  }

  async function open(task, row) {
    row.querySelector(".opener").ariaExpanded = true;
    const cell = make("td");
    cell.colSpan = headings.length;
    row.after(make("tr", "opened", cell));
    const number = Math.floor(task.at / packSize);
    const pack = task.at !== undefined && (await (unpacked[number] ??= unpack(packs[number])));
    const evidence = pack && pack[task.at % packSize];
    const told = pack && evidence.findings.some(([, , message]) => task.reason?.startsWith(message));
    const link = make("a", "permalink", "Link to this task");
    link.href = `#${new URLSearchParams({ suite, task: task.id })}`;
    cell.append(make("div", "evidence",
      task.id.length > LONG_ID && pairs([["task", task.id]]),
      (!pack || (task.change && !told)) && make("p", "why", task.reason),
      ...(pack ? evidenceOf(evidence, drawings.get(task.at)) : []),
      link));
  }

  function toggle(task, row) {
    if (opened.delete(task.id)) {
      row.querySelector(".opener").ariaExpanded = false;
      row.nextElementSibling.remove();
    } else {
      opened.add(task.id);
      open(task, row);
    }
    typing = false;
    remember();
  }

  function measureCell(task, name, index) {
    const [change, gain] = task.moves?.[index] ?? [];
    const moved = change && make("small", tone(gain), `${change > 0 ? "+" : ""}${shown(change, counts[index] && Number.isInteger(change))}`);
    const cell = make("td", "measure", make("span", "", shown(task.values?.[index], counts[index])), moved);
    cell.dataset.name = name;
    return cell;
  }

  function addRow(task) {
    const button = make("button", "opener", task.title && make("span", "prompt", task.title), make("span", "", task.id));
    button.ariaExpanded = false;
    const change = task.change !== task.status && task.change;
    const row = make("tr", task.failsRun ? "task fails-run" : "task",
      make("td", "name", button),
      make("td", "state", task.status && badge(task.status), task.slow && badge("slow"), change && badge(change)),
      make("td", "reason", make("span", "", task.reason)),
      ...columns.map((name, index) => measureCell(task, name, index)));
    if (task.failsRun) button.title = "This task fails the run";
    row.addEventListener("click", (event) => {
      if (button.contains(event.target) || getSelection().isCollapsed) toggle(task, row);
    });
    body.append(row);
    if (opened.has(task.id)) open(task, row);
    return row;
  }

  function draw(rows) {
    const fresh = matches.slice(drawn, drawn + rows).map(addRow);
    drawn += fresh.length;
    more.hidden = drawn >= matches.length;
    more.textContent = `Show more (${whole(matches.length - drawn)} left)`;
    return fresh[0];
  }

  async function refresh() {
    const mine = ++turn;
    const words = form.elements.words.value.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length > 0) await (indexed ??= index());
    if (mine !== turn) return;
    const chosen = fields.filter(({ name, value }) => value && !["words", "sort"].includes(name)).map((f) => [f.name, f.value]);
    matches = tasks.filter((task) =>
      chosen.every(([name, value]) => holds(task, name, value)) && words.every((word) => task.words.includes(word)));
    const [, way, key] = form.elements.sort.value.match(/^(asc|desc):(.*)$/s) ?? [];
    if (key) sorted(matches, sortKey(key), way === "asc" ? 1 : -1);
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    for (const button of card.querySelectorAll("[data-sort]")) {
      button.dataset.way = button.dataset.sort === key ? way : "";
      if (button.dataset.way) button.parentNode.ariaSort = `${way}ending`;
    }
    // A linked task far down comes first, so that thousands of rows need not be drawn to reach it.
    const places = opened.size > 0 ? matches.flatMap((task, place) => (opened.has(task.id) ? [place] : [])) : [];
    const far = places.filter((place) => place >= MORE_ROWS).map((place) => matches[place]);
    if (far.length > 0) matches = [...far, ...matches.filter((task) => !far.includes(task))];
    count.value = `${whole(matches.length)} of ${whole(tasks.length)}`;
    body.replaceChildren();
    drawn = 0;
    if (!draw(far.length + Math.max(FIRST_ROWS, ...places.filter((place) => place < MORE_ROWS).map((place) => place + 1)))) {
      const cell = make("td", "muted", "No task matches.");
      cell.colSpan = headings.length;
      body.append(make("tr", "", cell));
    }
  }

  /** The table as [name, value] pairs. */
  function state() {
    const filled = fields.filter((field) => field.value).map((field) => [field.name, field.value]);
    return [...filled, ...[...opened].map((id) => ["task", id])];
  }

  function restore(pairs) {
    typing = false;
    opened = new Set(pairs.filter(([name]) => name === "task").map(([, id]) => id));
    for (const field of fields) {
      const value = new Map(pairs).get(field.name) ?? "";
      const unlisted = field.options && field.name !== "sort" && ![...field.options].some((option) => option.value === value);
      if (unlisted) field.add(new Option(value, value));
      field.value = value;
    }
    return refresh();
  }

  function reveal() {
    const opener = body.querySelector('.opener[aria-expanded="true"]');
    opener?.focus({ preventScroll: true });
    (opener?.closest("tr") ?? card).scrollIntoView();
  }

  async function go(pairs) {
    await restore(pairs);
    remember();
  }

  function changed(byTyping) {
    opened.clear();
    refresh();
    remember(byTyping && typing); // Back undoes a search, and not each letter of it
    typing = byTyping;
  }

  for (const [status, field] of [["fails the run", "failsRun"], ["slow", "slow"]]) {
    if (tasks.some((task) => task[field])) form.elements.status?.add(new Option(status));
  }
  form.elements.words.addEventListener("focus", () => (indexed ??= index()));
  form.elements.words.addEventListener("input", () => changed(true));
  form.addEventListener("change", (event) => event.target.options && changed(false));
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("reset", () => go([]));
  more.addEventListener("click", () => draw(MORE_ROWS).querySelector("button").focus());

  for (const button of card.querySelectorAll("[data-sort]")) {
    button.addEventListener("click", () => {
      const way = { "": "asc", asc: "desc", desc: null }[button.dataset.way];
      form.elements.sort.value = way ? `${way}:${button.dataset.sort}` : "";
      changed(false);
    });
  }

  for (const button of card.closest(".suite").querySelectorAll("[data-filter]")) {
    const { filter, value } = button.dataset;
    button.addEventListener("click", async () => {
      await go([[filter, value]]);
      form.elements[filter]?.focus({ preventScroll: true });
      reveal();
    });
  }

  card.addEventListener("keydown", (event) => {
    const stops = [form.elements.words, ...body.querySelectorAll(".opener")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && stops.includes(event.target)) {
      stops[stops.indexOf(event.target) + step]?.focus();
      event.preventDefault();
    } else if (event.key === "Escape" && event.target.ariaExpanded === "true") {
      event.target.click();
    }
  });
  return { suite, state, restore, reveal };
}

const tables = [...document.querySelectorAll(".tasks")].map(taskTable);

/** The address is `#suite=NAME&…`, with each suite's pairs after its name. */
function remember(inPlace = false) {
  const pairs = tables.flatMap(({ suite, state }) => (state().length > 0 ? [["suite", suite], ...state()] : []));
  const address = `#${new URLSearchParams(pairs)}`;
  if (address === (location.hash || "#")) return;
  try {
    history[inPlace ? "replaceState" : "pushState"](null, "", address);
  } catch {
    // A page in a sandboxed frame has no address of its own.
  }
}

async function follow(isFirst) {
  const sections = new Map();
  let section = [];
  for (const [name, value] of new URLSearchParams(location.hash.slice(1))) {
    if (name === "suite") sections.set(value, (section = []));
    else section.push([name, value]);
  }
  const wanted = (table) => sections.get(table.suite) ?? [];
  const stale = tables.filter((table) => isFirst || JSON.stringify(wanted(table)) !== JSON.stringify(table.state()));
  await Promise.all(stale.map((table) => table.restore(wanted(table))));
  stale.findLast((table) => sections.has(table.suite))?.reveal();
}

addEventListener("popstate", () => follow(false));
follow(true);

// Links within the page leave the tables as they are.
for (const link of document.querySelectorAll('nav a, .title a')) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.getElementById(link.hash.slice(1)).scrollIntoView();
  });
}

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input") || event.ctrlKey || event.metaKey) return;
  const suite = [...document.querySelectorAll(".suite")].find((s) => s.getBoundingClientRect().bottom > 120);
  suite?.querySelector("input[type=search]").focus();
  event.preventDefault();
});

document.getElementById("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
});
